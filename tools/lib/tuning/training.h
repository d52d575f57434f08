// The training of the network that scores tracks.
#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <vector>

#include "quadrille/pixel/track_classifier.h"

namespace quadrille::tuning {

struct Example {
  pixel::FeatureVector features;
  float weight;
  bool isReal;
};

/// Drops fakes from the entries of `examples` from `first` on, so that at most three remain for each real track, and
/// raises their weights accordingly.
void thinFakes(std::vector<Example>& examples, std::size_t first);

/// Returns the parameters, in the order of track_classifier.h, that minimise the weighted cross-entropy of `examples`.
/// The result depends only on `examples` and `seed`. It calls `onEpoch(completed, total)` after each pass over the
/// examples. Throws an `Error` unless there are both real and fake examples.
std::vector<float> trainNetwork(std::span<const Example> examples, std::uint64_t seed,
                                const std::function<void(int, int)>& onEpoch);

}  // namespace quadrille::tuning
