/// @file
/// Converts the results of a test in the lanes of a vector to a bit mask. Every plugin includes this header, so it
/// avoids the vector libraries, which are slow to compile.
#pragma once

#include <bit>
#include <cstring>

#include "quadrille/portable.h"

namespace quadrille::detail {

#if defined(__AVX512F__)
inline constexpr int kVectorLaneCount = 16;
#elif defined(__AVX2__)
inline constexpr int kVectorLaneCount = 8;
#else
inline constexpr int kVectorLaneCount = 4;
#endif

/// Each lane is −1 or 0.
using LaneFlags = int __attribute__((vector_size(kVectorLaneCount * sizeof(int))));

/// Returns a mask whose bit k is set if lane k of `flags` is −1.
QD_DEVICE unsigned toBitMask(LaneFlags flags) {
#if defined(__AVX512F__)
  return __builtin_ia32_cvtd2mask512(flags);
#elif defined(__AVX2__)
  using FloatLanes = float __attribute__((vector_size(sizeof flags)));
  return __builtin_ia32_movmskps256(std::bit_cast<FloatLanes>(flags));
#else
  return (flags[0] & 1) | (flags[1] & 2) | (flags[2] & 4) | (flags[3] & 8);
#endif
}

/// Returns a mask whose bit k is `test(k)`, for k in [0, `LaneCount`).
template <int LaneCount = kVectorLaneCount, class Test>
QD_DEVICE unsigned computeLaneMask(Test test) {
  constexpr int kVectorCount = (LaneCount + kVectorLaneCount - 1) / kVectorLaneCount;
  alignas(LaneFlags) int flags[kVectorCount * kVectorLaneCount]{};
#pragma omp simd
  for (long lane = 0; lane < LaneCount; ++lane) flags[lane] = test(lane) ? -1 : 0;
  unsigned bits = 0;
  for (int first = 0; first < LaneCount; first += kVectorLaneCount) {
    LaneFlags vector;
    std::memcpy(&vector, flags + first, sizeof vector);
    bits |= toBitMask(vector) << unsigned(first);
  }
  return bits;
}

}  // namespace quadrille::detail
