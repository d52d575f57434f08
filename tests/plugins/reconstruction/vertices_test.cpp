// The vertex finder on constructed tracks. Each expected result follows from the rules in docs/reconstruction.md.
//
// Lengths are in µm. Tracks are near up to Δz = 700. With the default σ = 50, they are compatible up to
// Δz = 3 √2 × 50 = 212. A core track needs σ ≤ 100 and two neighbours.
#include <catch2/catch.hpp>
#include <cmath>

#include "vertex_jobs.h"

namespace quadrille::testing {
namespace {

/// Returns the clusters of `method`, with outlier removal and splitting disabled.
Assignments clusterBy(const std::string& method, const std::vector<InputTrack>& tracks) {
  return runVertexFinder(tracks, {"method=" + method, "max_track_chi2=1e9", "split_min_ndof=1000"}).assignments;
}

void checkAllMethods(const std::vector<InputTrack>& tracks, const Assignments& expected) {
  for (const char* method : {"density", "dbscan", "iterative"}) {
    INFO(method);
    CHECK(clusterBy(method, tracks) == expected);
  }
}

void checkVertex(const OutputVertex& actual, const OutputVertex& expected) {
  CHECK(actual.z == Approx(expected.z).margin(0.01));
  CHECK(actual.zError == Approx(expected.zError).epsilon(1e-4));
  CHECK(actual.chi2 == Approx(expected.chi2).margin(1e-3));
  CHECK(actual.ndof == expected.ndof);
  CHECK(actual.sumPt2 == Approx(expected.sumPt2));
}

TEST_CASE("A vertex needs a track with two neighbours, in any order of the tracks", "[vertices]") {
  checkAllMethods({{9000}, {-100}, {3000}, {9100}, {0}, {6000}, {9200}, {100}, {6100}, {9300}},
                  {0, 1, -1, 0, 1, -1, 0, 1, -1, 0});
  checkAllMethods({}, {});
}

TEST_CASE("Tracks with identical z form one vertex", "[vertices]") {
  checkAllMethods({{500}, {500}, {500}}, {0, 0, 0});
}

TEST_CASE("Vertices use only tracks with at least 4 hits and a pT of at least 0.5 GeV", "[vertices]") {
  checkAllMethods({{0}, {10}, {.z = 20, .pt = 0.5F}, {.z = 30, .pt = 0.49F}, {.z = 40, .isTriplet = true}},
                  {0, 0, 0, -1, -1});
}

TEST_CASE("Only dbscan counts near but incompatible tracks as neighbours", "[vertices]") {
  const std::vector<InputTrack> tracks{{0}, {215}, {430}};
  CHECK(clusterBy("density", tracks) == Assignments{-1, -1, -1});
  CHECK(clusterBy("iterative", tracks) == Assignments{-1, -1, -1});
  CHECK(clusterBy("dbscan", tracks) == Assignments{0, 0, 0});
  // At Δz = 210 they are compatible, and the middle track is a core track.
  checkAllMethods({{0}, {210}, {420}}, {0, 0, 0});
}

TEST_CASE("Only dbscan joins near but incompatible core tracks", "[vertices]") {
  const std::vector<InputTrack> tracks{{-40}, {-20}, {0}, {690}, {720}, {740}};
  CHECK(clusterBy("density", tracks) == Assignments{0, 0, 0, 1, 1, 1});
  CHECK(clusterBy("iterative", tracks) == Assignments{0, 0, 0, 1, 1, 1});
  CHECK(clusterBy("dbscan", tracks) == Assignments{0, 0, 0, 0, 0, 0});
  // At Δz = 710 they are not near.
  checkAllMethods({{-40}, {-20}, {0}, {710}, {720}, {740}}, {0, 0, 0, 1, 1, 1});
}

TEST_CASE("Only the density method separates two maxima that core tracks connect", "[vertices]") {
  // The densities are 2, 2, 3, 2, 2, 2, 3, 2, 2. The parent of 440 is 260, which has the same density and a lower z.
  // The parent of 630 is 800, which is closer than 440.
  const std::vector<InputTrack> tracks{{0}, {40}, {80}, {260}, {440}, {630}, {800}, {860}, {880}};
  CHECK(clusterBy("density", tracks) == Assignments{0, 0, 0, 0, 0, 1, 1, 1, 1});
  CHECK(clusterBy("iterative", tracks) == Assignments(9, 0));
  CHECK(clusterBy("dbscan", tracks) == Assignments(9, 0));
}

TEST_CASE("A track with a large z error counts as a neighbour but is no core track", "[vertices]") {
  checkAllMethods({{0, 101}, {10, 101}, {20, 101}}, {-1, -1, -1});
  checkAllMethods({{0, 101}, {10, 99}, {20, 101}}, {0, 0, 0});
}

TEST_CASE("A track that is no core track joins the closest compatible core track, the lower on a tie", "[vertices]") {
  // With σ = 300 it is compatible with both groups, and does not connect them.
  checkAllMethods({{-540}, {-520}, {-500}, {10, 300}, {500}, {520}, {540}}, {1, 1, 1, 0, 0, 0, 0});
  checkAllMethods({{-540}, {-520}, {-500}, {0, 300}, {500}, {520}, {540}}, {0, 0, 0, 0, 1, 1, 1});
  // It joins none if it is near but incompatible, or if it is within its error but not near.
  checkAllMethods({{-40}, {-20}, {0}, {690}}, {0, 0, 0, -1});
  checkAllMethods({{-40}, {-20}, {0}, {710, 300}}, {0, 0, 0, -1});
}

TEST_CASE("Vertices are weighted means with scaled errors, sorted by summed pT squared", "[vertices]") {
  const VertexResult result = runVertexFinder({{0}, {0}, {90, 100}, {4900}, {.z = 5000, .pt = 3}, {5100}}, {});
  CHECK(result.assignments == Assignments{1, 1, 1, 0, 0, 0});
  REQUIRE(result.vertices.size() == 2);
  // chi2 = 2² + 0 + 2², and the error is 50 / √3 × √(chi2 / ndof).
  checkVertex(result.vertices[0], {.z = 5000, .zError = 100 / std::sqrt(3), .chi2 = 8, .ndof = 2, .sumPt2 = 11});
  // The weights are 4 : 4 : 1. chi2 = 2 × 0.2² + 0.8², and the error is 100 / 3 × √(chi2 / ndof).
  checkVertex(result.vertices[1], {.z = 10, .zError = 20, .chi2 = 0.72, .ndof = 2, .sumPt2 = 3});
}

TEST_CASE("A track with a chi2 above 50 in the first fit is removed from its vertex", "[vertices]") {
  // The mean is z / 5, so the last track has chi2 = (0.8 z / 50)², which is 50 at z = 442.
  const std::vector<std::string> settings{"method=dbscan", "split_min_ndof=1000"};
  CHECK(runVertexFinder({{0}, {0}, {0}, {0}, {440}}, settings).assignments == Assignments(5, 0));
  const VertexResult result = runVertexFinder({{0}, {0}, {0}, {0}, {445}}, settings);
  CHECK(result.assignments == Assignments{0, 0, 0, 0, -1});
  REQUIRE(result.vertices.size() == 1);
  checkVertex(result.vertices[0], {.z = 0, .zError = 25, .chi2 = 0, .ndof = 3, .sumPt2 = 4});
}

TEST_CASE("A vertex with ndof of at least 4 and a chi2 per ndof of at least 9 is split", "[vertices]") {
  const auto splitGroups = [](int groupSize, double z) {
    std::vector<InputTrack> tracks(groupSize, InputTrack{-z});
    tracks.insert(tracks.end(), groupSize, InputTrack{z});
    return runVertexFinder(tracks, {"method=dbscan"}).assignments;
  };
  // Six tracks have chi2 = 6 (z / 50)², which is 9 × 5 at z = 136.9.
  CHECK(splitGroups(3, 138) == Assignments{0, 0, 0, 1, 1, 1});
  CHECK(splitGroups(3, 136) == Assignments(6, 0));
  CHECK(splitGroups(2, 300) == Assignments(4, 0));
}

}  // namespace
}  // namespace quadrille::testing
