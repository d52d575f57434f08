#include <algorithm>
#include <map>

#include "analysis.h"

namespace quadrille::report {

namespace {

constexpr int kMinFindableParticles = 3;
constexpr float kMinFindablePt = 0.9F;  // GeV

Metric makeVertexMetric(const char* id, const char* title, const char* unit, Polarity polarity = Polarity::neutral) {
  return {.id = id, .section = "Vertices", .title = title, .unit = unit, .polarity = polarity};
}

std::vector<int> countFindableParticles(const EventRecord& event) {
  std::vector<int> counts(event.collisionZ.size());
  for (const auto& particle : event.particles) {
    if (particle.collision == EventRecord::kNone) continue;
    counts.at(particle.collision) +=
        int(particle.isPrimary && particle.pt > kMinFindablePt && particle.layerCount >= 4);
  }
  return counts;
}

/// The tracks of one vertex.
struct Composition {
  bool isMerged() const {
    constexpr int kMinTrackCount = 2;
    constexpr double kMinFraction = 0.25;
    return std::ranges::any_of(countByOtherCollision, [&](const auto& entry) {
      return entry.second >= kMinTrackCount && entry.second >= kMinFraction * trackCount;
    });
  }

  int trackCount = 0;
  std::map<int, int> countByOtherCollision;  // excludes the collision that the vertex matches
};

std::vector<Composition> computeCompositions(const EventRecord& event,
                                             const std::vector<EventRecord::Vertex>& vertices) {
  std::vector<Composition> compositions(vertices.size());
  for (const EventRecord::Track& track : event.tracks) {
    if (track.vertex == EventRecord::kNone) continue;
    ++compositions.at(track.vertex).trackCount;
    if (track.particle == EventRecord::kNone) continue;
    const int collision = event.particles.at(track.particle).collision;
    if (collision != EventRecord::kNone && collision != vertices[track.vertex].collision)
      ++compositions[track.vertex].countByOtherCollision[collision];
  }
  return compositions;
}

}  // namespace

VertexAnalysis::MultiplicityMetrics::MultiplicityMetrics(MetricRegistry& registry, Metric metric,
                                                         const std::string& axisLabel, const Estimator& estimator)
    : overall(registry.add(metric, estimator)),
      byMultiplicity(nullptr),
      byPileup(registry.addByPileup(metric, estimator)) {
  metric.id += "_by_size";
  metric.axis = {axisLabel, {1, 3, 4, 6, 8, 12, 16, 24, 32, 64, 128}, true};
  byMultiplicity = registry.add(metric, estimator);
}

void VertexAnalysis::MultiplicityMetrics::add(int multiplicity, int pileup, double sample) const {
  overall->add(sample);
  byMultiplicity->add(multiplicity, sample);
  byPileup->add(pileup, sample);
}

VertexAnalysis::VertexAnalysis(MetricRegistry& registry)
    : vertexCount_(registry.add(makeVertexMetric("vertices", "Vertices per event", ""), Mean{})),
      efficiency_(registry, makeVertexMetric("vertex_efficiency", "Vertex efficiency", "%", Polarity::higherIsBetter),
                  "findable particles", Rate{}),
      fakes_(registry, makeVertexMetric("vertex_fake_rate", "Fake vertices", "%", Polarity::lowerIsBetter), "tracks",
             Rate{}),
      merges_(registry, makeVertexMetric("vertex_merge_rate", "Merged vertices", "%", Polarity::lowerIsBetter),
              "tracks", Rate{}),
      duplicates_(registry,
                  makeVertexMetric("vertex_duplicate_rate", "Duplicate vertices", "%", Polarity::lowerIsBetter),
                  "tracks", Rate{}),
      resolution_(registry,
                  makeVertexMetric("vertex_z_resolution", "Vertex z resolution", "µm", Polarity::lowerIsBetter),
                  "tracks", Width{}),
      pullWidth_(registry, makeVertexMetric("vertex_z_pull_width", "Vertex z pull width", "", Polarity::oneIsBest),
                 "tracks", Width{}),
      hardScatterFirst_(
          registry,
          makeVertexMetric("hard_scatter_first", "Hard scatter is the first vertex", "%", Polarity::higherIsBetter),
          "findable particles", Rate{}),
      firstVertexOfAllTracks_(
          registry.add(makeVertexMetric("first_vertex_tracks", "Tracks in the first vertex, of all", "%"), Rate{})),
      firstVertexOfAssignedTracks_(registry.add(
          makeVertexMetric("first_vertex_assigned_tracks", "Tracks in the first vertex, of assigned", "%"), Rate{})) {}

void VertexAnalysis::addTracks(const EventRecord& event) const {
  for (const EventRecord::Track& track : event.tracks) {
    firstVertexOfAllTracks_->add(double(track.vertex == 0));
    if (track.vertex != EventRecord::kNone) firstVertexOfAssignedTracks_->add(double(track.vertex == 0));
  }
}

void VertexAnalysis::addEvent(const EventRecord& event) {
  if (!event.vertices) return;
  const std::vector<EventRecord::Vertex>& vertices = *event.vertices;
  vertexCount_->add(double(vertices.size()));
  addTracks(event);
  if (!event.hasTrueOrigins()) return;
  const int pileup = event.getPileup();
  const std::vector<Composition> compositions = computeCompositions(event, vertices);
  std::vector<bool> isMatched(event.collisionZ.size());
  for (std::size_t index = 0; index < vertices.size(); ++index) {
    const auto [z, zError, collision] = vertices[index];
    const int trackCount = compositions[index].trackCount;
    const bool isFake = collision == EventRecord::kNone;
    fakes_.add(trackCount, pileup, double(isFake));
    merges_.add(trackCount, pileup, double(!isFake && compositions[index].isMerged()));
    duplicates_.add(trackCount, pileup, double(!isFake && isMatched.at(collision)));
    if (isFake) continue;
    isMatched[collision] = true;
    const double residual = z - event.collisionZ[collision];
    resolution_.add(trackCount, pileup, kMicronsPerCm * residual);
    pullWidth_.add(trackCount, pileup, residual / zError);
  }

  const std::vector<int> findableCounts = countFindableParticles(event);
  for (std::size_t collision = 0; collision < findableCounts.size(); ++collision) {
    const int count = findableCounts[collision];
    if (count < kMinFindableParticles) continue;
    efficiency_.add(count, pileup, double(isMatched[collision]));
    if (collision == 0)
      hardScatterFirst_.add(count, pileup, double(!vertices.empty() && vertices.front().collision == 0));
  }
}

}  // namespace quadrille::report
