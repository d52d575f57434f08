#include "checked_workflow.h"

#include <algorithm>
#include <cmath>

#include "quadrille/module.h"
#include "quadrille/module/plugin_loader.h"
#include "quadrille/pixel/detector.h"
#include "quadrille/pixel/products.h"

namespace quadrille::testing {
namespace {

using namespace pixel;

bool areFinite(std::initializer_list<float> values) {
  return std::ranges::all_of(values, [](float value) { return std::isfinite(value); });
}

void checkTrack(const Rows<const Tracks>& tracks, int row, const Rows<const Hits>& hits) {
  const TrackHits& trackHits = tracks->hits[row];
  for (int i = 0; i < countHits(trackHits); ++i) {
    requireInvariant(trackHits[i] >= 0 && trackHits[i] < hits.size(), "a track's hit indices are in bounds");
    requireInvariant(
        i == 0 || getModuleLayer(hits->module[trackHits[i - 1]]) < getModuleLayer(hits->module[trackHits[i]]),
        "a track's hits are in ascending layer order");
  }
  requireInvariant(row == 0 || tracks->hits[row - 1] != trackHits, "tracks are unique");
  requireInvariant(areFinite({tracks->phi[row], tracks->tip[row], tracks->qOverPt[row], tracks->cotTheta[row],
                              tracks->zip[row], tracks->pt[row], tracks->eta[row], tracks->chi2[row]}),
                   "a track's parameters are finite");
  for (const float entry : tracks->covariance[row])
    requireInvariant(std::isfinite(entry), "a track's covariance is finite");
  requireInvariant(tracks->covariance[row][kZipVariance] > 0, "a track's variance of zip is positive");
}

class ResultChecker : public Analyser {
  void analyse(const Event& event) const override {
    const auto hits = event[hits_];
    const auto tracks = event[tracks_];
    const auto trackVertices = event[trackVertices_];
    const auto vertices = event[vertices_];
    requireInvariant(std::is_sorted(hits->module.data, hits->module.data + hits.size()), "hits are sorted by module");
    requireInvariant(trackVertices.size() == tracks.size(), "track_vertices has one row per track");
    std::vector<bool> hasTracks(vertices.size());
    for (int row = 0; row < tracks.size(); ++row) {
      checkTrack(tracks, row, hits);
      requireInvariant(trackVertices->vertex[row] >= -1 && trackVertices->vertex[row] < vertices.size(),
                       "a track's vertex index is in bounds");
      if (trackVertices->vertex[row] >= 0) hasTracks[trackVertices->vertex[row]] = true;
    }
    for (int row = 0; row < vertices.size(); ++row) {
      requireInvariant(hasTracks[row], "a vertex has tracks");
      requireInvariant(areFinite({vertices->z[row], vertices->zError[row], vertices->chi2[row]}), "a vertex is finite");
      requireInvariant(row == 0 || vertices->sumPt2[row - 1] >= vertices->sumPt2[row],
                       "vertices are sorted by descending sum_pt2");
    }
  }

  Input<Hits> hits_{this};
  Input<Tracks> tracks_{this};
  Input<TrackVertices> trackVertices_{this};
  Input<Vertices> vertices_{this};
};

}  // namespace

void requireInvariant(bool condition, const char* invariant) {
  if (!condition) throw std::logic_error(kInvariantViolationPrefix + std::string(invariant));
}

Workflow makeCheckedWorkflow(const std::vector<std::string>& settings) {
  Workflow workflow({getInstallationRoot() + "/share/quadrille"});
  workflow.load("triplets");
  workflow.set("conditions.type=simulation/Detector");
  workflow.set("workflow.digest=['...', 'digis', 'clusters', 'candidates']");
  workflow.add("checker", [] { return std::make_unique<ResultChecker>(); });
  for (const std::string& setting : settings) workflow.set(setting);
  return workflow;
}

}  // namespace quadrille::testing
