// The pairs of layers on which doublets are built, with their cuts: from settings, or derived from the detector.
#pragma once

#include <vector>

#include "quadrille/module/parameter.h"
#include "quadrille/pixel/geometry.h"

namespace quadrille::pixel {

inline constexpr int kMaxLayerPairs = 256;
/// π in *φ units*, in which φ is a 16-bit integer.
inline constexpr int kHalfTurn = 32768;

struct LayerPair {
  int inner, outer;  // layers
  int maxDeltaPhi;   // the maximum |Δφ|, in φ units
  float minZ, maxZ;  // the range of the inner hit, in cm
  float maxDeltaR;   // the maximum Δr, in cm
};

/// The settings that list layer pairs. Each has an entry for each pair; a cut may instead have one for all.
struct LayerPairParameters {
  /// Declares the settings of `owner`, with the values of `defaults`.
  LayerPairParameters(Module* owner, const std::vector<LayerPair>& defaults);

  /// Returns the pairs. Throws a `ConfigurationError` if the settings are inconsistent, or do not fit `layers`.
  std::vector<LayerPair> getPairs(const Layers& layers) const;

  Parameter<std::vector<int>> innerLayers, outerLayers, maxDeltaPhi;
  Parameter<std::vector<float>> minZ, maxZ, maxDeltaR;
};

/// The tracks for which `deriveLayerPairs` provides seeds.
struct SeedingRegion {
  float maxZ0;       // cm
  float minRadius;   // of curvature, in cm
  int layerCount;    // the number of a track's innermost layers that are paired
  bool skipsLayers;  // whether a pair may skip one of them
};

/// Returns the pairs of `layers` that the tracks of `region` cross in succession, with the cuts that they all pass.
/// Throws a `ConfigurationError` if there are none, or more than `kMaxLayerPairs`.
std::vector<LayerPair> deriveLayerPairs(const Layers& layers, const SeedingRegion& region);

}  // namespace quadrille::pixel
