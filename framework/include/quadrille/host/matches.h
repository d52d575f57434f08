/// @file
/// The buffers of the searches on the host. Include quadrille/search.h instead of this header.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <utility>
#include <vector>

#include "quadrille/host/lanes.h"
#include "quadrille/host/launch.h"

namespace quadrille::detail {

/// A growable array whose thread-local storage is reused by later kernels, and whose address the compiler can keep in a
/// register. All objects with the same `T` and `Tag` on one thread share that storage.
template <class T, int Tag>
class ThreadArray {
 public:
  QD_DEVICE void reserve(long size) {
    if (__builtin_expect(size <= capacity_, 1)) return;
    capacity_ = 2 * size;
    data_ = growStorage(capacity_);
  }
  QD_DEVICE T& operator[](long index) const { return data_[index]; }

 private:
  __attribute__((noinline)) static T* growStorage(std::size_t capacity) {
    thread_local std::vector<T> array;
    array.resize(std::max(capacity, array.size()));
    return array.data();
  }

  T* data_ = nullptr;
  long capacity_ = 0;
};

/// Collects matches, so that `flush` can write thousands of them in a branch-free loop.
class MatchBuffer {
 public:
  static constexpr int kFlushThreshold = 2048;

  QD_DEVICE explicit MatchBuffer(const Counter& counter) : counter_(counter) { reserve(0); }

  /// Returns the output index of the next match.
  QD_DEVICE int getNextIndex() const { return int(writtenCount_ + size_); }
  QD_DEVICE bool needsFlush() const { return size_ >= kFlushThreshold; }

  QD_DEVICE void reserve(long extraCount) {
    items_.reserve(size_ + extraCount + 2 * kIntLaneCount);
    matches_.reserve(size_ + extraCount + kIntLaneCount);
  }

  /// Adds the match `first + k` of `item` for each set bit k of `bits`.
  QD_DEVICE void add(int item, int first, unsigned bits) {
    hn::StoreU(hn::Set(hn::ScalableTag<int>{}, item), hn::ScalableTag<int>{}, &items_[size_]);
    size_ += storeIndices(&matches_[size_], first, bits);
  }

  /// As `add`, for `groupCount` groups of one `item`. `getGroup(g)` returns a pair of `first` and `bits`.
  template <class GetGroup>
  QD_DEVICE void addAll(int item, int groupCount, GetGroup getGroup) {
    const hn::ScalableTag<int> lanes;
    long index = size_;
    for (int g = 0; g < groupCount; ++g) size_ += storeIndices(&matches_[size_], getGroup(g).first, getGroup(g).second);
    do {  // unrolled by two, so that one iteration is almost always enough
      for (int k = 0; k < 2; ++k, index += kIntLaneCount) hn::StoreU(hn::Set(lanes, item), lanes, &items_[index]);
    } while (index < size_);
  }

  /// Discards the matches from output `index` on, which must not have been flushed.
  QD_DEVICE void truncate(int index) { size_ = unsigned(index) - unsigned(writtenCount_); }

  /// Calls `write(index, item, match)` for the buffered matches, unless they exceed the capacity of the counter.
  template <bool IsVectorised, class Write>
  QD_DEVICE void flush(const Write& write) {
    const long size = writtenCount_ + size_ <= counter_.capacity ? size_ : 0, first = writtenCount_;
    const int *items = &items_[0], *matches = &matches_[0];
#pragma omp simd if (IsVectorised)
    for (long i = 0; i < size; ++i) write(first + i, items[i], matches[i]);
    writtenCount_ += std::exchange(size_, 0);
  }

  QD_DEVICE void finish() const { setCount(counter_, writtenCount_); }

 private:
  Counter counter_;
  ThreadArray<int, 0> items_;
  ThreadArray<int, 1> matches_;
  long writtenCount_ = 0;
  long size_ = 0;
};

}  // namespace quadrille::detail
