/// @file
/// Packs on the host, where a pack has one item for each float lane of a vector. The comments apply to all backends.
#pragma once

#include <bit>

#ifdef __AVX2__
#include <immintrin.h>
#endif

#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>
#include <utility>

#include "quadrille/host/launch.h"

namespace quadrille {
namespace math {

inline constexpr int kPackLaneCount = quadrille::detail::kVectorLaneCount;

/// A float for each item of a pack. Every operation rounds as it does on a float.
struct Floats {
  using Lanes = float __attribute__((vector_size(kPackLaneCount * sizeof(float))));
  using Bits = quadrille::detail::LaneFlags;

  struct Mask {
    friend QD_DEVICE Mask operator&(Mask a, Mask b) { return {a.bits & b.bits}; }
    friend QD_DEVICE Mask operator|(Mask a, Mask b) { return {a.bits | b.bits}; }
    Bits bits;
  };

  Floats() = default;
  QD_DEVICE Floats(float value) : lanes(value - Lanes{}) {}  // NOLINT(google-explicit-constructor)
  QD_DEVICE Floats(Lanes values) : lanes(values) {}          // NOLINT(google-explicit-constructor)

  friend QD_DEVICE Floats operator+(Floats a, Floats b) { return a.lanes + b.lanes; }
  friend QD_DEVICE Floats operator-(Floats a, Floats b) { return a.lanes - b.lanes; }
  friend QD_DEVICE Floats operator*(Floats a, Floats b) { return a.lanes * b.lanes; }
  friend QD_DEVICE Floats operator/(Floats a, Floats b) { return a.lanes / b.lanes; }
  friend QD_DEVICE Floats operator-(Floats a) { return -a.lanes; }
  QD_DEVICE Floats& operator+=(Floats other) { return *this = *this + other; }
  QD_DEVICE Floats& operator-=(Floats other) { return *this = *this - other; }
  QD_DEVICE Floats& operator*=(Floats other) { return *this = *this * other; }
  QD_DEVICE Floats& operator/=(Floats other) { return *this = *this / other; }
  friend QD_DEVICE Mask operator<(Floats a, Floats b) { return {a.lanes < b.lanes}; }
  friend QD_DEVICE Mask operator<=(Floats a, Floats b) { return {a.lanes <= b.lanes}; }
  friend QD_DEVICE Mask operator>(Floats a, Floats b) { return {a.lanes > b.lanes}; }

  Lanes lanes;
};

/// Returns `ifSet` in the lanes in which `mask` is true, and `ifNot` in the others.
QD_DEVICE Floats choose(Floats::Mask mask, Floats ifSet, Floats ifNot) { return mask.bits ? ifSet.lanes : ifNot.lanes; }

/// Returns `function(x, more...)` for each lane, where `function` takes floats.
template <class Function, class... More>
QD_DEVICE Floats applyToLanes(Function function, Floats x, More... more) {
  struct alignas(Floats) Values {
    float elements[kPackLaneCount];
  };
  return [&](const auto&... arguments) __attribute__((always_inline)) {
    Values result;
#pragma omp simd
    for (int lane = 0; lane < kPackLaneCount; ++lane) result.elements[lane] = function(arguments.elements[lane]...);
    return __builtin_bit_cast(Floats::Lanes, result);
  }(__builtin_bit_cast(Values, x), __builtin_bit_cast(Values, more)...);
}

/// `a` × `b` + `c`, rounded once. It uses intrinsics, because g++ does not always vectorise `applyToLanes` of
/// `std::fma`.
QD_DEVICE Floats fma(Floats a, Floats b, Floats c) {
#if defined(__AVX512F__)
  return Floats::Lanes(_mm512_fmadd_ps(a.lanes, b.lanes, c.lanes));
#elif defined(__AVX2__)
  return Floats::Lanes(_mm256_fmadd_ps(a.lanes, b.lanes, c.lanes));
#else
  return applyToLanes([](float x, float y, float z) { return std::fma(x, y, z); }, a, b, c);
#endif
}

}  // namespace math

using math::Floats;

namespace detail {

/// Loads a vector of `Count` floats: four from each `getAddress(k)`, for k = `first`, `first` + 4, and so on.
template <int Count, class GetAddress>
QD_DEVICE auto loadQuadruples(int first, GetAddress getAddress) {
  if constexpr (Count == 4) {
    float __attribute__((vector_size(4 * sizeof(float)))) values;
    std::memcpy(&values, getAddress(first), sizeof values);
    return values;
  } else {
    const auto low = loadQuadruples<Count / 2>(first, getAddress),
               high = loadQuadruples<Count / 2>(first + Count / 2, getAddress);
    return [&]<int... K>(std::integer_sequence<int, K...>) __attribute__((always_inline)) {
      return __builtin_shufflevector(low, high, K...);
    }(std::make_integer_sequence<int, Count>{});
  }
}

/// In each group of four lanes, interleaves the lower (`Half` = 0) or upper (`Half` = 1) two lanes of `a` and `b`.
template <int Half>
QD_DEVICE Floats interleave(Floats a, Floats b) {
  return [&]<int... K>(std::integer_sequence<int, K...>) __attribute__((always_inline)) {
    return __builtin_shufflevector(a.lanes, b.lanes,
                                   (K / 4 * 4 + 2 * Half + K % 4 / 2 + K % 2 * math::kPackLaneCount)...);
  }(std::make_integer_sequence<int, math::kPackLaneCount>{});
}

}  // namespace detail

/// The lane of one item in a pack.
struct Lane {
  /// Returns this lane of `values`.
  QD_DEVICE float get(const Floats& values) const { return values.lanes[index]; }
  /// Stores `value` in this lane of `values`. An assignment would read the other lanes, which may be uninitialised.
  QD_DEVICE void set(Floats& values, float value) const {
    std::memcpy(reinterpret_cast<char*>(&values.lanes) + index * sizeof value, &value, sizeof value);
  }

  int index;
};

/// Consecutive items of `forEachPack` that are processed together.
struct Pack {
  /// Calls `body(item, lane)` for every lane. Lanes past the last item repeat that item.
  template <class Body>
  QD_DEVICE void fill(Body body) const {
    for (int lane = 0; lane < math::kPackLaneCount; ++lane) body(std::min(first + lane, end - 1), Lane{lane});
  }

  /// Returns `getValue(item)` in every lane. It is faster than `fill`.
  template <class GetValue>
  QD_DEVICE Floats load(GetValue getValue) const {
    return [&]<int... K>(std::integer_sequence<int, K...>) __attribute__((always_inline)) {
      return Floats::Lanes{getValue(std::min(first + K, end - 1))...};
    }(std::make_integer_sequence<int, math::kPackLaneCount>{});
  }

  /// Returns the four consecutive floats at `getAddress(item)` in every lane. It is faster than `load`. A GPU reads
  /// them with one load if their type is aligned to 16 bytes.
  template <class GetAddress>
  QD_DEVICE std::array<Floats, 4> loadFour(GetAddress getAddress) const {
    using detail::interleave;
    const auto load = [&](int firstLane) -> Floats {
      return detail::loadQuadruples<math::kPackLaneCount>(
          firstLane, [&](int lane) { return getAddress(std::min(first + lane, end - 1)); });
    };
    const Floats a = load(0), b = load(1), c = load(2), d = load(3);
    const Floats ac0 = interleave<0>(a, c), ac1 = interleave<1>(a, c), bd0 = interleave<0>(b, d),
                 bd1 = interleave<1>(b, d);
    return {interleave<0>(ac0, bd0), interleave<1>(ac0, bd0), interleave<0>(ac1, bd1), interleave<1>(ac1, bd1)};
  }

  /// Calls `body(item, lane)` once for each item.
  template <class Body>
  QD_DEVICE void each(Body body) const {
    for (int item = first; item < end; ++item) body(item, Lane{item - first});
  }

  /// Calls `body(item, lane)` for each item whose lane of `condition` is true.
  template <class Body>
  QD_DEVICE void eachWhere(Floats::Mask condition, Body body) const {
    for (unsigned lanes = toBitMask(condition); lanes != 0; lanes &= lanes - 1)
      body(first + std::countr_zero(lanes), Lane{std::countr_zero(lanes)});
  }

  /// Claims an entry of `counter` for each item whose lane of `condition` is true, and calls `body(index, item, lane)`
  /// unless the counter overflows. Every pack of the kernel must call it.
  template <class Body>
  QD_DEVICE void append(const Counter& counter, Floats::Mask condition, Body body) const {
    auto index = long(atomic::add<unsigned long long>(*counter.count, std::popcount(toBitMask(condition))));
    if (long(*counter.count) > counter.capacity) return atomic::setFlag(*counter.overflow);
    eachWhere(condition, [&](int item, Lane lane) { body(int(index++), item, lane); });
  }

  /// Returns a mask with a set bit for each item whose lane of `condition` is true.
  QD_DEVICE unsigned toBitMask(Floats::Mask condition) const {
    return detail::toBitMask(condition.bits) & ((1U << unsigned(end - first)) - 1);
  }

  int first, end;
};

/// Calls `body(pack)` for packs that together contain each of `items` once.
template <class Body>
void forEachPack(Batch& batch, const char* name, Extent items, Body body) {
  detail::launch(batch, name, [=] {
    for (int first = 0, size = items.size(); first < size; first += math::kPackLaneCount) {
      body(Pack{first, std::min(first + math::kPackLaneCount, size)});
    }
  });
}

}  // namespace quadrille
