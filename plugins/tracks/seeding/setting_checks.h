// Validation of the candidate finder: rejects the settings with which no event can have a track, or a track is too
// long.
#pragma once

#include <algorithm>
#include <array>
#include <set>
#include <string>

#include "chain_search.h"
#include "link_parameters.h"
#include "quadrille/core/error.h"

namespace quadrille::pixel {

/// Returns the entries of `pairs` whose index is in `indices`, the value of the setting `key`.
inline std::vector<LayerPair> selectPairs(const std::vector<LayerPair>& pairs, const std::vector<int>& indices,
                                          const std::string& key) {
  std::vector<LayerPair> selected;
  for (const int index : std::set(indices.begin(), indices.end())) {
    if (index >= int(pairs.size())) {
      throw ConfigurationError(key + " contains " + std::to_string(index) + "; expected indices of the " +
                               std::to_string(pairs.size()) + " layer pairs");
    }
    selected.push_back(pairs[index]);
  }
  return selected;
}

/// Returns the maximum hit count of a chain of `builtPairs` that begins with one of `startingPairs`, or 0 if none of
/// those is in `builtPairs`. Both index `pairs`. Requires that each pair's outer layer has the higher index.
inline int findMaxChainLength(const std::vector<LayerPair>& pairs, const std::vector<int>& builtPairs,
                              const std::vector<int>& startingPairs) {
  std::array<int, kMaxLayerCount> maxHitsFrom{};
  int maxLength = 0;
  for (int layer = kMaxLayerCount - 1; layer >= 0; --layer) {
    maxHitsFrom[layer] = 1;
    for (const int pair : builtPairs) {
      if (pairs[pair].inner != layer) continue;
      const int length = 1 + maxHitsFrom[pairs[pair].outer];
      maxHitsFrom[layer] = std::max(maxHitsFrom[layer], length);
      if (std::count(startingPairs.begin(), startingPairs.end(), pair) > 0) maxLength = std::max(maxLength, length);
    }
  }
  return maxLength;
}

/// Throws a `ConfigurationError` that names the settings if `links` and `chains` allow no candidate, or a candidate
/// that is too long. `pairs` are all layer pairs of `links`.
inline void checkCandidateSettings(const LinkParameters& links, const std::vector<LayerPair>& pairs,
                                   const ChainParameters& chains) {
  using quadrille::detail::toLogText;
  for (const int index : *links.pairs) {
    const LayerPair& pair = pairs[index];
    if (pair.minZ > pair.maxZ) {
      throw ConfigurationError("min_inner_z = " + toLogText(pair.minZ) + " is above max_inner_z = " +
                               toLogText(pair.maxZ) + " for layer pair " + toLogText(index));
    }
    if (pair.inner > pair.outer) {
      throw ConfigurationError("layer pair " + toLogText(index) + " has the inner layer " + toLogText(pair.inner) +
                               "; expected less than its outer layer " + toLogText(pair.outer));
    }
  }
  const int maxLength = findMaxChainLength(pairs, links.pairs, chains.startingPairs);
  if (maxLength > kMaxTrackHits) {
    throw ConfigurationError("pairs and starting_pairs allow chains of " + toLogText(maxLength) +
                             " hits, but the limit is " + toLogText(kMaxTrackHits) +
                             "; tracks/TrackFollower finds longer tracks");
  }
  if (maxLength == 0)
    throw ConfigurationError("none of starting_pairs is among pairs; expected at least one layer pair in both");
  if (maxLength < chains.minHits) {
    throw ConfigurationError("pairs and starting_pairs allow at most " + toLogText(maxLength) +
                             " hits, but min_hits is " + toLogText(chains.minHits) + ", which rejects every track");
  }
  const auto isZeroForAllPairs = [&](auto limit) {
    return std::all_of(links.pairs->begin(), links.pairs->end(), [&](int pair) { return pairs[pair].*limit == 0; });
  };
  for (const auto& [key, isZero] : {std::pair("max_link_tip", links.maxTip[0] == 0 && links.maxTip[1] == 0),
                                    {"max_curvature", links.maxCurvature == 0},
                                    {"max_delta_phi", isZeroForAllPairs(&LayerPair::maxDeltaPhi)},
                                    {"max_delta_r", isZeroForAllPairs(&LayerPair::maxDeltaR)}}) {
    if (isZero)
      throw ConfigurationError(std::string(key) + " is 0, which rejects every track; expected a positive value");
  }
}

}  // namespace quadrille::pixel
