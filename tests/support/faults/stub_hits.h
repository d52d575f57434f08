// Workflows whose source provides synthetic hits or tracks.
#pragma once

#include <array>

#include "quadrille/workflow.h"

namespace quadrille::testing {

/// The barrel hits of one track from the origin, with `copyCount` copies of each hit.
struct HitBundle {
  float phi = 1, cotTheta = 0.2F;
  float curvature = 0.005F;  // 1/cm
  int copyCount = 1;
  float spacing = 0;                                           // between the copies of a hit, along z, in cm
  std::array<float, 4> variances{4e-6F, 4e-6F, 4e-6F, 4e-6F};  // by layer, cm²
  std::array<int, 4> copyCountByLayer{copyCount, copyCount, copyCount, copyCount};
  float zOffset = 0;  // added to z in layers 0 and 3
};

/// Returns `makeCheckedWorkflow(settings)` with a source of hits in place of the earlier stages: one event per bundle.
Workflow makeHitWorkflow(const std::vector<HitBundle>& bundles, const std::vector<std::string>& settings = {});

/// Returns a workflow with only the vertex finder and a source of tracks. Event `i` has `trackCounts[i]` tracks, within
/// `3 * zSpacing` of z = 1.5 cm.
Workflow makeTrackWorkflow(const std::vector<int>& trackCounts, float zSpacing,
                           const std::vector<std::string>& settings = {});

}  // namespace quadrille::testing
