#include "layer_pairs.h"

#include <algorithm>
#include <map>
#include <set>
#include <string>

#include "quadrille/core/error.h"
#include "quadrille/core/log.h"
#include "quadrille/elementary.h"

namespace quadrille::pixel {
namespace {

using quadrille::detail::toLogText;

template <class T>
std::vector<T> extractMember(const std::vector<LayerPair>& pairs, T LayerPair::* member) {
  std::vector<T> values;
  values.reserve(pairs.size());
  for (const LayerPair& pair : pairs) values.push_back(pair.*member);
  return values;
}

void checkPairCount(std::size_t count) {
  if (count <= kMaxLayerPairs) return;
  throw ConfigurationError("there are " + toLogText(count) + " layer pairs, but the limit is " +
                           toLogText(kMaxLayerPairs));
}

/// The range in r over which a straight line can be inside a layer.
struct LineCrossing {
  int layer;
  float minR, maxR;
  bool isFullyInside;  // whether it is inside the layer's extent over the entire depth
};

/// Returns the layers that the line z = `z0` + `cotTheta` × r may cross, from the inside out.
std::vector<LineCrossing> findLineCrossings(const Layers& layers, float z0, float cotTheta) {
  std::vector<LineCrossing> crossings;
  for (int index = 0; index < layers.count; ++index) {
    const Layer& layer = layers[index];
    const bool isBarrel = layers.isBarrel(index);
    const auto getExtent = [&](float depth) { return isBarrel ? z0 + cotTheta * depth : (depth - z0) / cotTheta; };
    const auto [low, high] =
        std::minmax({getExtent(layer.position - layer.halfDepth), getExtent(layer.position + layer.halfDepth)});
    if (high < layer.minExtent || low > layer.maxExtent) continue;
    crossings.push_back({.layer = index,
                         .minR = isBarrel ? layer.position - layer.halfDepth : std::max(low, layer.minExtent),
                         .maxR = isBarrel ? layer.position + layer.halfDepth : std::min(high, layer.maxExtent),
                         .isFullyInside = low >= layer.minExtent && high <= layer.maxExtent});
  }
  std::stable_sort(crossings.begin(), crossings.end(),
                   [](const auto& a, const auto& b) { return a.minR + a.maxR < b.minR + b.maxR; });
  return crossings;
}

/// Returns the difference in φ between the origin's tangent and the point at `r` of a circle with `radius`.
float getPhiAdvance(float r, float radius) {
  const float sine = std::min(r / (2 * radius), 1.F);
  return math::atan2(sine, math::sqrt(1 - sine * sine));
}

/// Widens the cuts of `pair`, so that they accept the line z = `z0` + `cotTheta` × r from `inner` to `outer`.
void widenCuts(LayerPair& pair, const LineCrossing& inner, const LineCrossing& outer, float z0, float cotTheta,
               float minRadius) {
  constexpr float kMargin = 0.3F;       // cm; covers the steps between the lines, and scattering
  constexpr float kPhiMargin = 0.003F;  // rad
  const float deltaPhi = getPhiAdvance(outer.maxR, minRadius) - getPhiAdvance(inner.minR, minRadius) + kPhiMargin;
  const auto [minZ, maxZ] = std::minmax({z0 + cotTheta * inner.minR, z0 + cotTheta * inner.maxR});
  pair = {.inner = inner.layer,
          .outer = outer.layer,
          .maxDeltaPhi = std::max(pair.maxDeltaPhi, int(deltaPhi * (kHalfTurn / math::kPi))),
          .minZ = std::min(pair.minZ, minZ - kMargin),
          .maxZ = std::max(pair.maxZ, maxZ + kMargin),
          .maxDeltaR = std::max(pair.maxDeltaR, outer.maxR - inner.minR + kMargin)};
}

}  // namespace

LayerPairParameters::LayerPairParameters(Module* owner, const std::vector<LayerPair>& defaults)
    : innerLayers(owner, "inner_layers", extractMember(defaults, &LayerPair::inner),
                  "the inner layer of each layer pair", between(0, kMaxLayerCount - 1)),
      outerLayers(owner, "outer_layers", extractMember(defaults, &LayerPair::outer),
                  "the outer layer of each layer pair", between(0, kMaxLayerCount - 1)),
      maxDeltaPhi(owner, "max_delta_phi", extractMember(defaults, &LayerPair::maxDeltaPhi),
                  "maximum |Δφ| of a doublet, by layer pair, in units of π / 32768", between(0, kHalfTurn - 1)),
      minZ(owner, "min_inner_z", extractMember(defaults, &LayerPair::minZ),
           "minimum z of a doublet's inner hit, by layer pair, in cm"),
      maxZ(owner, "max_inner_z", extractMember(defaults, &LayerPair::maxZ),
           "maximum z of a doublet's inner hit, by layer pair, in cm"),
      maxDeltaR(owner, "max_delta_r", extractMember(defaults, &LayerPair::maxDeltaR),
                "maximum Δr of a doublet, by layer pair, in cm", atLeast(0)) {}

std::vector<LayerPair> LayerPairParameters::getPairs(const Layers& layers) const {
  const std::size_t count = innerLayers->size();
  checkPairCount(count);
  for (const auto& [key, size] : {std::pair("outer_layers", outerLayers->size()),
                                  {"max_delta_phi", maxDeltaPhi->size()},
                                  {"min_inner_z", minZ->size()},
                                  {"max_inner_z", maxZ->size()},
                                  {"max_delta_r", maxDeltaR->size()}}) {
    if (size == count || (size == 1 && count > 0)) continue;
    throw ConfigurationError(std::string(key) + " has " + toLogText(size) + " entries; expected one, or the " +
                             toLogText(count) + " of inner_layers");
  }
  std::vector<LayerPair> pairs;
  std::set<std::pair<int, int>> distinctPairs;
  for (std::size_t index = 0; index < count; ++index) {
    const auto getEntry = [&](const auto& list) { return (*list)[index % list->size()]; };
    const LayerPair pair{getEntry(innerLayers), getEntry(outerLayers), getEntry(maxDeltaPhi),
                         getEntry(minZ),        getEntry(maxZ),        getEntry(maxDeltaR)};
    if (std::max(pair.inner, pair.outer) >= layers.count || pair.inner == pair.outer ||
        !distinctPairs.emplace(pair.inner, pair.outer).second) {
      throw ConfigurationError("layer pair " + toLogText(index) + " has the layers " + toLogText(pair.inner) + " and " +
                               toLogText(pair.outer) + "; expected two of the detector's " + toLogText(layers.count) +
                               " layers that no other pair has");
    }
    pairs.push_back(pair);
  }
  return pairs;
}

std::vector<LayerPair> deriveLayerPairs(const Layers& layers, const SeedingRegion& region) {
  constexpr int kZ0Steps = 10, kEtaSteps = 600;
  constexpr float kMaxEta = 6, kBeyondAnyZ = 1e30F;
  std::map<std::pair<int, int>, LayerPair> pairByLayers;
  const auto addLine = [&](float z0, float cotTheta) {
    const std::vector<LineCrossing> crossings = findLineCrossings(layers, z0, cotTheta);
    // A layer that the line may miss does not count, neither as paired nor as skipped.
    int insideCount = 0;
    for (auto inner = crossings.begin(); inner != crossings.end(); insideCount += int(inner++->isFullyInside)) {
      int skippedCount = 0;
      for (auto outer = inner + 1; outer != crossings.end(); skippedCount += int(outer++->isFullyInside)) {
        if (skippedCount > int(region.skipsLayers) || insideCount + skippedCount + 2 > region.layerCount) break;
        const auto entry =
            pairByLayers.try_emplace({inner->layer, outer->layer}, LayerPair{.minZ = kBeyondAnyZ, .maxZ = -kBeyondAnyZ})
                .first;
        widenCuts(entry->second, *inner, *outer, z0, cotTheta, region.minRadius);
      }
    }
  };
  for (int z0Step = -kZ0Steps; z0Step <= kZ0Steps; ++z0Step) {
    for (int etaStep = -kEtaSteps; etaStep < kEtaSteps; ++etaStep) {
      const float expEta = math::exp(kMaxEta * (float(etaStep) + 0.5F) / kEtaSteps);
      addLine(region.maxZ0 * float(z0Step) / kZ0Steps, (expEta - 1 / expEta) / 2);
    }
  }
  checkPairCount(pairByLayers.size());
  if (pairByLayers.empty()) throw ConfigurationError("no track from the beam crosses two layers of the detector");
  std::vector<LayerPair> pairs;
  pairs.reserve(pairByLayers.size());
  for (const auto& entry : pairByLayers) pairs.push_back(entry.second);
  return pairs;
}

}  // namespace quadrille::pixel
