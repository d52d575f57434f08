/// @file
/// `List`, a scratch array that many items append to. Include quadrille/kernels.h instead of this header.
#pragma once

#include "quadrille/kernel_backend/block.h"

namespace quadrille {

/// Claims one entry of `counter`, and returns its index. If the capacity is exceeded, it sets the overflow flag and
/// returns −1.
QD_DEVICE int claim(const Counter& counter) {
  const auto index = long(atomic::increment(*counter.count));
  if (index < counter.capacity) return int(index);
  atomic::setFlag(*counter.overflow);
  return -1;
}

/// Entries in unspecified order, on which no output may depend. It converts to an `Extent`, so a launcher can iterate
/// over it.
template <class T>
struct List {
  /// An empty list of about `capacityEstimate` entries. `name` identifies its capacity from batch to batch.
  List(Batch& batch, const char* name, double capacityEstimate)
      : counter(batch.counter(name, capacityEstimate)), data(batch.scratch<T>(counter.capacity)) {}

  /// Appends `value`. If the list is full, the batch is rerun with a larger capacity.
  QD_DEVICE void push(const T& value) const {
    if (const int index = claim(counter); index >= 0) data[index] = value;
  }

  /// Appends `value` if `condition` is true. On the host it does not branch on `condition`.
  QD_DEVICE void pushIf(bool condition, const T& value) const {
#ifndef __CUDACC__
    if (const auto index = long(*counter.count); index < counter.capacity) {
      data[index] = value;
      *counter.count = index + long(condition);
      return;
    }
#endif
    if (condition) push(value);
  }

  QD_DEVICE T& operator[](long index) const { return data[index]; }
  /// Returns the entry count. Only a kernel after the one that fills the list may call it.
  QD_DEVICE int size() const { return int(*counter.count); }
  QD_PORTABLE int capacity() const { return counter.capacity; }
  operator Extent() const { return counter; }  // NOLINT(google-explicit-constructor)

  Counter counter;
  T* data;
};

}  // namespace quadrille
