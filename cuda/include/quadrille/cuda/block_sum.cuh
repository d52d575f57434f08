/// @file
/// Integer sums and prefix sums over a warp and over a thread block.
#pragma once

#include <cub/warp/warp_scan.cuh>

#include "quadrille/portable.h"

namespace quadrille::detail {

inline constexpr int kWarpSize = 32;
inline constexpr unsigned kFullWarpMask = 0xffffffffU;

/// Returns the sum of `value` over the warp. All 32 lanes must call it.
QD_DEVICE int sumOverWarp(int value) {
#if __CUDA_ARCH__ >= 800
  return __reduce_add_sync(kFullWarpMask, value);
#else
  for (int distance = kWarpSize / 2; distance > 0; distance /= 2)
    value += __shfl_xor_sync(kFullWarpMask, value, distance);
  return value;
#endif
}

struct PrefixSum {
  int exclusive, total;
};

/// Returns the sum of `value` over the preceding lanes, and over the warp. All 32 lanes must call it.
QD_DEVICE PrefixSum scanWarp(int value) {
  cub::WarpScan<int>::TempStorage unused;  // a full warp scans by shuffles
  PrefixSum sums{};
  cub::WarpScan<int>(unused).ExclusiveSum(value, sums.exclusive, sums.total);
  return sums;
}

/// Returns the sum of `value` over the preceding threads, and over all `threadCount` threads of the block. `warpSums`
/// is shared memory with an element for each warp, and may be written again only after a barrier.
QD_DEVICE PrefixSum scanBlock(int value, int threadCount, int* warpSums) {
  const int warp = threadIdx.x / kWarpSize, lane = threadIdx.x % kWarpSize;
  const int exclusive = scanWarp(value).exclusive;
  if (lane == kWarpSize - 1) warpSums[warp] = exclusive + value;
  __syncthreads();
  const int warpSum = lane < threadCount / kWarpSize ? warpSums[lane] : 0;
  return {exclusive + sumOverWarp(lane < warp ? warpSum : 0), sumOverWarp(warpSum)};
}

}  // namespace quadrille::detail
