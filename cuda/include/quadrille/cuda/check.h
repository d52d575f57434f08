/// @file
/// Converts the status codes of the CUDA runtime to exceptions.
#pragma once

#include <cuda_runtime_api.h>

#include <string>

#include "quadrille/backend/allocator.h"
#include "quadrille/core/error.h"

namespace quadrille {

/// Returns whether `status` indicates that the GPU is out of memory. A kernel is loaded at its first launch; without
/// memory for its code, that launch and all later ones may fail with `cudaErrorUnknown`.
inline bool isOutOfMemory(cudaError_t status) {
  constexpr std::size_t kMinFreeBytes = std::size_t(64) << 20U;
  std::size_t freeBytes = 0, totalBytes = 0;
  return status == cudaErrorMemoryAllocation ||
         (status == cudaErrorUnknown && cudaMemGetInfo(&freeBytes, &totalBytes) == cudaSuccess &&
          freeBytes < kMinFreeBytes);
}

/// Unless `status` is `cudaSuccess`, throws `OutOfMemory` or `Error` with a message that names `action`.
inline void checkCuda(cudaError_t status, const char* action) {
  if (status == cudaSuccess) return;
  // A launch also allocates memory, for its code and for the stacks of its threads.
  if (isOutOfMemory(status)) {
    cudaGetLastError();  // clears the error, which the next launch would otherwise report
    throw OutOfMemory(std::string("out of GPU memory in ") + action);
  }
  const bool isFault =
      status >= cudaErrorIllegalAddress && status <= cudaErrorLaunchFailure && status != cudaErrorLaunchOutOfResources;
  throw Error(
      std::string("CUDA failed in ") + action + ": " + cudaGetErrorString(status) + " (" + cudaGetErrorName(status) +
      ")" +
      (isFault ? "; an earlier kernel may have caused the fault: set CUDA_LAUNCH_BLOCKING=1 to identify it" : ""));
}

}  // namespace quadrille
