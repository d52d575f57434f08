// The sink that gives `quadrille tune` the tracks of a job with their truth.
#pragma once

#include <functional>
#include <memory>
#include <optional>

#include "calibration.h"
#include "quadrille/module.h"
#include "quadrille/pixel/track_classifier.h"

namespace quadrille::tuning {

struct CollectedTrack {
  const pixel::FeatureVector& features;
  float pt, score;
  bool isReal;
  /// Empty unless the track matches a primary particle with a known origin.
  std::optional<TrackPulls> pulls;
};

/// Returns a sink that calls `onTrack` for each track, in input order.
std::unique_ptr<Module> makeTrackCollector(std::function<void(const CollectedTrack&)> onTrack);

}  // namespace quadrille::tuning
