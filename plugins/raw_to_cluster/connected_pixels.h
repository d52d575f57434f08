// Connected-component labelling of digis: two pixels are connected if they touch by an edge or a corner.
//
// Digis are sorted by module, column and row. So at most four neighbours of a digi precede it: the pixel below it (same
// column, row − 1) and three pixels in the previous column. Joining each digi to those yields the clusters.
#pragma once

#include <bit>

#include "quadrille/label_trees.h"
#include "quadrille/pixel/products.h"
#include "quadrille/union_find.h"

namespace quadrille::pixel {

/// Packs a pixel's module, column and row into one integer *key*. The row and column fields are wider than a module, so
/// keys that differ by 1 or by about `getColumnStep()` are never on opposite edges or on different modules. The module
/// field has the remaining bits, and so is relative to the first module of a *group*.
struct PixelKeyFormat {
  static constexpr int kKeyBits = 30;

  PixelKeyFormat() = default;
  /// The format for modules of at most `maxPixelCounts` rows and columns.
  explicit PixelKeyFormat(std::array<int, 2> maxPixelCounts)
      : rowBits(std::bit_width(unsigned(maxPixelCounts[0] + 1))),
        pixelBits(rowBits + std::bit_width(unsigned(maxPixelCounts[1] + 1))) {}

  QD_PORTABLE int getModulesPerGroup() const { return 1 << (kKeyBits - pixelBits); }
  QD_DEVICE int getColumnStep() const { return 1 << rowBits; }

  QD_DEVICE int encode(int moduleInGroup, int column, int row) const {
    return (moduleInGroup << pixelBits) + (column << rowBits) + row;
  }
  QD_DEVICE int getModuleInGroup(int key) const { return key >> pixelBits; }
  QD_DEVICE int getColumn(int key) const { return (key & ((1 << pixelBits) - 1)) >> rowBits; }

  int rowBits = 0, pixelBits = 0;
};

/// Which of the three adjacent pixels in the previous column are digis.
struct PreviousColumn {
  QD_DEVICE bool hasAnyDigi() const { return lowest <= 2; }
  /// Returns whether the highest of the three is a digi that touches the other preceding neighbours only through the
  /// current digi, and so needs a union of its own. Any other preceding neighbours touch each other.
  QD_DEVICE bool isHighestDisconnected(bool hasDigiBelow) const {
    return ((lowest == 0) & (next == 2)) | ((lowest == 2) & hasDigiBelow);
  }

  int lowest, next;  // the first two keys at or after `firstKey`, relative to it; 0, 1 and 2 are the adjacent pixels
};

/// A union-find forest over the digis of consecutive complete modules, in a block's scratch memory. A
/// branch-free first pass makes each digi the child of one preceding neighbour. A second pass adds the few remaining
/// unions.
struct ConnectedPixels {
  struct Size {
    int digiCount;
    PixelKeyFormat format;
  };

  /// The number of preceding digis that the first pass examines. Few neighbours lie further back.
  static constexpr int kFirstPassWindow = 10;
  /// The number that the second pass examines before it uses binary search. As many sentinels precede `keys[0]`.
  static constexpr int kSecondPassWindow = 32;

  /// Returns the key of the lowest of the three pixels in the previous column that are adjacent to digi `i`.
  QD_DEVICE int getFirstKey(long i) const { return keys[i] - size.format.getColumnStep() - 1; }
  QD_DEVICE bool hasDigiBelow(long i) const { return keys[i - 1] == keys[i] - 1; }

  /// The first pass: sets `parent[i]`. Returns whether digi `i` may need further unions.
  QD_DEVICE bool assignParent(long i) const {
    const int firstKey = getFirstKey(i);
    int distance = kFirstPassWindow, lowest = keys[i], next = lowest;
    unrollLoop<kFirstPassWindow>([&](int k) {
      const int key = keys[i - 1 - k], isTooFarMask = (key - firstKey) >> 31;
      distance += isTooFarMask;
      next = math::blend(isTooFarMask, next, lowest);
      lowest = math::blend(isTooFarMask, lowest, key);
    });
    const PreviousColumn previous{lowest - firstKey, next - firstKey};
    parent[i] = int(i) - (hasDigiBelow(i) ? 1 : previous.hasAnyDigi() ? distance : 0);
    return (distance == kFirstPassWindow) | previous.isHighestDisconnected(hasDigiBelow(i));
  }

  /// The second pass: unites digi `i` with its remaining neighbours in the previous column.
  QD_DEVICE void uniteRemainingNeighbours(int i) const {
    const int firstKey = getFirstKey(i);
    const auto isAtOrAfterFirstKey = [&](long j) { return keys[j] >= firstKey; };
    const int first = isAtOrAfterFirstKey(i - kSecondPassWindow)
                          ? firstWhere({math::max(i - size.format.getColumnStep(), 0), i}, isAtOrAfterFirstKey)
                          : i - countWhere({0, kSecondPassWindow}, [&](long k) {
                              return isAtOrAfterFirstKey(long(i) - kSecondPassWindow + k);
                            });
    const PreviousColumn previous{keys[first] - firstKey, keys[math::min(first + 1, i)] - firstKey};
    if (previous.hasAnyDigi() && !hasDigiBelow(i)) unite(parent, i, first);
    if (previous.isHighestDisconnected(hasDigiBelow(i))) unite(parent, i, previous.lowest == 0 ? first + 1 : first);
  }

  /// Fills `clusterIndices` for `size.digiCount` rows of `digis` from `first` on, and returns the cluster count.
  /// Clusters are numbered in the order of their first digis. `firstModule` is that of their group.
  QD_DEVICE int labelClusters(const Block& block, const Rows<const Digis>& digis, int first, int firstModule) const {
    block.each(kSecondPassWindow, [&](int i) { keys[-1 - i] = -(1 << size.format.pixelBits); });
    block.eachVectorised(size.digiCount, [&](long i) {
      keys[i] =
          size.format.encode(digis->module[first + i] - firstModule, digis->column[first + i], digis->row[first + i]);
    });
    int* needsSecondPass = clusterIndices;
    block.eachVectorised(size.digiCount, [&](long i) { needsSecondPass[i] = int(assignParent(i)); });
    block.eachWhere(
        size.digiCount, [&](long i) { return needsSecondPass[i] != 0; }, [&](int i) { uniteRemainingNeighbours(i); });
    return labelTrees(block, parent, clusterIndices, size.digiCount);
  }

  Arena& arena;
  Size size;
  int* keys = arena.take<int>(size.digiCount + kSecondPassWindow) + kSecondPassWindow;
  int* parent = arena.take<int>(size.digiCount);
  int* clusterIndices = arena.take<int>(size.digiCount);
};

}  // namespace quadrille::pixel
