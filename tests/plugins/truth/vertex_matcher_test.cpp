#include <catch2/catch.hpp>

#include "quadrille/module_test.h"
#include "quadrille/pixel/truth.h"
#include "support/jobs.h"

namespace quadrille::pixel {
namespace {

/// Returns the collisions of vertices at `vertexZ`. Each of `tracks` is a vertex and a particle. The collisions are at
/// z = 0, 0.05 and 3 cm, and each has the particle with its index. Particle 3 has no collision.
std::vector<int> matchVertices(const std::vector<float>& vertexZ, const std::vector<std::pair<int, int>>& tracks) {
  ModuleTest test("matching/VertexMatcher");
  std::ranges::copy(std::array{0.F, 0.05F, 3.F}, test.give<TrueVertices>({3})[0]->z.data);
  std::ranges::copy(std::array{0, 1, 2, -1}, test.give<TrueParticles>({4})[0]->vertex.data);
  std::ranges::copy(vertexZ, test.give<Vertices>({int(vertexZ.size())})[0]->z.data);
  const auto trackCount = int(tracks.size());
  test.give<Tracks>({trackCount});
  const auto vertices = test.give<TrackVertices>({trackCount})[0];
  const auto truth = test.give<TrackTruth>({trackCount})[0];
  for (int row = 0; row < trackCount; ++row) std::tie(vertices->vertex[row], truth->particle[row]) = tracks[row];
  test.run();
  const auto matches = test.output<VertexTruth>()[0];
  return testing::copyValues(matches, matches->collision);
}

TEST_CASE("A vertex matches the collision with the most tracks, if that is within 1 mm") {
  CHECK(matchVertices({0}, {{0, 0}, {0, 1}, {0, 1}, {-1, 0}, {-1, 0}}) == std::vector{1});
  CHECK(matchVertices({0.05F}, {{0, 1}, {0, 0}}) == std::vector{0});
  CHECK(matchVertices({3.09F, 3.11F}, {{0, 2}, {1, 2}}) == std::vector{2, -1});
  CHECK(matchVertices({0, 0}, {{0, -1}, {0, 3}}) == std::vector{-1, -1});
}

TEST_CASE("A vertex index that is out of range is an error") {
  CHECK_THROWS_WITH(matchVertices({0}, {{1, 0}}),
                    Catch::Contains("track_vertices/vertex has the value 1, expected one in [-1, 1)"));
}

}  // namespace
}  // namespace quadrille::pixel
