// The settings of the track follower.
#pragma once

#include "candidate_builder.h"

namespace quadrille::pixel {

// clang-format off
struct FollowerParameters {
  /// Returns the cuts on doublets and triplets for the detector `geometry`, which must be on the host.
  LinkCuts getLinkCuts(const Rows<const Geometry>& geometry) const {
    constexpr int kMinSearchHalfWidth = 1024;  // in φ units; the limit of a window of following
    const Layers& layers = *geometry->layers;
    const SeedingRegion region{.maxZ0 = maxZ0Sigmas * geometry->beamSpot->sigmaZ + z0Margin,
                               .minRadius = minPt / math::abs(geometry->properties->getPtPerRadius()),
                               .layerCount = seedLayers,
                               .skipsLayers = skipsLayers};
    if (layers.count < minLayers) {
      throw ConfigurationError("min_layers is " + std::to_string(minLayers) + ", but the detector has only " +
                               std::to_string(layers.count) + " layers");
    }
    std::vector<LayerPair> pairs = layerPairs.getPairs(layers);
    if (pairs.empty()) pairs = deriveLayerPairs(layers, region);
    LinkCuts cuts({.maxZ0 = region.maxZ0,
                   .diameter2 = 4 * math::square(region.minRadius),
                   .ptOverMaxTheta = {1 / maxTheta[0], 1 / maxTheta[1]}}, layers, pairs);
    cuts.maxHalfWidth = std::max(cuts.maxHalfWidth, kMinSearchHalfWidth);
    return cuts;
  }

  /// Returns the cuts of following for the detector `geometry`, which must be on the host.
  FollowingCuts getFollowingCuts(const Rows<const Geometry>& geometry) const {
    constexpr float kScatteringMomentum = 0.0136F, kMaxScatteringPt = 10;  // GeV
    const float ptPerRadius = math::abs(geometry->properties->getPtPerRadius());
    const float z0Variance = math::square(geometry->beamSpot->sigmaZ) + math::square(*z0Margin);
    return {.tipVariance = math::square(*tipError),
            .maxCurvature = ptPerRadius / minPt,
            .z0Weight = 1 / z0Variance,
            .priorDensity = math::sqrt(2 * math::kPi / z0Variance) / ptPerRadius,  // curvatures up to that of 1 GeV
            .scatteringPerCurvature2 = scatteringScale * math::square(kScatteringMomentum / ptPerRadius),
            .minCurvature2 = math::square(ptPerRadius / kMaxScatteringPt),
            .maxChi2 = maxChi2,
            .holePenalty = holePenalty,
            .maxHoles = maxHoles,
            .minLayers = minLayers,
            .minSeedScore = minScores[0],
            .minFollowedScore = minScores[1],
            .minScore = minScores[2]};
  }

  Module* owner;
  Parameter<float> minPt{owner, "min_pt", 0.6F, "minimum pT of a seed, in GeV", between(0.05, 1e4)};
  Parameter<float> maxZ0Sigmas{owner, "max_z0_sigmas", 3.5F,
      "maximum |z| of a doublet extrapolated to r = 0, in units of the beam's length σ, besides z0_margin",
      between(0, 100)};
  Parameter<float> z0Margin{owner, "z0_margin", 1, "added to the range of max_z0_sigmas, in cm", between(0.01, 1000)};
  Parameter<int> seedLayers{owner, "seed_layers", 5,
      "if inner_layers is empty: the number of a track's innermost layers on which seeds are built",
      between(3, kMaxLayerCount)};
  Parameter<bool> skipsLayers{owner, "skip_layers", false,
      "if inner_layers is empty: whether a doublet may skip one of those layers"};
  LayerPairParameters layerPairs{owner, {}};
  Parameter<std::array<float, 2>> maxTheta{owner, "max_theta", {0.004F, 0.005F},
      "tolerance of a triplet's alignment in r–z: [middle hit in the barrel, on a disk]", between(1e-6, 1)};
  Parameter<float> tipError{owner, "tip_error", 0.02F,
      "the error with which the beam constrains a track in x–y, in cm", between(1e-4, 1)};
  Parameter<float> alignmentError{owner, "alignment_error", 0.001F,
      "added in quadrature to the errors of each hit, in cm", between(0, 1)};
  Parameter<float> scatteringScale{owner, "scattering_scale", 1.5F,
      "factor on the variance of the scattering angle in a module", between(0, 1000)};
  Parameter<float> maxChi2{owner, "max_hit_chi2", 30, "maximum χ² of a hit that is added to a seed", between(1, 1e4)};
  Parameter<float> holePenalty{owner, "hole_penalty", 3,
      "subtracted from the score for each layer that is crossed without a hit", between(0, 100)};
  Parameter<int> maxHoles{owner, "max_holes", 2,
      "following stops after this many consecutive layers without a hit", between(1, kMaxLayerCount)};
  Parameter<int> minLayers{owner, "min_layers", 3, "minimum number of layers with a hit",
      between(kMinTrackHits, kMaxListedHits)};
  Parameter<std::array<float, 3>> minScores{owner, "min_score", {-2, 0, 4.5F},
      "minimum logarithm of the likelihood ratio: [of a seed, after following it outward, of a candidate]"};
  Parameter<float> maxSharedFraction{owner, "max_shared_fraction", 0.1F,
      "maximum fraction of a candidate's hits that may belong to better candidates", between(0, 0.9)};
};
// clang-format on

}  // namespace quadrille::pixel
