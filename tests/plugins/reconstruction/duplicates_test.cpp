// Duplicate removal on constructed candidates, whose tip and shared hits are chosen. Each expected result follows from
// the rules in docs/reconstruction.md. Lengths are in cm.
#include <algorithm>
#include <catch2/catch.hpp>
#include <functional>
#include <map>

#include "quadrille/module_test.h"
#include "quadrille/pixel/conditions.h"
#include "quadrille/pixel/products.h"

namespace quadrille::testing {
namespace {

using namespace pixel;

using TrackIndices = std::vector<int>;

/// One event in a detector of planes at fixed x, with one module for each plane. A track is a parabola y(x) at z = 0,
/// which approximates a circle with |tip| = |y(0)|.
class TrackEvent {
 public:
  /// Adds a track with a pT of 2.9 GeV and hits on `planes`, and returns its index.
  int addTrack(double tip, const std::vector<int>& planes) {
    return addCandidate([=](double x) { return tip + 0.002 * x * x; }, planes, {});
  }

  /// Adds a track with hits on `planes`, of which those on `sharedPlanes` are the hits of the track `parent`. Requires
  /// at most two `sharedPlanes`, unless `tip` is that of `parent`.
  int addOverlappingTrack(double tip, const std::vector<int>& planes, int parent,
                          const std::vector<int>& sharedPlanes) {
    std::map<int, int> sharedHits;
    for (const int plane : sharedPlanes) sharedHits[plane] = tracks_[parent].hitsByPlane.at(plane);
    const auto getY = [=, getParentY = tracks_[parent].getY](double x) {
      double difference = tip - getParentY(0);
      for (const int plane : sharedPlanes) difference *= 1 - x / kPlaneX[plane];
      return getParentY(x) + difference;
    };
    return addCandidate(getY, planes, sharedHits);
  }

  void flagAsDuplicate(int track) { tracks_[track].isDuplicate = true; }

  /// Sets the local position of the hit of `track` on `plane`. It affects only the tie-break.
  void setLocalPosition(int track, int plane, float localX, float localY) {
    Hit& hit = hits_[tracks_[track].hitsByPlane.at(plane)];
    hit.localX = localX;
    hit.localY = localY;
  }

  /// Runs the track finder, and returns the indices of the accepted tracks.
  TrackIndices findAccepted(const std::vector<std::string>& settings = {}) const {
    ModuleTest test("tracks/TrackFinder", settings);
    const Rows<Geometry> geometry = test.giveCondition<Geometry>(kModuleCount);
    geometry->properties->field = 3.8;
    for (int plane = 0; plane < std::ssize(kPlaneX); ++plane) {
      geometry->modules[plane].u = {0, 1, 0};
      geometry->modules[plane].v = {0, 0, 1};
    }
    const Rows<Hits> hits = test.give<Hits>({int(hits_.size())})[0];
    for (int row = 0; row < hits.size(); ++row) {
      hits->module[row] = hits_[row].plane;
      hits->x[row] = float(kPlaneX[hits_[row].plane]);
      hits->y[row] = hits_[row].y;
      hits->localX[row] = hits_[row].localX;
      hits->localY[row] = hits_[row].localY;
      hits->varX[row] = hits->varY[row] = 1e-6F;
    }
    const Rows<Candidates> candidates = test.give<Candidates>({int(tracks_.size())})[0];
    for (int row = 0; row < candidates.size(); ++row) {
      candidates->hits[row] = tracks_[row].hits;
      candidates->duplicate[row] = std::uint8_t(tracks_[row].isDuplicate);
    }
    test.run();

    TrackIndices accepted;
    const auto output = test.output<Tracks>()[0];
    for (int row = 0; row < output.size(); ++row) {
      const auto track = std::ranges::find(tracks_, output->hits[row], &Track::hits);
      REQUIRE(track != tracks_.end());
      CHECK(std::abs(output->tip[row]) == Approx(std::abs(track->getY(0))).margin(0.002));
      accepted.push_back(int(track - tracks_.begin()));
    }
    return accepted;
  }

  TrackIndices findAcceptedAfterRound1() const { return findAccepted({"reject_shared_hits=false"}); }

 private:
  static constexpr std::array kPlaneX{3.0, 7.0, 11.0, 16.0, 20.0};

  struct Hit {
    int plane;
    float y, localX = 0, localY = 0;
  };

  struct Track {
    std::function<double(double)> getY;
    std::map<int, int> hitsByPlane;
    TrackHits hits{-1, -1, -1, -1, -1, -1};
    bool isDuplicate = false;
  };

  int addCandidate(std::function<double(double)> getY, const std::vector<int>& planes, std::map<int, int> sharedHits) {
    Track track{.getY = std::move(getY), .hitsByPlane = std::move(sharedHits)};
    for (int i = 0; const int plane : planes) {
      const auto [entry, isNew] = track.hitsByPlane.emplace(plane, int(hits_.size()));
      if (isNew) hits_.push_back({.plane = plane, .y = float(track.getY(kPlaneX[plane]))});
      track.hits[i++] = entry->second;
    }
    tracks_.push_back(std::move(track));
    return int(tracks_.size()) - 1;
  }

  std::vector<Hit> hits_;
  std::vector<Track> tracks_;
};

TEST_CASE_METHOD(TrackEvent, "Of two tracks that share a doublet, the one with the smaller absolute tip is kept",
                 "[duplicates]") {
  const auto [firstTip, secondTip, expected] =
      GENERATE(table<double, double, int>({{0.01, -0.02, 0}, {0.02, -0.01, 1}, {-0.02, 0.01, 1}}));
  const int first = addTrack(firstTip, {0, 1, 2});
  addOverlappingTrack(secondTip, {0, 1, 2}, first, {1, 2});
  CHECK(findAcceptedAfterRound1() == TrackIndices{expected});
}

TEST_CASE_METHOD(TrackEvent, "A shared doublet is decided by tip and not by hit count", "[duplicates]") {
  const int quadruplet = addTrack(0.02, {0, 1, 2, 3});
  const int triplet = addOverlappingTrack(0.01, {1, 2, 4}, quadruplet, {1, 2});
  CHECK(findAccepted() == TrackIndices{triplet});
}

TEST_CASE_METHOD(TrackEvent, "A track that round 1 removes still removes a worse track in round 1", "[duplicates]") {
  const int best = addTrack(0.01, {0, 1, 2, 3});
  const int middle = addOverlappingTrack(0.02, {0, 1, 2, 3}, best, {0, 1});
  const int worst = addOverlappingTrack(0.03, {0, 1, 2, 3}, middle, {2, 3});
  CHECK(findAcceptedAfterRound1() == TrackIndices{best});
  flagAsDuplicate(middle);  // so it is not fitted
  CHECK(findAcceptedAfterRound1() == TrackIndices{best, worst});
}

TEST_CASE_METHOD(TrackEvent, "A candidate that fails the cuts removes no track", "[duplicates]") {
  const int quadruplet = addTrack(0.02, {0, 1, 2, 3});
  addOverlappingTrack(0.01, {0, 1, 2}, quadruplet, {0, 1});
  CHECK(findAccepted({"min_pt=[100, 0.3]"}) == TrackIndices{quadruplet});
}

TEST_CASE_METHOD(TrackEvent, "Two quadruplets that share hits but no doublet are both kept", "[duplicates]") {
  const int first = addTrack(0.01, {0, 1, 2, 3});
  const int second = addOverlappingTrack(0.02, {0, 1, 2, 3}, first, {0, 2});
  CHECK(findAccepted() == TrackIndices{first, second});
}

TEST_CASE_METHOD(TrackEvent, "Round 2 removes a track that shares a hit with a longer track of any tip",
                 "[duplicates]") {
  const auto shortPlanes = GENERATE(std::vector{0, 1, 2}, std::vector{0, 1, 2, 3});
  const int longer = addTrack(0.02, {0, 1, 2, 3, 4});
  const int shorter = addOverlappingTrack(0.01, shortPlanes, longer, {1});
  CHECK(findAcceptedAfterRound1() == TrackIndices{longer, shorter});
  CHECK(findAccepted() == TrackIndices{longer});
}

TEST_CASE_METHOD(TrackEvent, "Round 2 removes a triplet that shares a hit with a better triplet, even a removed one",
                 "[duplicates]") {
  const int middle = addTrack(0.02, {0, 1, 2});
  const int best = addOverlappingTrack(0.01, {0, 1, 2}, middle, {0});
  const int worst = addOverlappingTrack(0.03, {0, 1, 2}, middle, {2});
  CHECK(findAcceptedAfterRound1() == TrackIndices{middle, best, worst});
  CHECK(findAccepted() == TrackIndices{best});
}

TEST_CASE_METHOD(TrackEvent, "A track that round 1 removes takes no part in round 2", "[duplicates]") {
  const int best = addTrack(0.01, {0, 1, 2, 3});
  const int removed = addOverlappingTrack(0.02, {0, 1, 2, 3}, best, {0, 1});
  const int triplet = addOverlappingTrack(0.03, {1, 2, 3}, removed, {3});
  CHECK(findAccepted() == TrackIndices{best, triplet});
}

TEST_CASE_METHOD(TrackEvent, "Tracks with the same fitted hits are ranked by the local position of the next hit",
                 "[duplicates]") {
  const int first = addTrack(0.01, {0, 1, 2, 3, 4});
  const int second = addOverlappingTrack(0.01, {0, 1, 2, 3, 4}, first, {0, 1, 2, 3});
  setLocalPosition(first, 4, 0.2F, 0.2F);
  const auto [localX, localY, isSecondGreater] = GENERATE(
      table<float, float, bool>({{0.3F, 0.1F, true}, {0.1F, 0.3F, false}, {0.2F, 0.3F, true}, {0.2F, 0.1F, false}}));
  setLocalPosition(second, 4, localX, localY);
  CHECK(findAccepted() == TrackIndices{isSecondGreater ? second : first});
}

}  // namespace
}  // namespace quadrille::testing
