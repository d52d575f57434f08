/// @file
/// Conversions between vector masks, bit masks and index lists, for the kernel implementations of the host.
#pragma once

#include <bit>

// The size of an SVE vector is unknown at compile time, so an Arm processor with SVE uses NEON.
#ifndef HWY_DISABLED_TARGETS
#define HWY_DISABLED_TARGETS (HWY_SVE | HWY_SVE2 | HWY_SVE_256 | HWY_SVE2_128)
#endif
#include <hwy/highway.h>

#include <algorithm>
#include <array>
#include <cstdint>

#include "quadrille/kernel/loops.h"

namespace quadrille::detail {

namespace hn = hwy::HWY_NAMESPACE;
/// Highway's lane count, which is 1 for its scalar fallback. `kVectorLaneCount` is that of the compiler's vectors.
inline constexpr int kIntLaneCount = HWY_LANES(int);
using IntLanes = hn::ScalableTag<int>;
using Ints = hn::Vec<IntLanes>;

/// Returns a mask with a set bit for each lane below `count`. Requires `count` ≥ 0.
QD_DEVICE unsigned getFirstLanesMask(long count) { return (1U << unsigned(std::min<long>(count, kIntLaneCount))) - 1; }

QD_DEVICE std::uint16_t toBitMask(hn::Mask<IntLanes> mask) {
  std::uint16_t bits = 0;
  hn::StoreMaskBits(IntLanes{}, mask, reinterpret_cast<std::uint8_t*>(&bits));
  return bits;
}

QD_DEVICE auto fromBitMask(std::uint64_t bits) {
  return hn::LoadMaskBits(IntLanes{}, reinterpret_cast<const std::uint8_t*>(&bits));
}

inline constexpr int kBitsPerLane = 32;

/// Returns a vector in which bit k of each lane is `test(lane, first + k)`, for k in [0, `count`). Requires `count` ≤
/// `kBitsPerLane`.
template <class Test>
QD_DEVICE Ints computeMaskPerLane(long first, long count, Test test) {
  // The tests are limited by the arithmetic units, so the bits are loaded from a table.
  alignas(64) static constexpr auto kBits = [] {
    std::array<std::array<int, kIntLaneCount>, kBitsPerLane> bits{};
    for (unsigned k = 0; k < bits.size(); ++k) bits[k].fill(int(1U << k));
    return bits;
  }();
  Ints bits = hn::Zero(IntLanes{});
  for (long k = 0; k < count; ++k) {
    // Both results are stored first: g++ does not vectorise the loop if it computes one of them.
    alignas(64) int bitCleared[kIntLaneCount], bitSet[kIntLaneCount], result[kIntLaneCount];
    hn::Store(bits, IntLanes{}, bitCleared);
    hn::Store(hn::Or(bits, hn::Load(IntLanes{}, kBits[k].data())), IntLanes{}, bitSet);
#pragma omp simd
    for (long lane = 0; lane < kIntLaneCount; ++lane) {
      const int ifSet = bitSet[lane], ifClear = bitCleared[lane];
      result[lane] = test(lane, first + k) ? ifSet : ifClear;
    }
    bits = hn::Load(IntLanes{}, result);
  }
  return bits;
}

#if HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX3

/// Moves the lanes of `values` that `bits` selects to the front. Highway's version zeroes the other lanes, and that
/// instruction has a false dependency on its destination register on AMD processors.
QD_DEVICE Ints compress(Ints values, unsigned bits) {
  return {_mm512_mask_compress_epi32(values.raw, fromBitMask(bits).raw, values.raw)};
}

/// Returns the indices of the set bits of `bits`, in the first lanes.
QD_DEVICE Ints getSetBitIndices(unsigned bits) { return compress(hn::Iota(IntLanes{}, 0), bits); }

#else  // Highway 1.0 copies its table for each call

QD_DEVICE Ints getSetBitIndices(unsigned bits) {
  static constexpr auto kTable = [] {
    std::array<std::array<std::uint8_t, kIntLaneCount>, 1U << kIntLaneCount> table{};
    for (unsigned mask = 0; mask < table.size(); ++mask) {
      for (unsigned remainingBits = mask, position = 0; remainingBits != 0; remainingBits &= remainingBits - 1)
        table[mask][position++] = std::countr_zero(remainingBits);
    }
    return table;
  }();
  return hn::PromoteTo(IntLanes{}, hn::LoadU(hn::Rebind<std::uint8_t, IntLanes>{}, kTable[bits].data()));
}

QD_DEVICE Ints compress(Ints values, unsigned bits) {
  return hn::TableLookupLanes(values, hn::IndicesFromVec(IntLanes{}, getSetBitIndices(bits)));
}

#endif

/// Stores `first + k` in `output` for each set bit k of `bits`, and returns their count. It writes a full vector.
QD_DEVICE int storeIndices(int* output, int first, unsigned bits) {
  hn::StoreU(hn::Add(getSetBitIndices(bits), hn::Set(IntLanes{}, first)), IntLanes{}, output);
  return std::popcount(bits);
}

}  // namespace quadrille::detail
