// The limits on an event's hits and their combinations. tools/check-refusals measures the time to reach them.
#include "job_result.h"
#include "support/faults/stub_hits.h"

namespace quadrille::testing {
namespace {

TEST_CASE("Each limit fails exactly the events that exceed it, on every backend and batch size") {
  const auto [key, status] = GENERATE(table<std::string, std::uint32_t>({{"max_near_pairs", 1},
                                                                         {"max_doublets", 2},
                                                                         {"max_triplets", 3},
                                                                         {"max_pairs_at_hit", 3},
                                                                         {"max_doublets_at_hit", 4},
                                                                         {"max_chains", 5},
                                                                         {"max_chains_from_hit", 5},
                                                                         {"max_hits", 6}}));
  std::vector<HitBundle> bundles;
  for (const int copyCount : {1, 8, 2, 5, 1, 3}) bundles.push_back({.copyCount = copyCount, .spacing = 1e-3F});
  // Disables the fishbone cut, which would remove most of the copies.
  const std::vector<std::string> baseSettings{"candidates.fishbone_cos2=1"};
  const std::vector<EventResult> unlimited = reconstructOnAllBackends(makeHitWorkflow(bundles, baseSettings)).events;

  bool hasMixedResults = false;
  for (const int limit : {4, 25, 200}) {
    INFO(key << " = " << limit);
    std::vector<std::string> settings = baseSettings;
    settings.push_back("candidates." + key + "=" + std::to_string(limit));
    const JobResult limited = reconstructOnAllBackends(makeHitWorkflow(bundles, settings));
    for (const auto& failure : limited.summary.firstFailures)
      CHECK(failure.limit == "candidates." + key + " = " + std::to_string(limit));
    const std::vector<EventResult>& actual = limited.events;
    for (std::size_t event = 0; event < actual.size(); ++event) {
      CHECK(unlimited[event].trackCount > 0);
      if (actual[event].status == 0) {
        CHECK(actual[event] == unlimited[event]);
      } else {
        CHECK(actual[event].status == status);
        CHECK(actual[event].trackCount + actual[event].vertexCount == 0);
      }
    }
    hasMixedResults = hasMixedResults || (actual[0].status == 0 && actual[1].status != 0);
  }
  CHECK(hasMixedResults);
}

TEST_CASE("The default limits fail an event with many coincident hits, and no other event") {
  const HitBundle coincidentHits{.copyCount = GENERATE(600, 20000), .spacing = GENERATE(0.F, 1e-5F)};
  const std::vector<EventResult> events = reconstructOnAllBackends(makeHitWorkflow({{}, coincidentHits, {}})).events;
  CHECK(events.at(1).status != 0);
  CHECK(events.at(1).trackCount + events.at(1).vertexCount == 0);
  CHECK(events.at(0).trackCount == 1);
  CHECK(events.at(2) == events.at(0));
}

TEST_CASE("The default limits fail an event with many doublet pairs at few hits, even if no pair is straight") {
  const HitBundle manyDoubletPairs{.copyCountByLayer = {5000, 2, 2, 5000}, .zOffset = 2};
  const std::vector<EventResult> events = reconstructOnAllBackends(makeHitWorkflow({{}, manyDoubletPairs, {}})).events;
  CHECK(events.at(1).status == 3);
  CHECK(events.at(0).trackCount == 1);
  CHECK(events.at(2) == events.at(0));
}

TEST_CASE("An event above max_tracks has no vertices, and other events are unaffected") {
  const std::string kernels = GENERATE("vertices.kernels=1", "vertices.kernels=5");
  const auto events =
      reconstructOnAllBackends(makeTrackWorkflow({40, 41, 40}, 0, {"vertices.max_tracks=40", kernels})).events;
  CHECK(events.at(0).status == 0);
  CHECK(events.at(0).vertexCount == 1);
  CHECK(events.at(1).status == 7);
  CHECK(events.at(1).vertexCount == 0);
  CHECK(events.at(2) == events.at(0));
}

TEST_CASE("An event with pile-up 300 is within the default limits", "[uninstrumented]") {
  const EventResult actual = reconstructOnAllBackends({simulateEvent(0, 300)}).events.at(0);
  CHECK(actual.status == 0);
  CHECK(actual.trackCount > 2000);
}

}  // namespace
}  // namespace quadrille::testing
