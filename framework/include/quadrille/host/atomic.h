/// @file
/// Atomic updates on the host, where a kernel has one thread, so that they are plain arithmetic.
///
/// Several items of a kernel may update one `target`. A function that returns a value returns the previous value of
/// `target`, unless its comment says otherwise.
#pragma once

#include <atomic>
#include <bit>
#include <cstdint>
#include <type_traits>
#include <utility>

#include "quadrille/math.h"

namespace quadrille {

/// The integer type for which the bit operations of the backend are fastest.
using BitWord = std::uint64_t;

/// Returns the number of set bits in `word`.
QD_DEVICE int countBits(BitWord word) { return std::popcount(word); }

namespace atomic {

/// Reads `target`, which other items may be updating.
template <class T>
QD_DEVICE T load(T& target) {
  return target;
}

/// Stores `value` in `target`.
template <class T>
QD_DEVICE T exchange(T& target, T value) {
  return std::exchange(target, value);
}

/// Stores `value` in `target` if `target` equals `expected`.
template <class T>
QD_DEVICE T compareExchange(T& target, T expected, T value) {
  return std::exchange(target, target == expected ? value : target);
}

/// Stores `value` in `target` if `target` is 0. No other function may update `target` concurrently.
QD_DEVICE int storeIfZero(int& target, int value) {
  return std::exchange(target, target | (value & math::maskIf(target == 0)));
}

/// Adds `value` to `target`. `T` must be an integer type.
template <class T>
QD_DEVICE T add(T& target, T value) {
  static_assert(std::is_integral_v<T>,
                "atomic::add requires an integer type: a floating-point sum depends on the order of its terms");
  return std::exchange(target, target + value);
}

/// Adds 1 to `target`. On a GPU it is faster than `add` if many items share `target`.
QD_DEVICE unsigned long long increment(unsigned long long& target) { return target++; }

/// Adds `value` to a `target` that many adjacent items share. Returns a sum that includes `value`, and may include the
/// values of those items.
QD_DEVICE std::uint64_t addAggregated(std::uint64_t& target, std::uint64_t value) { return target += value; }

/// Adds `value` to `target` if `condition` is true.
template <class T>
QD_DEVICE void addIf(bool condition, T& target, T value) {
  target += value & T(math::maskIf(condition));  // a branch here would be mispredicted
}

/// Stores `value` in `target` if `condition` is true. All items must store the same `value`.
QD_DEVICE void storeIf(bool condition, int& target, int value) { target ^= (target ^ value) & math::maskIf(condition); }

/// Adds `value` to `target`, which must not be read before the end of the current step.
QD_DEVICE void addUint64(std::uint64_t& target, std::uint32_t value) { target += value; }

/// Sets `bits` in `target`.
template <class T>
QD_DEVICE T setBits(T& target, T bits) {
  return std::exchange(target, target | bits);
}

/// Stores the minimum of `target` and `value` in `target`.
template <class T>
QD_DEVICE T min(T& target, T value) {
  return std::exchange(target, T(value < target ? value : target));
}

/// Stores the maximum of `target` and `value` in `target`.
template <class T>
QD_DEVICE T max(T& target, T value) {
  return std::exchange(target, T(value > target ? value : target));
}

/// Sets `flag` to 1. Kernels on other threads may read it concurrently.
QD_DEVICE void setFlag(int& flag) { std::atomic_ref(flag).store(1, std::memory_order_relaxed); }

}  // namespace atomic
}  // namespace quadrille
