#include <quadrille/module_test.h>

#include <complex>
#include <numbers>

#include "phase_space.h"

using namespace quadrille;
using namespace eemumu;

namespace {

constexpr int kPointCount = 2000;

/// In terms of the scattering angle, sharing no code with the plugin.
double computeClosedForm(double sqrtS, double cosTheta) {
  constexpr double kPiAlpha = std::numbers::pi / 132.507, kMass = 91.188, kWidth = 2.441404;
  const double w = 0.5 - std::sqrt(0.25 - kPiAlpha / (std::sqrt(2.0) * 1.16639e-5 * kMass * kMass));
  const std::complex<double> chi = sqrtS * sqrtS / std::complex(sqrtS * sqrtS - kMass * kMass, kMass * kWidth);
  const auto g = [&](double product) { return std::norm(4 * kPiAlpha * (1.0 + product / (w * (1 - w)) * chi)); };
  return (g(w * w) + g((w - 0.5) * (w - 0.5))) / 4 * std::pow(1 + cosTheta, 2) +
         g(w * (w - 0.5)) / 2 * std::pow(1 - cosTheta, 2);
}

bool isClose(double value, double expected, double tolerance) { return std::abs(value / expected - 1) < tolerance; }

void testAgreementWithClosedForm(const std::string& setting) {
  ModuleTest test("eemumu/Amplitudes", {setting});
  const auto momenta = test.give<Momenta>(std::vector<int>(kPointCount));
  for (int event = 0; event < kPointCount; ++event) {
    Random random(1, event, 0);
    const double sqrtS = event % 2 == 0 ? 91.188 : std::pow(1e6, random.uniformDouble());
    momenta[event]->store(drawCollision(sqrtS, random));
  }
  // Along the beams, where a spinor has a form of its own.
  const FourMomentum forward{750, 0, 0, 750}, backward{750, 0, 0, -750};
  momenta[0]->store({forward, backward, forward, backward});
  momenta[1]->store({forward, backward, backward, forward});
  test.run();
  const auto elements = test.output<MatrixElements>();
  for (int event = 0; event < kPointCount; ++event) {
    const FourMomentum p = momenta[event]->load().antimuon;
    QD_EXPECT(isClose(*elements[event]->squared, computeClosedForm(2 * p.e, p.z / p.e), 1e-12));
  }
}

void testMomentumConservation() {
  for (int event = 0; event < 100 * kPointCount; ++event) {
    const Collision collision = drawCollision(2, Random(2, event, 0));
    const FourMomentum p = collision.antimuon, q = collision.muon;
    QD_EXPECT(isClose(p.x * p.x + p.y * p.y, (p.e - p.z) * (p.e + p.z), 1e-14));
    QD_EXPECT(p.e + q.e == 2 && p.x == -q.x && p.y == -q.y && p.z == -q.z);
  }
}

void testExactSums() {
  ModuleTest test("eemumu/Integral");
  constexpr int kEventCount = 2500;  // more than a tile
  test.give<Momenta>(std::vector<int>(kEventCount));
  const auto elements = test.give<MatrixElements>(std::vector<int>(kEventCount));
  std::int64_t expected = 0;
  for (int event = 0; event < kEventCount; ++event) {
    const int eighths = Random(3, event, 0).below(256);
    *elements[event]->squared = eighths / 8.0;
    expected += eighths;
  }
  test.run();
  QD_EXPECT(test.total("points")[0] == kEventCount);
  QD_EXPECT(test.total("sum_high")[0] == expected << 17 && test.total("sum_low")[0] == 0);
}

}  // namespace

int main() {
  return runTest([] {
    // One of madgraph4gpu's reference events.
    QD_EXPECT(isClose(computeClosedForm(1500, -0.465445689989), 6.3857542786e-3, 1e-10));
    testAgreementWithClosedForm("divergent=false");
    testAgreementWithClosedForm("divergent=true");
    testMomentumConservation();
    testExactSums();
  });
}
