#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <numbers>

#include "analysis.h"

namespace quadrille::report {

namespace {

constexpr int kPhi = 0, kTip = 1, kQOverPt = 2;

struct ParameterFormat {
  const char *id, *title, *unit;
  double scale;  // converts a residual to `unit`
};
constexpr std::array<ParameterFormat, kTrackParameterCount> kParameters{{{"phi", "φ", "mrad", 1e3},
                                                                         {"tip", "tip (d0)", "µm", kMicronsPerCm},
                                                                         {"q_over_pt", "q/pT", "%", 100},
                                                                         {"cot_theta", "cot θ", "10⁻³", 1e3},
                                                                         {"zip", "zip (z0)", "µm", kMicronsPerCm}}};

Axis makePtAxis() { return {"pT (GeV)", {0.3, 0.4, 0.5, 0.6, 0.75, 0.9, 1.1, 1.5, 2, 3, 5, 8, 12, 20, 50, 100}, true}; }
Axis makeEtaAxis(float maxEta) { return makeUniformAxis("η", 20, -maxEta, maxEta); }
Axis makePhiAxis() { return makeUniformAxis("φ (rad)", 16, -std::numbers::pi, std::numbers::pi); }

// The last bin of the length and the first of the radius include the values beyond them.
constexpr int kMaxLength = 12;
constexpr double kMinRadius = 0.01;  // cm
Axis makeLengthAxis(const std::string& unit) { return makeUniformAxis(unit, kMaxLength, 0.5, kMaxLength + 0.5); }
Axis makeRadiusAxis() {
  return {"production radius (cm)", {kMinRadius, 0.02, 0.05, 0.1, 0.2, 0.5, 1, 2, 3, 5, 10}, true};
}

Metric makeRateMetric(const std::string& id, const std::string& section, const std::string& title, Polarity polarity,
                      const Axis& axis = {}) {
  return {.id = id, .section = section, .title = title, .unit = "%", .polarity = polarity, .axis = axis};
}

MetricAccumulator* addEfficiency(MetricRegistry& registry, const std::string& id, const std::string& selection,
                                 const Axis& axis = {}) {
  return registry.add(
      makeRateMetric("efficiency_" + id, "Efficiency", "Efficiency, " + selection, Polarity::higherIsBetter, axis),
      Rate{});
}

MetricAccumulator* addTipResolution(MetricRegistry& registry, const std::string& id, const std::string& ptRange) {
  return registry.add({.id = "tip_resolution_" + id,
                       .section = "Resolution",
                       .title = "tip (d0) resolution, " + ptRange,
                       .unit = "µm",
                       .polarity = Polarity::lowerIsBetter},
                      Width{});
}

}  // namespace

TrackAnalysis::RateMetrics::RateMetrics(MetricRegistry& registry, const std::string& id, const std::string& title,
                                        Polarity polarity, const ParticleSelection& selection,
                                        const std::string& lengthUnit)
    : minPt(selection.minPt),
      overall(registry.add(makeRateMetric(id, title, fmt::format("{}, above {} GeV", title, minPt), polarity), Rate{})),
      byPt(registry.add(makeRateMetric(id + "_by_pt", title, title, polarity, makePtAxis()), Rate{})),
      byEta(
          registry.add(makeRateMetric(id + "_by_eta", title, title, polarity, makeEtaAxis(selection.maxEta)), Rate{})),
      byPhi(registry.add(makeRateMetric(id + "_by_phi", title, title, polarity, makePhiAxis()), Rate{})),
      byLength(registry.add(
          makeRateMetric(id + "_by_" + lengthUnit, title, title, polarity, makeLengthAxis(lengthUnit)), Rate{})),
      byPileup(registry.addByPileup(makeRateMetric(id, title, title, polarity), Rate{})) {}

void TrackAnalysis::RateMetrics::add(const Coordinates& coordinates, bool passes) const {
  const auto sample = double(passes);
  byPt->add(coordinates.pt, sample);
  if (coordinates.pt <= minPt) return;
  overall->add(sample);
  byEta->add(coordinates.eta, sample);
  byPhi->add(coordinates.phi, sample);
  byLength->add(std::min(coordinates.length, kMaxLength), sample);
  byPileup->add(coordinates.pileup, sample);
}

TrackAnalysis::TrackAnalysis(MetricRegistry& registry, const ParticleSelection& selection)
    : selection_(selection),
      trackCount_(registry.add({.id = "tracks", .section = "Efficiency", .title = "Tracks per event"}, Mean{})),
      efficiency_(registry, "efficiency", "Efficiency", Polarity::higherIsBetter, selection, "layers"),
      efficiencyMidPt_(addEfficiency(registry, "1_to_10_gev", "1–10 GeV")),
      efficiencyHardScatter_(addEfficiency(registry, "hard_scatter", "1–10 GeV, hard scatter")),
      efficiencyFourLayers_(addEfficiency(registry, "four_layers", "1–10 GeV, crossing four layers")),
      efficiencyLowPt_(addEfficiency(registry, "600_to_750_mev", "0.6–0.75 GeV")),
      efficiencyBottom_(addEfficiency(registry, "b_decays", "1–10 GeV, from b hadrons")),
      efficiencyByRadius_(
          addEfficiency(registry, "by_radius", "with secondaries, crossing three layers", makeRadiusAxis())),
      fakes_(registry, "fake_rate", "Fake rate", Polarity::lowerIsBetter, selection, "hits"),
      duplicates_(registry, "duplicate_rate", "Duplicate rate", Polarity::lowerIsBetter, selection, "hits"),
      tipAt1GeV_(addTipResolution(registry, "1_gev", "0.9–1.1 GeV")),
      tipAt10GeV_(addTipResolution(registry, "10_gev", "8–12 GeV")) {
  const Axis pullAxis = makeUniformAxis("residual / error", 20, -5, 5);
  for (int index = 0; index < kTrackParameterCount; ++index) {
    const std::string id = kParameters[index].id;
    const std::string name = kParameters[index].title;
    const auto addResolution = [&](const char* suffix, const Axis& axis) {
      return registry.add({.id = id + suffix,
                           .section = "Resolution",
                           .title = name + " resolution",
                           .unit = kParameters[index].unit,
                           .polarity = Polarity::lowerIsBetter,
                           .axis = axis},
                          Width{});
    };
    const auto addPullWidth = [&](const char* suffix, const Axis& axis) {
      return registry.add({.id = id + suffix,
                           .section = "Pulls",
                           .title = name + " pull width",
                           .polarity = Polarity::oneIsBest,
                           .axis = axis},
                          Width{});
    };
    parameters_[index] = {.resolutionByPt = addResolution("_resolution_by_pt", makePtAxis()),
                          .resolutionByEta = addResolution("_resolution_by_eta", makeEtaAxis(selection.maxEta)),
                          .pullWidth = addPullWidth("_pull_width", {}),
                          .pullWidthByPt = addPullWidth("_pull_width_by_pt", makePtAxis()),
                          .pulls = registry.add({.id = id + "_pulls",
                                                 .section = "Pulls",
                                                 .title = name + " pulls",
                                                 .unit = "% of tracks",
                                                 .axis = pullAxis},
                                                Rate{})};
  }
}

void TrackAnalysis::addEvent(const EventRecord& event) {
  trackCount_->add(double(event.tracks.size()));
  std::vector<bool> isMatched(event.particles.size());
  for (const EventRecord::Track& track : event.tracks) {
    const int particle = track.particle;
    const bool isFake = particle == EventRecord::kNone;
    const Coordinates coordinates{.pt = track.pt,
                                  .eta = track.eta,
                                  .phi = track.state[kPhi],
                                  .length = track.hitCount,
                                  .pileup = event.getPileup()};
    fakes_.add(coordinates, isFake);
    duplicates_.add(coordinates, !isFake && isMatched.at(particle));
    if (isFake) continue;
    isMatched[particle] = true;
    if (event.hasTrueOrigins() && selection_.isSelected(event.particles[particle]))
      addResiduals(track, event.particles[particle]);
  }
  for (std::size_t index = 0; index < event.particles.size(); ++index) {
    if (selection_.isInAcceptance(event.particles[index]))
      addParticle(event.particles[index], event.getPileup(), isMatched[index]);
  }
}

void TrackAnalysis::addParticle(const EventRecord::Particle& particle, int pileup, bool isMatched) const {
  constexpr int kMinTrackLayers = 3;
  const auto sample = double(isMatched);
  const bool isMidPt = particle.pt >= 1 && particle.pt <= 10;
  if (particle.isFromBottomHadron && isMidPt) efficiencyBottom_->add(sample);
  if (particle.productionRadius && particle.pt > selection_.minPt && particle.layerCount >= kMinTrackLayers)
    efficiencyByRadius_->add(std::max<double>(*particle.productionRadius, kMinRadius), sample);
  if (!selection_.isSelected(particle)) return;
  efficiency_.add({.pt = particle.pt,
                   .eta = particle.eta,
                   .phi = particle.state[kPhi],
                   .length = particle.layerCount,
                   .pileup = pileup},
                  isMatched);
  if (particle.pt >= 0.6F && particle.pt < 0.75F) efficiencyLowPt_->add(sample);
  if (!isMidPt) return;
  efficiencyMidPt_->add(sample);
  if (particle.collision == 0) efficiencyHardScatter_->add(sample);
  if (particle.layerCount >= 4) efficiencyFourLayers_->add(sample);
}

void TrackAnalysis::addResiduals(const EventRecord::Track& track, const EventRecord::Particle& particle) const {
  for (int index = 0; index < kTrackParameterCount; ++index) {
    double residual = track.state[index] - particle.state[index];
    if (index == kPhi) residual = std::remainder(residual, 2 * std::numbers::pi);
    const double pull = residual / std::sqrt(track.variance[index]);
    const double scaledResidual = residual * kParameters[index].scale * (index == kQOverPt ? particle.pt : 1);

    const ParameterMetrics& metrics = parameters_[index];
    metrics.resolutionByPt->add(particle.pt, scaledResidual);
    metrics.pullWidthByPt->add(particle.pt, pull);
    if (particle.pt <= selection_.minPt) continue;
    metrics.resolutionByEta->add(particle.eta, scaledResidual);
    metrics.pullWidth->add(pull);
    metrics.pulls->addToDistribution(pull);
    if (index == kTip && particle.pt < 1.1F) tipAt1GeV_->add(scaledResidual);
    if (index == kTip && particle.pt > 8 && particle.pt < 12) tipAt10GeV_->add(scaledResidual);
  }
}

}  // namespace quadrille::report
