/// @file
/// `searchMatches` on the host, which tests a vector of indices against each item of a parent, and accumulates the
/// results in a register.
#pragma once

#include <bit>

#include "quadrille/host/matches.h"

namespace quadrille {
namespace detail {

/// The indices that match any item of a parent, each with a bit mask of those items.
class MatchedIndices {
 public:
  QD_DEVICE bool needsFlush() const { return size_ >= kFlushThreshold; }

  /// Records each pair of one of `items` and an index in `range` for which `test(item, index)` is true. Requires
  /// `items.size()` ≤ `kBitsPerLane`.
  template <class Test>
  QD_DEVICE void select(Range items, Range range, Test test) {
    reserve(size_ + range.size() + kIntLaneCount);
    for (long first = range.begin; first < range.end; first += kIntLaneCount) {
      const Ints bits =
          computeMaskPerLane(items.begin, items.size(), [&](long lane, long item) { return test(item, first + lane); });
      const unsigned matched = toBitMask(hn::Ne(bits, hn::Zero(IntLanes{}))) & getFirstLanesMask(range.end - first);
      hn::StoreU(hn::Set(IntLanes{}, items.begin), IntLanes{}, &firstItems_[size_]);
      hn::StoreU(compress(bits, matched), IntLanes{}, &bits_[size_]);
      size_ += storeIndices(&indices_[size_], int(first), matched);
    }
  }

  QD_DEVICE int countMatches() const {
    int count = 0;
    for (long i = 0; i < size_; ++i) count += std::popcount(unsigned(bits_[i]));
    return count;
  }

  QD_DEVICE void clear() { size_ = 0; }

  /// Calls `consume(item, index)` for each match, and removes it. Each round consumes one item of every index, so that
  /// no branch depends on the item count of an index.
  template <class Consume>
  QD_DEVICE void flush(Consume consume) {
    while (size_ > 0) {
      long remainingCount = 0;
      for (long i = 0; i < size_; ++i) {
        const int firstItem = firstItems_[i], index = indices_[i];
        const auto bits = unsigned(bits_[i]), remaining = bits & (bits - 1);
        consume(firstItem + std::countr_zero(bits), index);
        firstItems_[remainingCount] = firstItem;
        indices_[remainingCount] = index;
        bits_[remainingCount] = int(remaining);
        remainingCount += long(remaining != 0);
      }
      size_ = remainingCount;
    }
  }

 private:
  static constexpr int kFlushThreshold = 256;

  QD_DEVICE void reserve(long size) {
    firstItems_.reserve(size);
    indices_.reserve(size);
    bits_.reserve(size);
  }

  ThreadArray<int, 0> firstItems_;
  ThreadArray<int, 1> indices_;
  ThreadArray<int, 2> bits_;
  long size_ = 0;
};

}  // namespace detail

/// Searches further for each match of the `earlier` search. quadrille/search.h describes the parameters.
template <class GetParent, class GetTeam, class Prepare, class Write, class AcceptMatches = AcceptAllMatches>
void searchMatches(Batch& batch, const char* name, const EarlierSearch<GetParent>& earlier, Counter counter,
                   GetTeam getTeam, Prepare prepare, Write write, AcceptMatches acceptMatches = {}) {
  detail::launch(batch, name, [=] {
    detail::MatchedIndices matchedIndices;
    long outputIndex = 0;
    int itemOfTeam = 0;
    const auto flush = [&] {
      if (const int count = matchedIndices.countMatches(); count > 0 && !acceptMatches(itemOfTeam, count))
        matchedIndices.clear();
      matchedIndices.flush([&](int item, int index) {
        if (outputIndex < counter.capacity) write(outputIndex, item, index);
        ++outputIndex;
      });
    };
    for (int parent = 0, parentCount = earlier.items.size(); parent < parentCount; ++parent) {
      if (parent > 0 && getTeam(parent) != getTeam(parent - 1)) flush();
      // `prepare` is called for each chunk of a large parent, so it can return an empty range once matches have been
      // rejected.
      for (Range remaining = earlier.ranges[parent]; remaining.size() > 0;) {
        const Range items{remaining.begin, remaining.begin + std::min(remaining.size(), detail::kBitsPerLane)};
        const auto [range, test] = prepare(parent);
        matchedIndices.select(items, range, test);
        itemOfTeam = items.begin;
        if (matchedIndices.needsFlush()) flush();
        remaining.begin = items.end;
      }
    }
    flush();
    detail::setCount(counter, outputIndex);
  });
}

}  // namespace quadrille
