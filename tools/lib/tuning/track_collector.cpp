#include "track_collector.h"

#include "quadrille/elementary.h"
#include "quadrille/pixel/track_particles.h"

namespace quadrille::tuning {
namespace {

TrackPulls computePulls(const Rows<const pixel::Tracks>& tracks, int track,
                        const Rows<const pixel::TrueParticles>& particles, int particle) {
  TrackPulls result{
      {math::deltaPhi(tracks->phi[track], particles->phi[particle]), tracks->tip[track] - particles->tip[particle],
       tracks->qOverPt[track] - particles->qOverPt[particle], tracks->cotTheta[track] - particles->cotTheta[particle],
       tracks->zip[track] - particles->zip[particle]},
      particles->pt[particle]};
  for (std::size_t i = 0; i < result.pulls.size(); ++i)
    result.pulls[i] /= math::sqrt(tracks->covariance[track][pixel::kVarianceIndices[i]]);
  return result;
}

class TrackCollector : public Sink {
 public:
  explicit TrackCollector(std::function<void(const CollectedTrack&)> onTrack) : onTrack_(std::move(onTrack)) {}

  void consume(const Event& event) override {
    if (event.status() != 0) return;
    const auto tracks = event[tracks_];
    const auto features = event[features_];
    const auto scores = event[scores_];
    const auto matches = event[matches_];
    const auto particles = event[particles_];
    for (int row = 0; row < tracks.size(); ++row) {
      const int particle = matches->particle[row];
      const bool hasPulls = particle >= 0 && particles->primary[particle] != 0 && particles->vertex[particle] >= 0;
      onTrack_({features->features[row], tracks->pt[row], scores->score[row], particle >= 0,
                hasPulls ? std::optional(computePulls(tracks, row, particles, particle)) : std::nullopt});
    }
  }

 private:
  std::function<void(const CollectedTrack&)> onTrack_;
  Input<pixel::Tracks> tracks_{this};
  Input<pixel::TrackFeatures> features_{this};
  Input<pixel::TrackScores> scores_{this};
  Input<pixel::TrackParticles> matches_{this};
  Input<pixel::TrueParticles> particles_{this};
};

}  // namespace

std::unique_ptr<Module> makeTrackCollector(std::function<void(const CollectedTrack&)> onTrack) {
  return std::make_unique<TrackCollector>(std::move(onTrack));
}

}  // namespace quadrille::tuning
