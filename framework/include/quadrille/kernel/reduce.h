/// @file
/// `reduce`, a block step with a fixed order of operations. Include quadrille/kernels.h instead of this header.
#pragma once

#include <functional>
#include <type_traits>

#include "quadrille/kernel_backend/block.h"
#include "quadrille/math.h"

namespace quadrille {

/// The maximum number of partial results of `reduce`. It determines the order of operations, and so the rounding.
inline constexpr int kReducePartialCount = 256;

/// The `SharedBytes` that `reduce` needs for values of type `T`.
template <class T>
inline constexpr int kReduceSharedBytes = kReducePartialCount * sizeof(T);

namespace detail {

template <class T>
struct ReduceWork {
  Arena& arena;
  int size;
  T* partials = arena.take<T>(size);
};

}  // namespace detail

/// A block step that combines `getValue(i)` for all i in [0, `count`), and returns the result to all threads. It
/// returns `identity` if `count` is 0. `getValue` is called once for each i. `combine(lhs, rhs)` must be commutative,
/// and associative apart from rounding. It calls `Block::with`, and returns `identity` if that overflows.
///
/// The order depends only on `count`, so a floating-point result has the same bits on every backend and for every block
/// size. Partial result p combines the indices p, p + 256, p + 512, ... from left to right. Then, for each stride of
/// 128, 64, ..., 1, each partial result p below the stride is combined with partial result p + stride, if that exists.
template <class T, class GetValue, class Combine = std::plus<T>>
QD_DEVICE T reduce(Block& block, int count, T identity, GetValue getValue, Combine combine = {}) {
  using Work = detail::ReduceWork<T>;
  static_assert(std::is_trivially_copyable_v<T> && alignof(T) <= 16,
                "the type of identity must be trivially copyable, with an alignment of at most 16");
  static_assert(!std::is_integral_v<T> || !std::is_floating_point_v<decltype(getValue(0))>,
                "identity is an integer, but getValue returns a floating-point type: write 0.0F or 0.0");
  T result = identity;
  if (count <= 0) return result;
  block.with<Work>(math::min(count, int(kReducePartialCount)), [&](const Work& work) {
    block.each(work.size, [&](int p) {
      T partial = getValue(p);
      for (long i = p + kReducePartialCount; i < count; i += kReducePartialCount)
        partial = combine(partial, T(getValue(int(i))));
      work.partials[p] = partial;
    });
    for (int stride = kReducePartialCount / 2; stride > 0; stride /= 2) {
      if (stride >= work.size) continue;
      block.each(math::min(stride, work.size - stride),
                 [&](int p) { work.partials[p] = combine(work.partials[p], work.partials[p + stride]); });
    }
    result = block.read(work.partials[0]);
  });
  return result;
}

}  // namespace quadrille
