/// @file
/// `CudaProducer`, the base class of modules that launch their own CUDA kernels.
#pragma once

#include "quadrille/backend/device.h"
#include "quadrille/cuda/check.h"
#include "quadrille/module.h"

namespace quadrille {

/// A producer that runs only on a GPU. It launches its kernels on `streamOf(batch)`, and allocates and copies memory
/// through the batch.
///
/// If `*batch.overflow()` is not 0, the inputs may be incomplete, and the batch will be rerun. A kernel that reads an
/// input should return immediately in that case.
class CudaProducer : public Producer {
 public:
  Placement placement() const final { return Placement::cuda; }
};

/// Returns the CUDA stream of `batch`. Requires a module that runs on a GPU.
inline cudaStream_t streamOf(const Batch& batch) { return static_cast<cudaStream_t>(batch.queue().getNativeHandle()); }

}  // namespace quadrille
