/// @file
/// Item counts and index ranges of kernels.
#pragma once

#include "quadrille/module/batch.h"

namespace quadrille {

/// The item count of a kernel: an `int` that the host knows, or a `Counter` that an earlier kernel has filled.
struct Extent {
  // NOLINTNEXTLINE(google-explicit-constructor)
  Extent(int count) : capacity(count) {}
  // NOLINTNEXTLINE(google-explicit-constructor)
  Extent(const Counter& counter) : count(counter.count), capacity(counter.capacity) {}

  /// Returns the item count. If it comes from a `Counter`, only a kernel may call this.
  QD_PORTABLE int size() const {
    if (count == nullptr || *count > offset + capacity) return capacity;
    return *count > offset ? int(*count - offset) : 0;
  }

  const unsigned long long* count = nullptr;
  int capacity;
  unsigned long long offset = 0;  // the number of counted entries that precede the items of a tile
};

/// The indices in [`begin`, `end`).
struct alignas(8) Range {
  QD_PORTABLE int size() const { return end - begin; }

  int begin, end;
};

/// Returns `dividend` / `divisor`, rounded up. Requires `dividend` ≥ 0 and `divisor` > 0.
QD_PORTABLE constexpr int divideUp(int dividend, int divisor) { return (dividend + divisor - 1) / divisor; }

}  // namespace quadrille
