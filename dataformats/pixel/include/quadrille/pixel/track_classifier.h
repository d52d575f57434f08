/// @file
/// The inputs and the shape of the network that scores tracks. `quadrille tune` trains it, and the track finders run
/// it.
#pragma once

#include <array>

#include "quadrille/pixel/products.h"

namespace quadrille::pixel {

/// The width of each layer of the network, from its inputs to its output. The hidden layers are rectified linear units,
/// and the output is the logit of the probability that the track is real.
inline constexpr int kFeatureCount = 26, kFirstHiddenCount = 32, kSecondHiddenCount = 16;

/// The parameters are stored layer by layer and unit by unit. Each unit has its bias, followed by a weight for each
/// input.
inline constexpr int kNetworkParameterCount =
    (kFeatureCount + 1) * kFirstHiddenCount + (kFirstHiddenCount + 1) * kSecondHiddenCount + kSecondHiddenCount + 1;

using FeatureVector = std::array<float, kFeatureCount>;

/// One row per track: the inputs of the network.
struct TrackFeatures {
  static constexpr auto kName = "track_features";
  using RefersTo = Tracks;
  Column<FeatureVector, "features"> features;
};

}  // namespace quadrille::pixel
