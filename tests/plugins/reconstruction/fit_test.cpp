// Compares the single-precision fits with a double-precision reference, from 0.4 GeV to 1 TeV.
#include <catch2/catch.hpp>
#include <cmath>
#include <random>

#include "quadrille/pixel/conditions.h"
#include "quadrille/pixel/products.h"
#include "reference_fit.h"
#include "stub_producer.h"

namespace quadrille::testing {
namespace {

using namespace pixel;

constexpr int kTracksPerEvent = 200;

/// Module m faces the beam at azimuth m × 2π / kModuleCount.
ModuleGeometry makeModuleGeometry(int module) {
  const double azimuth = 2 * M_PI * module / kModuleCount;
  ModuleGeometry geometry{};
  geometry.u = {-float(std::sin(azimuth)), float(std::cos(azimuth)), 0};
  geometry.v = {0, 0, 1};
  return geometry;
}

struct CylinderGeometry : ConditionsSource {
  void load(const JobContext& /*job*/, Event& conditions) const override {
    const auto rows = conditions.make(geometry, kModuleCount);
    rows->properties->field = kField / kPtPerRadiusPerTesla;
    for (int module = 0; module < kModuleCount; ++module) rows->modules[module] = makeModuleGeometry(module);
  }
  Output<Geometry> geometry{this};
};

/// Generates smeared helices of 3 to 6 hits, with no shared hit.
void makeTracks(Event& event, const Output<Hits>& hitsOutput, const Output<Candidates>& candidatesOutput) {
  std::mt19937 random(event.inputIndex());
  const auto drawUniform = [&](double min, double max) { return std::uniform_real_distribution(min, max)(random); };
  const auto hits = event.make(hitsOutput, kTracksPerEvent * kMaxTrackHits);
  const auto candidates = event.make(candidatesOutput, kTracksPerEvent);
  for (int track = 0; track < kTracksPerEvent; ++track) {
    const double k = (track % 2 == 0 ? kField : -kField) / std::exp(drawUniform(std::log(0.4), std::log(1000)));
    const double phi = drawUniform(-3, 3), tip = drawUniform(-0.1, 0.1), zip = drawUniform(-10, 10),
                 cotTheta = std::sinh(drawUniform(-2, 2));
    candidates->duplicate[track] = 0;
    for (int i = 0; i < kMaxTrackHits; ++i) {
      const int row = track * kMaxTrackHits + i;
      const double arc = 3 + 4 * i + drawUniform(-0.3, 0.3), chord = 2 * std::sin(k * arc / 2) / k,
                   azimuth = phi - k * arc / 2;
      hits->x[row] = float(tip * std::sin(phi) + chord * std::cos(azimuth) + drawUniform(-0.001, 0.001));
      hits->y[row] = float(-tip * std::cos(phi) + chord * std::sin(azimuth) + drawUniform(-0.001, 0.001));
      hits->z[row] = float(zip + cotTheta * arc + drawUniform(-0.003, 0.003));
      hits->module[row] = int(std::lround(azimuth / (2 * M_PI) * kModuleCount) + kModuleCount) % kModuleCount;
      hits->varX[row] = 3e-7F;
      hits->varY[row] = 4e-6F;
      hits->localX[row] = hits->localY[row] = 0;
      candidates->hits[track][i] = i < kMinTrackHits + track / 2 % 4 ? row : -1;
    }
  }
}

/// The maximum deviations from the reference fit. `state` is in units of the errors, and `derived` covers pT and η.
struct MaxDeviations {
  void update(const Rows<const Tracks>& tracks, int row, const ReferenceFit& reference) {
    const std::array actual{tracks->phi[row], tracks->tip[row], tracks->qOverPt[row], tracks->cotTheta[row],
                            tracks->zip[row]};
    for (int i = 0, entry = 0; i < 5; ++i) {
      state = std::max(state, std::abs(actual[i] - reference.state[i]) / std::sqrt(reference.covariance[i][i]));
      for (int j = i; j < 5; ++j, ++entry) {
        const double scale = std::sqrt(reference.covariance[i][i] * reference.covariance[j][j]);
        covariance =
            std::max(covariance, std::abs(tracks->covariance[row][entry] - reference.covariance[i][j]) / scale);
      }
    }
    chi2 = std::max(chi2, std::abs(tracks->chi2[row] - reference.chi2) / (1 + reference.chi2));
    derived = std::max({derived, std::abs(tracks->pt[row] * std::abs(double(actual[2])) - 1),
                        std::abs(tracks->eta[row] - std::asinh(double(actual[3])))});
  }

  double state = 0, covariance = 0, chi2 = 0, derived = 0;
};

TEST_CASE("Each fit stays within 0.1 sigma of the double-precision reference up to 1 TeV") {
  const bool allHits = GENERATE(false, true);
  Workflow workflow =
      parseWorkflow("", {"source.type=testing/Generate", "source.events=10", "tracks.type=tracks/TrackFinder",
                         "tracks.min_pt=0", std::string("tracks.fit_all_hits=") + (allHits ? "true" : "false")});
  const bool isRiemann = GENERATE(false, true);
  if (isRiemann) workflow.set("tracks.fit=riemann");
  workflow.add("geometry", [] { return std::make_unique<CylinderGeometry>(); });
  addStubProducer<Hits, Candidates>(workflow, makeTracks);

  MaxDeviations maxDeviations;
  addCallbackSink<Hits, Tracks>(workflow, [&](const Event&, const Rows<const Hits>& hits,
                                              const Rows<const Tracks>& tracks) {
    CHECK(tracks.size() >= kTracksPerEvent - 1);
    for (int row = 0; row < tracks.size(); ++row) {
      std::vector<ReferenceHit> referenceHits;
      for (int i = 0; i < std::min(countHits(tracks->hits[row]), allHits ? kMaxTrackHits : 4); ++i) {
        const int hit = tracks->hits[row][i];
        const auto u = makeModuleGeometry(hits->module[hit]).u;
        referenceHits.push_back(
            {hits->x[hit], hits->y[hit], hits->z[hit], {u[0], u[1], 0}, {0, 0, 1}, hits->varX[hit], hits->varY[hit]});
      }
      const double deltaZ = referenceHits.back().z - referenceHits[0].z,
                   chordLength = std::hypot(referenceHits.back().x - referenceHits[0].x,
                                            referenceHits.back().y - referenceHits[0].y);
      CHECK(tracks->cotTheta[row] == Approx(deltaZ / chordLength).epsilon(0.05).margin(0.01));
      maxDeviations.update(tracks, row, computeReferenceFit(referenceHits, isRiemann));
    }
  });
  runJob(workflow, makeOptions(GENERATE(from_range(getBackends()))));
  CHECK(maxDeviations.state < 0.1);
  CHECK(maxDeviations.covariance < 0.02);
  CHECK(maxDeviations.chi2 < 0.02);
  CHECK(maxDeviations.derived < 1e-6);
}

}  // namespace
}  // namespace quadrille::testing
