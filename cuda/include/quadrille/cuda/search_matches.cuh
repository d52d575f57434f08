/// @file
/// `searchMatches` on a GPU. Few items have a match, so a block collects the matches of several iterations before it
/// claims output entries.
#pragma once

#include "quadrille/cuda/search.cuh"

namespace quadrille {
namespace detail {

template <int Threads, class GetParent, class Prepare, class Write, class AcceptMatches>
__global__ __launch_bounds__(Threads, getResidentBlockCount(1536, Threads)) void searchSparsely(
    const int* overflow, Extent items, int iterationCount, Counter counter, const __grid_constant__ GetParent getParent,
    const __grid_constant__ Prepare prepare, const __grid_constant__ Write write,
    const __grid_constant__ AcceptMatches acceptMatches) {
  constexpr int kStagingCapacity = 8 * Threads, kRejected = -1;
  __shared__ int2 staged[kStagingCapacity];  // item and match
  __shared__ unsigned matchCount;
  __shared__ int warpSums[Threads / kWarpSize];
  __shared__ long claimedOffset;
  if (threadIdx.x == 0) matchCount = 0;
  if (__syncthreads_or(beginKernel(overflow)) != 0) return;

  const int size = items.size(), step = iterationCount * Threads;
  for (long firstItem = long(blockIdx.x) * step; firstItem < size; firstItem += long(gridDim.x) * step) {
    const int end = int(min(firstItem + step, long(size)));
    for (int item = int(firstItem) + threadIdx.x; item < end; item += Threads) {
      const auto prepared = prepare(getParent(item));
      const Range range = prepared.first;
      const auto test = [&](long index) { return prepared.second(item, index); };
      for (int first = range.begin; first < range.end; first += 32) {
        for (unsigned bits = testUpTo32({first, range.end}, test); bits != 0; bits &= bits - 1) {
          const int match = first + __ffs(int(bits)) - 1;
          if (const unsigned slot = atomicAdd(&matchCount, 1U); slot < kStagingCapacity) {
            staged[slot] = {item, match};
          } else if (const int index = acceptMatches(item, 1) ? claim(counter) : -1; index >= 0) {
            write(index, item, match);
          }
        }
      }
    }
    __syncthreads();

    const int count = int(min(matchCount, unsigned(kStagingCapacity))), chunkSize = divideUp(count, Threads);
    const Range chunk{min(int(threadIdx.x) * chunkSize, count), min((int(threadIdx.x) + 1) * chunkSize, count)};
    int acceptedCount = 0;
    for (int i = chunk.begin; i < chunk.end; ++i) {
      if (acceptMatches(staged[i].x, 1)) {
        ++acceptedCount;
      } else {
        staged[i].x = kRejected;
      }
    }
    const PrefixSum sums = scanBlock(acceptedCount, Threads, warpSums);
    if (threadIdx.x == 0) {
      claimedOffset = long(atomic::add<unsigned long long>(*counter.count, sums.total));
      matchCount = 0;
    }
    __syncthreads();
    if (claimedOffset + sums.total > counter.capacity) {
      atomic::setFlag(*counter.overflow);
    } else {
      for (int i = chunk.begin, index = int(claimedOffset) + sums.exclusive; i < chunk.end; ++i) {
        if (staged[i].x != kRejected) write(index++, staged[i].x, staged[i].y);
      }
    }
    __syncthreads();
  }
}

}  // namespace detail

template <class GetParent, class GetTeam, class Prepare, class Write, class AcceptMatches = AcceptAllMatches>
void searchMatches(Batch& batch, const char* name, const EarlierSearch<GetParent>& earlier, Counter counter,
                   GetTeam /*getTeam*/, Prepare prepare, Write write, AcceptMatches acceptMatches = {}) {
  constexpr int kThreadCount = 128;
  const int iterationCount = detail::isSmallBatch(batch) ? 1 : 4;
  detail::launch<detail::searchSparsely<kThreadCount, GetParent, Prepare, Write, AcceptMatches>>(
      batch, name, detail::getGridSize(earlier.matches.capacity, iterationCount * kThreadCount, 16384), kThreadCount,
      earlier.matches, iterationCount, counter, earlier.getParent, prepare, write, acceptMatches);
}

}  // namespace quadrille
