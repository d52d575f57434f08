// The cuts on doublets and links, in the form that kernels use.
#pragma once

#include <algorithm>
#include <array>
#include <vector>

#include "layer_pairs.h"
#include "quadrille/core/error.h"
#include "quadrille/kernel/extent.h"
#include "quadrille/math.h"

namespace quadrille::pixel {

/// The cuts on `Hits::sizeY`, in eighths of a pixel. The defaults reject nothing.
struct SizeCuts {
  static constexpr int kNoLimit = 1 << 30;

  std::array<int, 2> maxChange{kNoLimit, kNoLimit};  // in a barrel doublet: from layer 0, from other layers
  std::array<int, 2> minToDisk{};                    // of the inner hit of a barrel-to-disk doublet: layers 0 and 1
  float perSlope = 0, maxError = kNoLimit;           // see `passesSizeSlopeCut`
  int imperfectModuleCount = 0;                      // modules below this index have unreliable sizes on odd ladders
  float laddersPerModule = 0;
};

/// The cuts that are the same for all layer pairs.
struct CommonCuts {
  float maxZ0;
  float diameter2;                      // the squared diameter of the circle of a track with the minimum pT
  std::array<float, 2> ptOverMaxTheta;  // middle hit in the barrel, on a disk
  SizeCuts sizes;
};

/// The doublet cuts of one layer pair.
struct PairCuts {
  int inner, outer;  // list indices
  float maxDeltaPhi, minZ, maxZ, maxDeltaR, minSize, maxSizeChange;
};

/// The layer pairs, grouped by their inner or by their outer layer.
struct PairsByLayer {
  QD_PORTABLE Range getRange(int layer) const { return {starts[layer], starts[layer + 1]}; }

  std::array<std::uint16_t, kMaxLayerCount + 1> starts;
  std::array<std::uint8_t, kMaxLayerPairs> pairIndices;
};

/// Hits are searched in *lists*. The first lists are the layers. Few barrel hits can pair with a disk hit, so a barrel
/// layer that is paired with disks has a further list for each side in z, which contains only those hits.
struct BarrelToDiskList {
  int layer;
  float minZ, maxZ, minSize;  // the loosest cuts of its layer pairs on the inner hit
};

/// All cuts of the link search. Kernels capture them by value, so that a GPU reads them from its constant cache.
struct LinkCuts : CommonCuts {
  static constexpr int kMaxBarrelToDiskLists = 32;

  LinkCuts() = default;
  /// Requires that `layerPairs` are valid for `layers`, as those of layer_pairs.h are.
  LinkCuts(const CommonCuts& common, const Layers& layers, const std::vector<LayerPair>& layerPairs)
      : CommonCuts(common),
        layerCount(layers.count),
        barrelCount(layers.barrelCount),
        listCount(layers.count),
        pairCount(int(layerPairs.size())) {
    std::vector<std::pair<int, bool>> barrelToDiskKeys;  // by list: the layer, and whether the disks are at −z
    for (int index = 0; index < pairCount; ++index) {
      const LayerPair& pair = layerPairs[index];
      const bool isToDisk = isBarrel(pair.inner) && !isBarrel(pair.outer);
      pairs[index] = {.inner = pair.inner,
                      .outer = pair.outer,
                      .maxDeltaPhi = float(pair.maxDeltaPhi),
                      .minZ = pair.minZ,
                      .maxZ = pair.maxZ,
                      .maxDeltaR = pair.maxDeltaR,
                      .minSize = float(isToDisk && pair.inner < 2 ? sizes.minToDisk[pair.inner] : 0),
                      .maxSizeChange = float(sizes.maxChange[pair.inner == 0 ? 0 : 1])};
      maxHalfWidth = std::max(maxHalfWidth, pair.maxDeltaPhi);
      if (isToDisk) assignBarrelToDiskList(pairs[index], pair.outer >= layers.firstNegativeDisk, barrelToDiskKeys);
    }
    byInnerLayer = groupPairs(layerPairs, &LayerPair::inner);
    byOuterLayer = groupPairs(layerPairs, &LayerPair::outer);
  }

#ifndef __CUDACC__
  // A host launch copies its captures several times, so a copy omits the unused `pairs`, which are most of its 9 kB.
  LinkCuts(const LinkCuts& other)
      : CommonCuts(other),
        layerCount(other.layerCount),
        barrelCount(other.barrelCount),
        listCount(other.listCount),
        pairCount(other.pairCount),
        maxHalfWidth(other.maxHalfWidth),
        byInnerLayer(other.byInnerLayer),
        byOuterLayer(other.byOuterLayer),
        barrelToDiskLists(other.barrelToDiskLists) {
    std::copy_n(other.pairs.begin(), pairCount, pairs.begin());
  }
  LinkCuts& operator=(const LinkCuts& other) = default;
#endif

  QD_PORTABLE bool isBarrel(int layer) const { return layer < barrelCount; }

  int layerCount = 0, barrelCount = 0, listCount = 0, pairCount = 0;
  int maxHalfWidth = 0;  // of a search window, in φ units
  PairsByLayer byInnerLayer{}, byOuterLayer{};
  std::array<BarrelToDiskList, kMaxBarrelToDiskLists> barrelToDiskLists{};
  std::array<PairCuts, kMaxLayerPairs> pairs;  // the first `pairCount` are defined

 private:
  /// Makes `pair.inner` the list of its layer and side, which is added to `keys` if it is new.
  void assignBarrelToDiskList(PairCuts& pair, bool isNegative, std::vector<std::pair<int, bool>>& keys) {
    const auto index = int(std::find(keys.begin(), keys.end(), std::pair(pair.inner, isNegative)) - keys.begin());
    if (index == kMaxBarrelToDiskLists) {
      throw ConfigurationError("more than " + std::to_string(kMaxBarrelToDiskLists / 2) +
                               " barrel layers are paired with disks, which is the limit");
    }
    BarrelToDiskList& list = barrelToDiskLists[index];
    if (index == int(keys.size())) {
      keys.emplace_back(pair.inner, isNegative);
      list = {pair.inner, pair.minZ, pair.maxZ, pair.minSize};
      ++listCount;
    }
    list.minZ = std::min(list.minZ, pair.minZ);
    list.maxZ = std::max(list.maxZ, pair.maxZ);
    pair.inner = layerCount + index;
  }

  PairsByLayer groupPairs(const std::vector<LayerPair>& layerPairs, int LayerPair::* layerMember) const {
    PairsByLayer grouped{};
    std::uint16_t count = 0;
    for (int layer = 0; layer < layerCount; ++layer) {
      for (int index = 0; index < pairCount; ++index) {
        if (layerPairs[index].*layerMember == layer) grouped.pairIndices[count++] = std::uint8_t(index);
      }
      grouped.starts[layer + 1] = count;
    }
    return grouped;
  }
};

}  // namespace quadrille::pixel
