#include <algorithm>

#include "quadrille/cuda/check.h"
#include "table_kernels.h"

namespace quadrille::cuda {
namespace {

constexpr int kBlockSize = 256;
constexpr int kWarpSize = 32;

__device__ void copyBytes(std::byte* __restrict__ to, const std::byte* __restrict__ from, std::size_t bytes) {
  const std::size_t thread = blockIdx.x * blockDim.x + threadIdx.x, wordCount = bytes / sizeof(int4);
#pragma unroll 4
  for (std::size_t i = thread; i < wordCount; i += gridDim.x * blockDim.x) {
    reinterpret_cast<int4*>(to)[i] = reinterpret_cast<const int4*>(from)[i];
  }
  if (const std::size_t i = wordCount * sizeof(int4) + thread; i < bytes) to[i] = from[i];
}

/// Writes directly to pinned memory. A copy engine would need the number of rows on the host first.
__global__ void download(const __grid_constant__ TableLayout to, const __grid_constant__ TableLayout from,
                         const int* overflow) {
  if (*overflow != 0) return;
  for (int c = 0; c < from.columnCount; ++c)
    copyBytes(to.columns[c].data, from.columns[c].data, from.getFilledBytes(c, to.capacity));
  copyBytes(reinterpret_cast<std::byte*>(to.offsets), reinterpret_cast<const std::byte*>(from.offsets),
            (from.events + std::size_t(1)) * sizeof(int));
}

__global__ void digest(const __grid_constant__ TableLayout table, int warpsPerEvent, std::uint64_t* sums,
                       const int* overflow) {
  const long thread = long(blockIdx.x) * kBlockSize + threadIdx.x;
  const int threadsPerEvent = warpsPerEvent * kWarpSize;
  if (__any_sync(~0U, *overflow) != 0 || thread / threadsPerEvent >= table.events) return;
  const int event = int(thread / threadsPerEvent);
  unsigned long long sum = table.computePartialDigest(event, int(thread % threadsPerEvent), threadsPerEvent);
  for (int distance = kWarpSize / 2; distance > 0; distance /= 2) sum += __shfl_xor_sync(~0U, sum, distance);
  if (threadIdx.x % kWarpSize == 0) atomicAdd(reinterpret_cast<unsigned long long*>(sums + event), sum);
}

__global__ void mergeMask(std::uint32_t* to, const std::uint32_t* from, int eventCount) {
  if (const int event = int(blockIdx.x * kBlockSize + threadIdx.x); event < eventCount) to[event] |= from[event];
}

unsigned getBlockCount(long threadCount) { return unsigned((threadCount + kBlockSize - 1) / kBlockSize); }

}  // namespace

cudaError_t loadTableKernels() {
  cudaFuncAttributes attributes{};
  return cudaFuncGetAttributes(&attributes, mergeMask);
}

void launchDownload(cudaStream_t stream, const TableLayout& to, const TableLayout& from, const int* overflow) {
  // Two blocks saturate the link to the host. More would only delay other kernels.
  download<<<2, 1024, 0, stream>>>(to, from, overflow);
  checkCuda(cudaGetLastError(), "a copy to the host");
}

void launchDigest(cudaStream_t stream, const TableLayout& table, std::uint64_t* sums, const int* overflow) {
  const int warpsPerEvent = table.capacity / table.events / (8 * kWarpSize) + 1;
  digest<<<getBlockCount(long(table.events) * warpsPerEvent * kWarpSize), kBlockSize, 0, stream>>>(table, warpsPerEvent,
                                                                                                   sums, overflow);
  checkCuda(cudaGetLastError(), "a digest");
}

void launchMergeMask(cudaStream_t stream, std::uint32_t* to, const std::uint32_t* from, int eventCount) {
  mergeMask<<<getBlockCount(eventCount), kBlockSize, 0, stream>>>(to, from, eventCount);
  checkCuda(cudaGetLastError(), "merging event masks");
}

}  // namespace quadrille::cuda
