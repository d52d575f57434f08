/// @file
/// Loops that one thread of a kernel runs: binary search, counting and unrolling.
#pragma once

#include <bit>

#include "quadrille/kernel/extent.h"

#ifndef __CUDACC__
#include "quadrille/host/lane_bits.h"
#endif

namespace quadrille {

/// Binary search: returns the first index in `range` for which `test(index)` is true, or `range.end` if there is none.
/// `test` must be true for every index after that one.
template <class Test>
QD_PORTABLE int firstWhere(Range range, Test test) {
  if (range.size() <= 0) return range.begin;
  // The iteration count depends only on the size, so there is no branch to mispredict.
  int first = range.begin;
  for (int size = range.size(); size > 1; size -= size / 2) first += size / 2 & -int(!test(first + size / 2 - 1));
  return first + int(!test(first));
}

/// Returns the number of indices in `range` for which `test(index)` is true. The host vectorises `test`, so it should
/// be branch-free.
template <class Test>
QD_PORTABLE int countWhere(Range range, Test test) {
  int count = 0;
#ifdef __CUDACC__
  for (long i = range.begin; i < range.end; ++i) count += int(test(i));
#else
  // Masking avoids a remainder loop, which would dominate the time.
  for (long first = range.begin; first < range.end; first += detail::kVectorLaneCount) {
    const int remainingCount = int(range.end - first);
    count += std::popcount(
        detail::computeLaneMask([&](long lane) { return int(lane) < remainingCount && test(first + lane); }));
  }
#endif
  return count;
}

/// Calls `body(k)` for each k in [0, `Count`), fully unrolled: an inner loop would prevent the vectorisation of an
/// enclosing one.
template <int Count, class Body>
QD_DEVICE void unrollLoop(Body body) {
  if constexpr (Count > 0) {
    unrollLoop<Count - 1>(body);
    body(Count - 1);
  }
}

/// Calls `body(k)` for each k in [0, 4). On the host these are the lanes of one vector, so no two k may write the same
/// array element.
template <class Body>
QD_DEVICE void eachOfFour(Body body) {
#ifdef __CUDACC__
#pragma unroll
#else
#pragma omp simd simdlen(4)
#endif
  for (int k = 0; k < 4; ++k) body(k);
}

}  // namespace quadrille
