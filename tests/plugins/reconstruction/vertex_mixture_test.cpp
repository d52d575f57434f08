// The vertex method `mixture` on constructed tracks. Lengths are in µm, and the default σ is 50.
#include <algorithm>
#include <catch2/catch.hpp>
#include <cmath>
#include <limits>
#include <random>

#include "vertex_jobs.h"

namespace quadrille::testing {
namespace {

VertexResult runMixture(const std::vector<InputTrack>& tracks, std::vector<std::string> settings = {}) {
  settings.emplace_back("method=mixture");
  return runVertexFinder(tracks, settings);
}

/// Appends `count` tracks from a collision at `z`, with normal residuals and errors from 40 to 400.
void appendCollision(std::vector<InputTrack>& tracks, std::mt19937& generator, double z, int count) {
  for (int i = 0; i < count; ++i) {
    const double sigma = 40 * std::pow(10, std::uniform_real_distribution()(generator));
    tracks.push_back({.z = std::normal_distribution(z, sigma)(generator), .sigma = sigma});
  }
}

TEST_CASE("A mixture vertex of tracks with identical z has the weighted-mean error", "[vertices]") {
  const VertexResult result = runMixture({{500}, {500}, {500}, {500}});
  CHECK(result.assignments == Assignments(4, 0));
  REQUIRE(result.vertices.size() == 1);
  CHECK(result.vertices[0].z == Approx(500));
  CHECK(result.vertices[0].zError == Approx(25).epsilon(0.02));
  CHECK(result.vertices[0].zError >= 25);
  CHECK(result.vertices[0].chi2 == 0);
  CHECK(result.vertices[0].ndof == 3);
  CHECK(result.vertices[0].sumPt2 == 4);
}

TEST_CASE("A small chi2 does not reduce the error of a mixture vertex", "[vertices]") {
  const VertexResult result = runMixture({{0, 54}, {10, 749}}, {"min_core_density=1"});
  REQUIRE(result.vertices.size() == 1);
  CHECK(result.vertices[0].zError >= 54 * 749 / std::hypot(54, 749));
  CHECK(result.vertices[0].zError < 56);
}

TEST_CASE("A mixture vertex has more selected tracks than min_core_density", "[vertices]") {
  const std::vector<InputTrack> tracks{
      {0}, {10}, {20}, {20'000}, {20'010}, {.z = 40'000, .sigma = 10, .pt = 1000}, {.z = 40'000, .isTriplet = true}};
  CHECK(runMixture(tracks).assignments == Assignments{0, 0, 0, -1, -1, -1, -1});
  CHECK(runMixture(tracks, {"min_core_density=1"}).assignments == Assignments{0, 0, 0, 1, 1, -1, -1});
  CHECK(runMixture({}).vertices.empty());
  CHECK(runMixture({{.z = 0, .isTriplet = true}}).assignments == Assignments{-1});
}

TEST_CASE("A mixture vertex needs a track within max_seed_error", "[vertices]") {
  const std::vector<InputTrack> tracks{{0, 150}, {10, 150}, {20, 150}};
  CHECK(runMixture(tracks).assignments == Assignments(3, -1));
  CHECK(runMixture(tracks, {"max_seed_error=0.02"}).assignments == Assignments(3, 0));
}

TEST_CASE("One track of high pT does not decide the order of mixture vertices", "[vertices]") {
  const std::vector<InputTrack> tracks{
      {0}, {.z = 0, .pt = 1e6F}, {.z = 0, .pt = 2}, {.z = 9000, .pt = 3}, {.z = 9000, .pt = 4}, {.z = 9000, .pt = 5}};
  const VertexResult result = runMixture(tracks);
  CHECK(result.assignments == Assignments{1, 1, 1, 0, 0, 0});
  REQUIRE(result.vertices.size() == 2);
  CHECK(result.vertices[0].sumPt2 == 9 + 16 + 25);
  CHECK(result.vertices[1].sumPt2 == 1 + 4 + 16);  // the highest pT counts as 2 × 2
  CHECK(runMixture(tracks, {"mixture_max_pt_ratio=10"}).assignments == Assignments{0, 0, 0, 1, 1, 1});
}

TEST_CASE("A track that is not selected gets a mixture vertex and does not change it", "[vertices]") {
  std::vector<InputTrack> tracks{{-30}, {0}, {40}};
  const OutputVertex expected = runMixture(tracks).vertices.at(0);
  tracks.insert(
      tracks.begin(),
      {{.z = 100, .pt = 9, .isTriplet = true}, {.z = 3000, .sigma = 2000, .pt = 0.3F}, {.z = 1000, .isTriplet = true}});
  const VertexResult result = runMixture(tracks);
  CHECK(result.assignments == Assignments{0, 0, -1, 0, 0, 0});
  CHECK(result.vertices == std::vector{expected});
}

TEST_CASE("An outlier has little weight in a mixture vertex, and max_track_chi2 removes it", "[vertices]") {
  const std::vector<InputTrack> tracks{{0}, {0}, {0}, {0}, {300}};
  const VertexResult result = runMixture(tracks);
  CHECK(result.assignments == Assignments(5, 0));
  CHECK(std::abs(result.vertices.at(0).z) < 8);  // the weighted mean is 60
  CHECK(runMixture(tracks, {"max_track_chi2=[25,5000]"}).assignments == Assignments{0, 0, 0, 0, -1});
}

TEST_CASE("The mixture method separates close vertices, and assigns no ambiguous track", "[vertices]") {
  std::vector<InputTrack> tracks;
  for (const double z : {0, 300}) {
    for (const double residual : {-60, -30, 0, 0, 30, 60}) tracks.push_back({z + residual});
  }
  tracks.push_back({150, 1000});
  const VertexResult result = runMixture(tracks, {"mixture_min_probability=0.6"});
  CHECK(result.assignments == Assignments{0, 0, 0, 0, 0, 0, 1, 1, 1, 1, 1, 1, -1});
  REQUIRE(result.vertices.size() == 2);
  CHECK(result.vertices[0].z == Approx(0).margin(3));
  CHECK(result.vertices[1].z == Approx(300).margin(3));
  CHECK(runMixture(tracks, {"split_min_separation=1000"}).vertices.size() == 1);
}

TEST_CASE("A collision with 5000 tracks and wide tails is the first mixture vertex", "[vertices]") {
  std::mt19937 generator(1);
  std::vector<InputTrack> tracks;
  appendCollision(tracks, generator, 0, 5000);
  for (int i = 0; i < 250; ++i) tracks[i].z *= 10;
  for (int i = 0; i < 100; ++i)
    tracks.push_back({.z = std::normal_distribution(0.0, 50'000.0)(generator), .pt = i == 0 ? 500.0F : 1});
  const VertexResult result = runMixture(tracks);
  REQUIRE(!result.vertices.empty());
  CAPTURE(result.vertices.size());
  CHECK(result.vertices.size() <= 3);
  CHECK(std::abs(result.vertices[0].z) < 3 * result.vertices[0].zError);
  CHECK(std::ranges::count(result.assignments, 0) > 4800);
}

TEST_CASE("Mixture vertices have unit pulls", "[vertices]") {
  constexpr int kCollisionCount = 600;
  constexpr double kSpacing = 6000;
  std::mt19937 generator(2);
  std::vector<InputTrack> tracks;
  for (int collision = 0; collision < kCollisionCount; ++collision)
    appendCollision(tracks, generator, (collision - kCollisionCount / 2.0) * kSpacing, 8 + collision % 20);
  const VertexResult result = runMixture(tracks, {"max_seed_error=0.03"});
  CHECK(result.vertices.size() >= kCollisionCount);
  CHECK(result.vertices.size() <= kCollisionCount + 6);
  double pullSquareSum = 0;
  for (const OutputVertex& vertex : result.vertices)
    pullSquareSum += std::pow(std::remainder(vertex.z, kSpacing) / vertex.zError, 2);
  CHECK(std::sqrt(pullSquareSum / double(result.vertices.size())) == Approx(1).margin(0.1));
}

TEST_CASE("Mixture vertices do not depend on the order of tracks with distinct z", "[vertices]") {
  std::mt19937 generator(3);
  std::vector<InputTrack> tracks;
  for (const double z : {-3000, 0, 400, 1000}) appendCollision(tracks, generator, z, 15);
  const VertexResult expected = runMixture(tracks);
  std::ranges::reverse(tracks);
  VertexResult actual = runMixture(tracks);
  std::ranges::reverse(actual.assignments);
  CHECK(actual.assignments == expected.assignments);
  CHECK(actual.vertices == expected.vertices);
}

TEST_CASE("Displaced tracks join the mixture vertex of their collision", "[vertices]") {
  std::vector<InputTrack> tracks(10, InputTrack{0});
  tracks.insert(tracks.end(), 4, InputTrack{.z = 600, .tip = 500});
  const VertexResult result = runMixture(tracks);
  CHECK(result.assignments == Assignments(14, 0));
  CHECK(std::abs(result.vertices.at(0).z) < 3);
  CHECK(runMixture(tracks, {"mixture_max_tip_chi2=100"}).vertices.size() == 2);
}

TEST_CASE("Tracks with an invalid z or error leave the mixture vertices finite", "[vertices]") {
  constexpr double kNan = std::numeric_limits<double>::quiet_NaN(), kInfinity = std::numeric_limits<double>::infinity();
  std::vector<InputTrack> tracks{{0}, {0}, {0}};
  for (const double value : {kNan, -kNan, kInfinity, -kInfinity, 0.0})
    tracks.insert(tracks.end(), {{.z = value}, {.z = 5000, .sigma = value}});
  const VertexResult result = runMixture(tracks);
  REQUIRE(result.vertices.size() == 1);
  CHECK(result.vertices[0].z == Approx(0).margin(0.01));
  CHECK(result.vertices[0].zError == Approx(25).epsilon(0.05));
  CHECK(std::isfinite(result.vertices[0].chi2));
}

}  // namespace
}  // namespace quadrille::testing
