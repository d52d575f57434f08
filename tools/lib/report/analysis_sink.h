// The module that connects a workflow to an `Analysis`.
#pragma once

#include <memory>
#include <optional>

#include "analysis.h"
#include "quadrille/module.h"

namespace quadrille::report {

/// The optional tables that exist for a collection of tracks.
struct TrackCollection {
  bool hasHitLists = false;  ///< `track_hits`
  bool hasScores = false;    ///< `track_scores`
  bool hasVertices = false;  ///< `track_vertices`, `vertices` and `vertex_truth`
};

/// Returns a sink that constructs `analysis` from its settings, and adds each successful event to it. `analysis` must
/// outlive the sink. The sink reads `tracks`, `track_truth`, the truth tables, and the tables of `collection`.
std::unique_ptr<Module> makeAnalysisSink(std::optional<Analysis>& analysis, const TrackCollection& collection);

}  // namespace quadrille::report
