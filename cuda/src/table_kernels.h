// The kernels that implement the queue's operations on tables of any type.
#pragma once

#include <cuda_runtime_api.h>

#include <cstdint>

#include "quadrille/table/table_layout.h"

namespace quadrille::cuda {

/// Fails if this build has no code for the selected GPU.
cudaError_t loadTableKernels();

/// These launch `Queue::download`, `Queue::digest` and `Queue::mergeMask` on `stream`.
void launchDownload(cudaStream_t stream, const TableLayout& to, const TableLayout& from, const int* overflow);
void launchDigest(cudaStream_t stream, const TableLayout& table, std::uint64_t* sums, const int* overflow);
void launchMergeMask(cudaStream_t stream, std::uint32_t* to, const std::uint32_t* from, int eventCount);

}  // namespace quadrille::cuda
