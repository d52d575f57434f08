#include <algorithm>

#include "analysis.h"

namespace quadrille::report {

namespace {

constexpr int kThresholdCount = 20;

/// A baseline comparison ignores these metrics, because the scores of two classifiers are not comparable.
Metric makeScoreMetric(const char* id, const char* title) {
  return {.id = id,
          .section = "Score",
          .title = title,
          .unit = "%",
          .axis = makeUniformAxis("minimum score", kThresholdCount, 0, 1)};
}

bool passesThreshold(float score, int bin) { return score >= float(bin) / kThresholdCount; }
double getBinCentre(int bin) { return (bin + 0.5) / kThresholdCount; }

}  // namespace

ScoreAnalysis::ScoreAnalysis(MetricRegistry& registry, const ParticleSelection& selection)
    : selection_(selection),
      efficiency_(registry.add(makeScoreMetric("efficiency_by_min_score", "Efficiency"), Rate{})),
      fakes_(registry.add(makeScoreMetric("fake_rate_by_min_score", "Fake rate"), Rate{})) {}

void ScoreAnalysis::addEvent(const EventRecord& event) {
  if (!event.hasScores) return;
  std::vector<float> maxScores(event.particles.size(), -1);
  for (const EventRecord::Track& track : event.tracks) {
    const bool isFake = track.particle == EventRecord::kNone;
    if (!isFake) maxScores.at(track.particle) = std::max(maxScores.at(track.particle), track.score);
    if (track.pt <= selection_.minPt) continue;
    for (int bin = 0; bin < kThresholdCount && passesThreshold(track.score, bin); ++bin)
      fakes_->add(getBinCentre(bin), double(isFake));
  }
  for (std::size_t index = 0; index < event.particles.size(); ++index) {
    const EventRecord::Particle& particle = event.particles[index];
    if (particle.pt <= selection_.minPt || !selection_.isSelected(particle)) continue;
    for (int bin = 0; bin < kThresholdCount; ++bin)
      efficiency_->add(getBinCentre(bin), double(passesThreshold(maxScores[index], bin)));
  }
}

}  // namespace quadrille::report
