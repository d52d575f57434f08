#include <quadrille/module_test.h>

#include <filesystem>
#include <numeric>

#include "direction.h"
#include "rates.h"
#include "tables.h"

using namespace quadrille;
using namespace calorimeter;

namespace {

bool isClose(double value, double expected, double tolerance) { return std::abs(value / expected - 1) < tolerance; }

/// Sums over the showers of a job, each of which must conserve energy.
struct Sums {
  double lead = 0, argon = 0, layerMoment = 0;
  std::array<double, kMaterialCount> paths{};
  std::array<double, kParticleCount> secondaries{};
  std::uint64_t digest = 0;
};

struct Collector : Sink {
  Input<Primaries> primariesIn{this};
  Input<Showers> showersIn{this};
  Sums& sums;

  explicit Collector(Sums& into) : sums(into) {}

  void consume(const Event& event) override {
    const auto shower = event[showersIn];
    double actual = *shower->escaped;
    for (int layer = 0; layer < kLayerCount; ++layer) {
      const double lead = (*shower->absorber)[layer], argon = (*shower->gap)[layer];
      sums.lead += lead, sums.argon += argon, sums.layerMoment += layer * (lead + argon);
      actual += lead + argon;
    }
    for (int i = 0; i < kMaterialCount; ++i) sums.paths[i] += (*shower->chargedPath)[i];
    for (int i = 0; i < kParticleCount; ++i) sums.secondaries[i] += (*shower->secondaries)[i];
    QD_EXPECT(event.status() == 0 && isClose(actual, *event[primariesIn]->energy, 2e-7));
  }
};

Sums simulate(int eventCount, int batch, Backend backend, const std::vector<std::string>& settings) {
  Sums sums;
  Workflow workflow;
  const auto directory = std::filesystem::read_symlink("/proc/self/exe").parent_path();
  workflow.load(directory / "workflow.toml");
  for (const std::string& setting : settings) workflow.set(setting);
  workflow.add("collector", [&] { return std::make_unique<Collector>(sums); });
  JobOptions options;
  options.backend = backend, options.maxEvents = eventCount, options.batch = batch, options.digest = true;
  options.poison = 0xFF;
  options.pluginFolders = {directory};
  sums.digest = Job(workflow, options).run().digest.value();
  return sums;
}

/// The values at 10 MeV come from an independent program of the same model.
void testRates(const Material& m, const std::array<double, 10>& expected) {
  const std::array actual{computeStoppingPower(kElectron, m, 10),
                          computeIonisationRate(kElectron, m, 10),
                          computeBremsstrahlungRate(kElectron, m, 10),
                          computeTransportRate(m, 10),
                          computeStoppingPower(kPositron, m, 10),
                          computeIonisationRate(kPositron, m, 10),
                          computeAnnihilationRate(m, 10),
                          computeComptonRate(m, 10),
                          computePairRate(m, 10),
                          computePhotoelectricRate(m, 10)};
  for (std::size_t i = 0; i < actual.size(); ++i) QD_EXPECT(isClose(actual[i], expected[i], 0.004));
}

void testScatteringAngle() {
  Random random(1, 0, 0);
  for (int trial = 0; trial < 10000; ++trial) {
    const Vector axis = trial == 0 ? Vector{0, 0, -1} : drawIsotropicDirection(random);
    const float cosTheta = 2 * random.uniform() - 1;
    const Vector v = drawDirection(axis, cosTheta, random);
    QD_EXPECT(std::abs(axis.x * v.x + axis.y * v.y + axis.z * v.z - cosTheta) < 2e-6);
    QD_EXPECT(isClose(std::hypot(v.x, v.y, v.z), 1, 1e-6));
  }
}

void testBranchCorrelation() {
  constexpr int kTrialCount = 100000;
  double withParent = 0, withSibling = 0;
  for (int trial = 0; trial < kTrialCount; ++trial) {
    Random parent(2, trial, 0);
    const double first = parent.branch().uniform() - 0.5, second = parent.branch().uniform() - 0.5;
    withParent += first * (parent.uniform() - 0.5);
    withSibling += first * second;
  }
  const double sigma = std::sqrt(kTrialCount) / 12;
  QD_EXPECT(std::abs(withParent) < 4 * sigma && std::abs(withSibling) < 4 * sigma);
}

/// The reference is Geant4 11.4.2 with G4EmStandardPhysics.
void testAgreementWithGeant4() {
  constexpr int kEventCount = 200;
  const Sums sums = simulate(kEventCount, 8, Backend::automatic, {});
  QD_EXPECT(isClose(sums.lead / kEventCount, 7726, 0.005) && isClose(sums.argon / kEventCount, 2146, 0.015));
  QD_EXPECT(std::abs(sums.layerMoment / (sums.lead + sums.argon) - 17.55) < 0.5);
  QD_EXPECT(isClose(sums.paths[kLead] / kEventCount, 5498, 0.05) &&
            isClose(sums.paths[kArgon] / kEventCount, 10617, 0.05));
  const std::array<double, kParticleCount> secondaries{8963, 538, 5216};
  for (int i = 0; i < kParticleCount; ++i) QD_EXPECT(isClose(sums.secondaries[i] / kEventCount, secondaries[i], 0.03));
}

void testDigestIsIndependentOfScheduling() {
  constexpr int kEventCount = 5;
  Random random(3, 0, 0);
  for (const int capacity : {1, 2, 9, 100, 0}) {
    const std::string energy = "gun.energy=" + std::to_string(1 + random.below(capacity == 0 ? 100000 : 200));
    const std::uint64_t expected = simulate(kEventCount, 1, Backend::cpu, {energy}).digest;
    for (const std::string kernels : {"fused", "split"}) {
      const Sums sums =
          simulate(kEventCount, 1 + random.below(kEventCount), Backend::automatic,
                   {energy, "transport.kernels=" + kernels, "transport.capacity=" + std::to_string(capacity),
                    "transport.steps=" + std::to_string(1 + random.below(30)),
                    "transport.tracks_per_event=" + std::to_string(1 + random.below(1000))});
      QD_EXPECT(sums.digest == expected);
    }
    QD_EXPECT(simulate(kEventCount, 1, Backend::cpu, {energy, "transport.seed=2"}).digest != expected);
  }
}

}  // namespace

int main() {
  return runTest([] {
    testRates(lead(), {1.252, 0.0620, 0.945, 0.324, 1.238, 0.0434, 0.01036, 0.01379, 0.0426, 5.83e-4});
    testRates(argon(), {0.1855, 0.0344, 0.0618, 0.01187, 0.1850, 0.0295, 0.00145, 0.00193, 0.00148, 4.20e-7});
    testScatteringAngle();
    testBranchCorrelation();
    testAgreementWithGeant4();
    testDigestIsIndependentOfScheduling();
  });
}
