#include <catch2/catch.hpp>
#include <vector>

#include "quadrille/module_test.h"
#include "quadrille/pixel/truth.h"
#include "support/detectors.h"
#include "support/jobs.h"

namespace quadrille::pixel {
namespace {

constexpr int kFake = -1;

/// One event in which each of two particles has a true hit and a one-pixel hit on each of the modules 0 to 5. The
/// particles are 1 mm apart in x. A second event is empty.
class SyntheticEvent {
 public:
  /// Each of `tracks` lists, for the modules from 0 on, the particle whose hit it contains.
  explicit SyntheticEvent(const std::vector<std::vector<int>>& tracks, const std::vector<std::string>& settings = {})
      : test_("matching/TrackMatcher", settings) {
    testing::giveDetector(hitTest_, testing::makeBlankPhase1Detector());
    test_.give<Hits>({kHitCount, 0});
    const auto hits = hitTest_.give<Hits>({kHitCount, 0})[0];
    for (int row = 0; row < kHitCount; ++row) {
      trueHits->particle[row] = row / kMaxTrackHits;
      hits->module[row] = trueHits->module[row] = std::uint16_t(row % kMaxTrackHits);
      hits->localX[row] = trueHits->localX[row] = 0.1F * float(trueHits->particle[row]);
      hits->sizeX[row] = 8;
      hits->sizeY[row] = -8;  // at the edge of the module
    }
    const auto trackRows = test_.give<Tracks>({int(tracks.size()), 0})[0];
    for (int track = 0; track < std::ssize(tracks); ++track) {
      trackRows->hits[track].fill(-1);
      for (int module = 0; module < std::ssize(tracks[track]); ++module) {
        trackRows->hits[track][module] = tracks[track][module] * kMaxTrackHits + module;
      }
    }
  }

  std::vector<int> matchTracks() {
    hitTest_.run();
    const auto owners = hitTest_.output<HitParticles>()[0];
    const auto input = test_.give<HitParticles>({owners.size(), 0})[0];
    for (int row = 0; row < owners.size(); ++row)
      std::tie(input->hit[row], input->particle[row]) = std::tie(owners->hit[row], owners->particle[row]);
    test_.run();
    const auto matches = test_.output<TrackTruth>();
    CHECK(matches[1].size() == 0);
    return testing::copyValues(matches[0], matches[0]->particle);
  }

 private:
  static constexpr int kHitCount = 2 * kMaxTrackHits;
  ModuleTest hitTest_{"matching/HitMatcher"}, test_;

 public:
  const Rows<TrueHits> trueHits = hitTest_.give<TrueHits>({kHitCount, 0})[0];
};

TEST_CASE("A track matches the particle that owns more than 75 per cent of its hits") {
  SyntheticEvent event({{1, 1, 1}, {0, 0, 1}, {0, 0, 0, 1}, {0, 1, 0, 0, 0}, {1, 1, 1, 1, 0, 0}, {1, 1, 0, 1, 1, 1}});
  CHECK(event.matchTracks() == std::vector{1, kFake, kFake, 0, kFake, 1});
}

TEST_CASE("By double majority, a track needs more than half of its own and of the particle's hits, and comes first") {
  SyntheticEvent event({{0, 0, 0}, {0, 0, 0, 1, 1, 1}, {1, 1, 1, 1, 0, 0}, {1, 1, 1, 1}, {0, 0, 0, 0}},
                       {"rule=double_majority"});
  CHECK(event.matchTracks() == std::vector{kFake, kFake, 1, kFake, 0});
}

TEST_CASE("A hit belongs to a particle whose path comes within half a pixel of the cluster") {
  // The cluster's half-size of 0.0075 cm in y and half a pixel give a limit of 0.015 cm.
  const auto [centre, path, expected] = GENERATE(
      table<float, float, int>({{0.014F, 0, 0}, {0.016F, 0, kFake}, {0.05F, 0.06F, kFake}, {0.05F, -0.08F, 0}}));
  SyntheticEvent event({{0, 0, 0}});
  event.trueHits->localY[2] = centre;
  event.trueHits->pathY[2] = path;
  CHECK(event.matchTracks() == std::vector{expected});
}

TEST_CASE("A particle that crosses one hit twice owns it once") {
  SyntheticEvent event({{0, 0, 0}});
  event.trueHits->module[2] = 0;
  CHECK(event.matchTracks() == std::vector{kFake});
}

TEST_CASE("Of two particles that own all hits of a track, the lower index matches") {
  SyntheticEvent event({{0, 0, 0}});
  for (int row = 0; row < event.trueHits.size(); ++row) event.trueHits->localX[row] = 0;
  CHECK(event.matchTracks() == std::vector{0});
}

TEST_CASE("A hit index that is out of range is an error") {
  SyntheticEvent event({{0, 0, 2}});
  CHECK_THROWS_WITH(event.matchTracks(), Catch::Contains("track 0 has the hit index 14, expected one in [0, 12)"));
}

}  // namespace
}  // namespace quadrille::pixel
