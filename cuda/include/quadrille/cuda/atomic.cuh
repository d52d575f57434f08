/// @file
/// Atomic updates on a GPU. quadrille/host/atomic.h documents each function.
#pragma once

#include <cstdint>
#include <type_traits>

#include "quadrille/portable.h"

namespace quadrille {

using BitWord = std::uint32_t;

QD_DEVICE int countBits(BitWord word) { return __popc(word); }

namespace atomic {
namespace detail {

/// CUDA's atomic functions have overloads for `unsigned long long`, but not for `unsigned long`.
template <class T>
QD_DEVICE auto* toNativePointer(T& target) {
  return reinterpret_cast<std::conditional_t<std::is_same_v<T, unsigned long>, unsigned long long, T>*>(&target);
}

}  // namespace detail

template <class T>
QD_DEVICE T exchange(T& target, T value) {
  return atomicExch(detail::toNativePointer(target), value);
}

template <class T>
QD_DEVICE T compareExchange(T& target, T expected, T value) {
  return atomicCAS(detail::toNativePointer(target), expected, value);
}

/// A relaxed load would compile to a plain load, which racecheck reports as a race.
template <class T>
QD_DEVICE T load(T& target) {
  return compareExchange(target, T(-1), T(-1));
}

QD_DEVICE int storeIfZero(int& target, int value) {
  const int current = target;  // only a 0 can be stale
  return current != 0 || value == 0 ? current : compareExchange(target, 0, value);
}

template <class T>
QD_DEVICE T add(T& target, T value) {
  static_assert(std::is_integral_v<T>,
                "atomic::add requires an integer type: a floating-point sum depends on the order of its terms");
  return atomicAdd(detail::toNativePointer(target), value);
}

/// Atomic operations on one address are serialised, at almost 1 ns each, so one thread updates `target` for its warp.
QD_DEVICE unsigned long long increment(unsigned long long& target) {
  const unsigned peers = __match_any_sync(__activemask(), reinterpret_cast<unsigned long long>(&target));
  const int peerRank = __popc(peers & ((1U << threadIdx.x % 32) - 1));
  const unsigned long long base = peerRank == 0 ? atomicAdd(&target, __popc(peers)) : 0;
  return __shfl_sync(peers, base, __ffs(int(peers)) - 1) + peerRank;
}

QD_DEVICE std::uint64_t addAggregated(std::uint64_t& target, std::uint64_t value) {
#if __CUDA_ARCH__ >= 800
  constexpr std::uint32_t kMaxValuePerThread = ~0U / 32;
  if (value <= kMaxValuePerThread) {
    const unsigned peers = __match_any_sync(__activemask(), reinterpret_cast<unsigned long long>(&target));
    const std::uint64_t sum = __reduce_add_sync(peers, unsigned(value));
    const int leader = __ffs(int(peers)) - 1;
    return __shfl_sync(peers, threadIdx.x % 32 == leader ? add(target, sum) + sum : 0, leader);
  }
#endif
  return add(target, value) + value;
}

template <class T>
QD_DEVICE void addIf(bool condition, T& target, T value) {
  if (condition) add(target, value);
}

QD_DEVICE void storeIf(bool condition, int& target, int value) {
  if (condition) target = value;
}

/// A 64-bit addition in shared memory is a compare-and-swap loop, so this adds 32-bit halves with an explicit carry.
QD_DEVICE void addUint64(std::uint64_t& target, std::uint32_t value) {
  auto* halves = reinterpret_cast<std::uint32_t*>(&target);
  if (atomicAdd(halves, value) > ~value) atomicAdd(halves + 1, 1U);
}

template <class T>
QD_DEVICE T setBits(T& target, T bits) {
  return atomicOr(detail::toNativePointer(target), bits);
}

template <class T>
QD_DEVICE T min(T& target, T value) {
  return atomicMin(detail::toNativePointer(target), value);
}

template <class T>
QD_DEVICE T max(T& target, T value) {
  return atomicMax(detail::toNativePointer(target), value);
}

QD_DEVICE void setFlag(int& flag) { flag = 1; }

}  // namespace atomic
}  // namespace quadrille
