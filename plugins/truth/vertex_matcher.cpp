// Matching of reconstructed vertices to collisions, by the rule in docs/validation.md.
#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <vector>

#include "quadrille/module.h"
#include "quadrille/pixel/truth.h"

namespace quadrille::pixel {

class VertexMatcher : public HostProducer {
 public:
  bool acceptsAmbiguousInputs() const override { return true; }

  void produceEvent(Event& event) const override {
    const auto vertices = event[vertices_];
    const auto collisions = event[collisions_];
    const std::vector<TrackCountByCollision> counts = countTracks(event);
    const auto matches = event.make(vertexTruth_, vertices.size());
    for (int vertex = 0; vertex < vertices.size(); ++vertex) {
      matches->collision[vertex] = kNone;
      if (counts[vertex].empty()) continue;
      const int collision =
          std::ranges::max_element(counts[vertex], {}, &TrackCountByCollision::value_type::second)->first;
      if (std::abs(vertices->z[vertex] - collisions->z[collision]) <= maxDistance_)
        matches->collision[vertex] = collision;
    }
  }

 private:
  using TrackCountByCollision = std::map<int, int>;
  static constexpr int kNone = -1;

  /// Returns `index`. Throws an `Error` that names `column` unless it is `kNone` or below `rowCount`.
  static int checkIndex(int index, int rowCount, const char* column) {
    if (index < kNone || index >= rowCount)
      throw Error(fmt::format("{} has the value {}, expected one in [-1, {})", column, index, rowCount));
    return index;
  }

  /// Returns the counts of the matched tracks of each vertex of `event`.
  std::vector<TrackCountByCollision> countTracks(const Event& event) const {
    const auto trackVertices = event[trackVertices_];
    const auto trackTruth = event[trackTruth_];
    const auto particles = event[particles_];
    if (trackTruth.size() != trackVertices.size()) {
      throw Error(fmt::format("track_truth has {} rows, expected the {} of track_vertices", trackTruth.size(),
                              trackVertices.size()));
    }
    std::vector<TrackCountByCollision> counts(event[vertices_].size());
    for (int track = 0; track < trackTruth.size(); ++track) {
      const int vertex = checkIndex(trackVertices->vertex[track], int(counts.size()), "track_vertices/vertex");
      const int particle = checkIndex(trackTruth->particle[track], particles.size(), "track_truth/particle");
      if (vertex == kNone || particle == kNone) continue;
      const int collision = checkIndex(particles->vertex[particle], event[collisions_].size(), "true_particles/vertex");
      if (collision != kNone) ++counts[vertex][collision];
    }
    return counts;
  }

  HeaderInput<Tracks> tracks_{this};  // lets the framework check that the next two tables are of the same tracks
  Input<TrackVertices> trackVertices_{this};
  Input<TrackTruth> trackTruth_{this};
  Input<Vertices> vertices_{this};
  Input<TrueParticles> particles_{this};
  Input<TrueVertices> collisions_{this};
  Output<VertexTruth> vertexTruth_{this};
  Parameter<float> maxDistance_{this, "max_distance", 0.1F,
                                "maximum distance in z between a vertex and its collision, in cm", atLeast(0)};
};

QUADRILLE_MODULE(VertexMatcher, "Matches each vertex to the collision that contributes the most tracks.");

}  // namespace quadrille::pixel
