// The search for track candidates among the links of a batch.
#pragma once

#include "links.h"

namespace quadrille::pixel {

struct ChainParameters {
  Module* owner;
  Parameter<int> minHits{owner, "min_hits", 3, "minimum hit count of a candidate",
                         between(kMinTrackHits, kMaxTrackHits)};
  Parameter<std::vector<int>> startingPairs{owner,
                                            "starting_pairs",
                                            {0, 1, 2, 3, 4, 5, 6, 7, 13, 14, 15, 16, 17, 18},
                                            "the layer pairs allowed for the first doublet of a candidate",
                                            between(0, kMaxLayerPairs - 1)};
  Parameter<double> alignedCos2{owner, "fishbone_cos2", 0.99999,
                                "minimum cos² of the angle between two doublets that count as aligned", between(0, 1)};
};

/// A set of layer pairs: for each inner layer, a bit for each outer layer.
struct LayerPairSet {
  void insert(const LayerPair& pair) { outerLayers[pair.inner] |= std::uint64_t{1} << unsigned(pair.outer); }
  QD_DEVICE bool contains(unsigned inner, unsigned outer) const { return (outerLayers[inner] >> outer & 1U) != 0; }

  std::array<std::uint64_t, kMaxLayerCount> outerLayers{};
};

/// `ChainParameters` as kernels use them.
struct ChainCuts {
  int minHits;
  float maxSin2;  // of the angle between two doublets that count as aligned
  LayerPairSet startingPairs;
};

/// Applies the fishbone to `links`, and writes the chains that pass `cuts` to `output`, sorted by their hits.
/// An event that exceeds one of `limits` is recorded in `failures`.
void findCandidates(Batch& batch, const View<const Hits>& hits, const Rows<const Geometry>& geometry,
                    const Links& links, const ChainCuts& cuts, const ChainLimits& limits, Failures::Writer failures,
                    const Output<Candidates>& output);

}  // namespace quadrille::pixel
