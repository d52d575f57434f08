// The track and vertex metrics of `quadrille validate`.
#pragma once

#include <array>
#include <cmath>
#include <string>
#include <vector>

#include "event_record.h"
#include "metric_registry.h"

namespace quadrille::report {

/// The particles that count for efficiencies and resolutions.
struct ParticleSelection {
  /// Applies `maxEta` and `minLayers`.
  bool isInAcceptance(const EventRecord::Particle& particle) const {
    return std::abs(particle.eta) < maxEta && particle.layerCount >= minLayers;
  }
  /// Applies all but `minPt`.
  bool isSelected(const EventRecord::Particle& particle) const {
    return isInAcceptance(particle) && (particle.isPrimary || !primariesOnly);
  }

  /// In GeV. It also applies to the tracks of the fake and duplicate rates, but not to metrics that are binned in pT.
  float minPt = 0.9F;
  float maxEta = 2.5F;
  int minLayers = 0;
  bool primariesOnly = true;
};

inline constexpr double kMicronsPerCm = 1e4;

/// Efficiency, fake and duplicate rates, resolutions and pulls of tracks.
class TrackAnalysis {
 public:
  /// Adds its metrics to `registry`, which must outlive this object.
  TrackAnalysis(MetricRegistry& registry, const ParticleSelection& selection);
  /// Fills the metrics from `event`.
  void addEvent(const EventRecord& event);

 private:
  /// The properties of a track or particle that rates are binned in.
  struct Coordinates {
    float pt, eta, phi;
    int length;  ///< the hit count of a track, or the layer count of a particle
    int pileup;
  };
  /// One rate, overall and binned in each of the `Coordinates`.
  struct RateMetrics {
    RateMetrics(MetricRegistry& registry, const std::string& id, const std::string& title, Polarity polarity,
                const ParticleSelection& selection, const std::string& lengthUnit);
    void add(const Coordinates& coordinates, bool passes) const;

    float minPt;
    MetricAccumulator *overall, *byPt, *byEta, *byPhi, *byLength, *byPileup;
  };
  struct ParameterMetrics {
    MetricAccumulator *resolutionByPt, *resolutionByEta, *pullWidth, *pullWidthByPt, *pulls;
  };

  void addParticle(const EventRecord::Particle& particle, int pileup, bool isMatched) const;
  void addResiduals(const EventRecord::Track& track, const EventRecord::Particle& particle) const;

  ParticleSelection selection_;
  MetricAccumulator* trackCount_;
  RateMetrics efficiency_;
  MetricAccumulator *efficiencyMidPt_, *efficiencyHardScatter_, *efficiencyFourLayers_;
  MetricAccumulator *efficiencyLowPt_, *efficiencyBottom_, *efficiencyByRadius_;
  RateMetrics fakes_, duplicates_;
  MetricAccumulator *tipAt1GeV_, *tipAt10GeV_;
  std::array<ParameterMetrics, kTrackParameterCount> parameters_{};
};

/// The overall efficiency and fake rate of the tracks whose score is at least the lower edge of each bin.
class ScoreAnalysis {
 public:
  /// Adds its metrics to `registry`, which must outlive this object.
  ScoreAnalysis(MetricRegistry& registry, const ParticleSelection& selection);
  /// Fills the metrics from `event`, if its tracks have scores.
  void addEvent(const EventRecord& event);

 private:
  ParticleSelection selection_;
  MetricAccumulator *efficiency_, *fakes_;
};

/// Efficiency, fake, merge and duplicate rates, z resolution and pulls of vertices.
class VertexAnalysis {
 public:
  /// Adds its metrics to `registry`, which must outlive this object.
  explicit VertexAnalysis(MetricRegistry& registry);
  /// Fills the metrics from `event`.
  void addEvent(const EventRecord& event);

 private:
  /// One quantity, overall and binned in the number of tracks or particles, and in the pile-up.
  struct MultiplicityMetrics {
    MultiplicityMetrics(MetricRegistry& registry, Metric metric, const std::string& axisLabel,
                        const Estimator& estimator);
    void add(int multiplicity, int pileup, double sample) const;

    MetricAccumulator *overall, *byMultiplicity, *byPileup;
  };

  void addTracks(const EventRecord& event) const;

  MetricAccumulator* vertexCount_;
  MultiplicityMetrics efficiency_, fakes_, merges_, duplicates_, resolution_, pullWidth_, hardScatterFirst_;
  MetricAccumulator *firstVertexOfAllTracks_, *firstVertexOfAssignedTracks_;
};

/// Accumulates all metrics over events. Not thread-safe.
class Analysis {
 public:
  explicit Analysis(const ParticleSelection& selection = {})
      : tracks_(registry_, selection), scores_(registry_, selection) {}

  /// Fills all metrics from `event`.
  void addEvent(const EventRecord& event) {
    tracks_.addEvent(event);
    scores_.addEvent(event);
    vertices_.addEvent(event);
    registry_.endEvent();
  }
  std::vector<Metric> computeMetrics() const { return registry_.computeMetrics(); }

 private:
  MetricRegistry registry_;
  TrackAnalysis tracks_;
  ScoreAnalysis scores_;
  VertexAnalysis vertices_{registry_};
};

}  // namespace quadrille::report
