/// @file
/// `KeyOrder`, which sorts sparse integer keys within a block.
#pragma once

#include "quadrille/ranked_set.h"

#if !defined(__CUDACC__) && defined(__AVX512F__)
#include <bit>

#include "quadrille/host/sorting_network.h"
#endif

namespace quadrille {

/// The ascending order of integer keys from a sparse range, by a `RankedSet`. Negative keys are ignored. Declare it in
/// the work struct of `Block::with`.
class RankedKeyOrder {
 public:
  /// Allocates from `arena` for `count` `keys` below `range`. `ranks` is scratch memory of `count` elements.
  QD_DEVICE RankedKeyOrder(Arena& arena, const int* keys, int* ranks, int count, int range)
      : set_(arena, count, range), keys_(keys), ranks_(ranks), count_(count), range_(range) {}

  /// A block step that sorts the keys. Returns whether any key occurs more than once; in that case two keys have equal
  /// `ranks`, which are below `count`, exactly if they are equal.
  QD_DEVICE bool sort(const Block& block) const { return set_.assign(block, keys_, count_, ranks_); }

  /// Returns the number of keys below `key`. Requires that `sort` returned false, and 0 ≤ `key` ≤ `range`.
  QD_DEVICE int countBelow(int key) const { return set_.countBelow(key); }

  /// Calls `visit(rank, key, i)` for each `keys[i]`, as `Block::eachVectorised` does. Requires that `sort` returned
  /// false.
  template <class Visit>
  QD_DEVICE void each(const Block& block, Visit visit) const {
    block.eachUpdating(count_, [&](long i) {
      if (keys_[i] >= 0) visit(ranks_[i], keys_[i], i);
    });
  }

 protected:
  RankedSet set_;
  const int* keys_;
  int* ranks_;
  int count_, range_;
};

#if defined(__CUDACC__) || !defined(__AVX512F__)

using KeyOrder = RankedKeyOrder;

#else

/// Has the interface of `RankedKeyOrder`. If a key and its index fit in one word, it sorts those words with an AVX-512
/// network.
class KeyOrder : RankedKeyOrder {
 public:
  QD_DEVICE KeyOrder(Arena& arena, const int* keys, int* ranks, int count, int range)
      : RankedKeyOrder(arena, keys, ranks, count, range),
        indexBits_(std::bit_width(unsigned(count))),
        usesNetwork_(count < kMaxKeyCount && long(range) << indexBits_ <= kNoKey),
        words_(arena.take<unsigned>(usesNetwork_ ? count + kRunLength : 0)) {}

  QD_DEVICE bool sort(const Block& block) const {
    if (!usesNetwork_) return RankedKeyOrder::sort(block);
    block.eachVectorised(count_, [&](long i) { words_[i] = keys_[i] < 0 ? kNoKey : packKey(keys_[i]) + unsigned(i); });
    std::fill_n(words_ + count_, kRunLength, kNoKey);
    detail::bitonic::sort(words_, divideUp(count_, kRunLength));
    const int duplicateCount =
        countWhere({1, countBelow(range_)}, [&](long rank) { return getKey(rank) == getKey(rank - 1); });
    return duplicateCount > 0 && RankedKeyOrder::sort(block);
  }

  QD_DEVICE int countBelow(int key) const {
    if (!usesNetwork_) return RankedKeyOrder::countBelow(key);
    const auto isBelow = [&](long rank) { return words_[rank] < packKey(key); };
    const int first = kRunLength * firstWhere({0, count_ / kRunLength},
                                              [&](long run) { return !isBelow((run + 1) * kRunLength - 1); });
    return first + countWhere({0, kRunLength}, [&](long k) { return isBelow(first + k); });
  }

  template <class Visit>
  QD_DEVICE void each(const Block& block, Visit visit) const {
    if (!usesNetwork_) return RankedKeyOrder::each(block, visit);
    block.eachVectorised(countBelow(range_),
                         [&](long rank) { visit(rank, getKey(rank), int(words_[rank]) & ((1 << indexBits_) - 1)); });
  }

 private:
  static constexpr int kRunLength = detail::bitonic::kRunLength;
  /// The cost of the network is superlinear in the key count.
  static constexpr int kMaxKeyCount = 4096;
  static constexpr unsigned kNoKey = ~0U;

  QD_DEVICE unsigned packKey(int key) const { return unsigned(key) << indexBits_; }
  QD_DEVICE int getKey(long rank) const { return int(words_[rank] >> indexBits_); }

  int indexBits_;
  bool usesNetwork_;
  unsigned* words_;
};

#endif

}  // namespace quadrille
