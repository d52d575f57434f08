// Degenerate hits and tracks, as direct input to the stage that reads them.
#include "job_result.h"
#include "support/faults/stub_hits.h"

namespace quadrille::testing {
namespace {

using namespace pixel;

/// Returns the result for `bundle`, processed between two events with one track each.
EventResult reconstructBetweenValidEvents(const HitBundle& bundle, const std::vector<std::string>& settings = {}) {
  const auto events = reconstructOnAllBackends(makeHitWorkflow({HitBundle{}, bundle, HitBundle{}}, settings)).events;
  CHECK(events.at(0).trackCount == 1);
  CHECK(events.at(2) == events.at(0));
  return events[1];
}

TEST_CASE("Hits on a straight line give at most one track, which is finite") {
  const std::string fit = GENERATE("broken_line", "riemann");
  const float phi = GENERATE(0.F, 0.7F, float(M_PI));
  const EventResult line = reconstructBetweenValidEvents({.phi = phi, .cotTheta = GENERATE(0.F, 0.5F), .curvature = 0},
                                                         {"tracks.fit=" + fit});
  CHECK(line.status == 0);
  CHECK(line.trackCount <= 1);
}

TEST_CASE("Coincident hits in each layer give at least one track and no duplicate") {
  const EventResult result = reconstructBetweenValidEvents({.copyCount = 3, .spacing = GENERATE(0.F, 1e-4F)});
  CHECK(result.status == 0);
  CHECK(result.trackCount >= 1);
}

TEST_CASE("Hit variances that differ by many orders of magnitude give no negative track variance") {
  constexpr std::array kVariances{1e-12F, 4e-6F, 1.F, 1e3F, 1e6F};
  std::vector<HitBundle> bundles(625);
  for (int event = 0; event < std::ssize(bundles); ++event) {
    for (int layer = 0, digits = event; layer < 4; ++layer, digits /= 5)
      bundles[event].variances.at(layer) = kVariances.at(digits % 5);
  }
  // The module `checker` checks each track.
  const std::string fit = GENERATE("tracks.fit=broken_line", "tracks.fit=riemann");
  CHECK(reconstructOnAllBackends(makeHitWorkflow(bundles, {fit})).getRowCount("tracks") > 100);
}

TEST_CASE("Thousands of tracks at one z give one vertex") {
  constexpr int kTrackCount = 5000;
  const std::string method = GENERATE("density", "dbscan", "iterative", "mixture");
  const float zSpacing = GENERATE(0.F, 1e-3F);
  Workflow workflow = makeTrackWorkflow({kTrackCount}, zSpacing, {"vertices.method=" + method});
  addCallbackSink<Vertices>(
      workflow,
      [&](const Event&, const auto& vertices) {
        CHECK(vertices.size() == 1);
        if (vertices.size() == 0) return;
        CHECK(vertices->z[0] == Approx(1.5).margin(1e-5));
        CHECK(vertices->ndof[0] == kTrackCount - 1);
        CHECK(vertices->sumPt2[0] == Approx(4 * kTrackCount));
      },
      "vertex_checker");
  CHECK(reconstructOnAllBackends(workflow).events.size() == 1);
}

}  // namespace
}  // namespace quadrille::testing
