/// @file
/// `RankedSet`, which ranks sparse integers within a block.
#pragma once

#include "quadrille/kernels.h"

namespace quadrille {

/// Ranks integers from a sparse range in linear time, without comparisons. A coarse bitmap marks the *cells* of the
/// range that contain a key, and each such cell has a word of fine bits. The rank of a key is the number of set bits
/// before its own. Declare it in the work struct of `Block::with`.
class RankedSet {
 public:
  /// Allocates from `arena` for up to `count` keys below `range`.
  QD_DEVICE RankedSet(Arena& arena, int count, int range)
      : coarseWordCount_(range / (kWordBits * kWordBits) + 1),
        coarse_(arena.take<BitWord>(coarseWordCount_)),
        cellOffsets_(arena.take<int>(coarseWordCount_)),
        fine_(arena.take<BitWord>(count + 1)),
        rankOffsets_(arena.take<int>(count + 1)) {}

  /// A block step that fills the set with the non-negative ones of the `count` `keys`, and stores in `ranks[i]` the
  /// rank of each such `keys[i]` among the distinct keys. Returns whether any key occurs more than once.
  QD_DEVICE bool assign(const Block& block, const int* keys, int count, int* ranks) const {
    block.eachVectorised(coarseWordCount_, [&](long w) { coarse_[w] = 0; });
    block.eachUpdating(count, [&](long i) {
      if (keys[i] >= 0)
        atomic::setBits(coarse_[unsigned(keys[i]) / (kWordBits * kWordBits)],
                        getBitMask(unsigned(keys[i]) / kWordBits));
    });
    const int cellCount = block.scan(
        coarseWordCount_, [&](int w) { return countBits(coarse_[w]); },
        [&](int w, int offset) { cellOffsets_[w] = offset; });

    block.eachVectorised(cellCount + 1, [&](long cell) { fine_[cell] = 0; });
    const bool hasDuplicates = block.any(count, [&](long i) {
      const int key = keys[i];
      if (key < 0) return false;
      const int cell = ranks[i] = getCellIndex(key);
      return (atomic::setBits(fine_[cell], getBitMask(key)) & getBitMask(key)) != 0;
    });
    block.scan(
        cellCount + 1, [&](int cell) { return countBits(fine_[cell]); },
        [&](int cell, int offset) { rankOffsets_[cell] = offset; });

    block.each(count, [&](int i) {
      if (keys[i] >= 0) ranks[i] = getRank(ranks[i], keys[i]);
    });
    return hasDuplicates;
  }

  /// Returns the number of distinct keys below `key`. Requires 0 ≤ `key` ≤ `range`.
  QD_DEVICE int countBelow(int key) const {
    const bool hasCell =
        (coarse_[unsigned(key) / (kWordBits * kWordBits)] & getBitMask(unsigned(key) / kWordBits)) != 0;
    return getRank(getCellIndex(key), hasCell ? key : 0);
  }

 private:
  static constexpr unsigned kWordBits = 8 * sizeof(BitWord);

  QD_DEVICE static BitWord getBitMask(unsigned index) { return BitWord(1) << index % kWordBits; }

  QD_DEVICE int getCellIndex(unsigned key) const {
    const unsigned word = key / (kWordBits * kWordBits);
    return cellOffsets_[word] + countBits(coarse_[word] & (getBitMask(key / kWordBits) - 1));
  }

  QD_DEVICE int getRank(int cell, unsigned key) const {
    return rankOffsets_[cell] + countBits(fine_[cell] & (getBitMask(key) - 1));
  }

  int coarseWordCount_;
  BitWord* coarse_;
  int* cellOffsets_;
  BitWord* fine_;
  int* rankOffsets_;
};

}  // namespace quadrille
