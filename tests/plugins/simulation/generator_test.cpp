#include "model/generator.h"

#include <catch2/catch.hpp>

#include "model/decays.h"
#include "quadrille/pixel/truth.h"

namespace quadrille::simulation {
namespace {

TEST_CASE("Decays of b and c hadrons conserve charge and momentum, and have realistic multiplicities and lifetimes") {
  // The decay length of a b hadron includes none of its c hadron, because the nearest product is used.
  const auto [flavour, expectedMultiplicity, expectedDecayLength, mass] =
      GENERATE(table<std::uint8_t, double, double, double>(
          {{pixel::kBottomFlavour, 5.0, 0.047, 5.28}, {pixel::kCharmFlavour, 2.2, 0.0174, 1.87}}));
  constexpr int kDecayCount = 4000;
  constexpr float kMomentum = 40;
  Random random(1, 0, Stage::generation);
  int chargedCount = 0;
  double decayLengthSum = 0;
  for (int trial = 0; trial < kDecayCount; ++trial) {
    const Particle hadron = drawHeavyHadron({.momentum = {kMomentum, 0, 0}, .flavour = flavour}, random);
    std::vector<Particle> products;
    addStableParticles(hadron, products, random);
    Vector3 momentumSum;
    float energySum = 0, minDistance = 1e9;
    int chargeSum = 0;
    bool hasNeutrino = false;
    for (const Particle& product : products) {
      REQUIRE(!product.isPrimary);
      momentumSum = momentumSum + product.momentum;
      energySum += product.getEnergy();
      chargeSum += product.charge;
      chargedCount += int(product.charge != 0 && product.flavour == flavour);
      minDistance = std::min(minDistance, norm(product.position));
      hasNeutrino = hasNeutrino || (product.charge != 0 && !product.species.isHadron);
    }
    decayLengthSum += minDistance * mass / kMomentum;
    REQUIRE(chargeSum == hadron.charge);
    if (hasNeutrino) continue;
    REQUIRE(norm(momentumSum - hadron.momentum) < 1e-2);
    REQUIRE(energySum == Approx(hadron.getEnergy()).margin(1e-2));
  }
  CHECK(double(chargedCount) / kDecayCount == Approx(expectedMultiplicity).epsilon(0.04));
  CHECK(decayLengthSum / kDecayCount == Approx(expectedDecayLength).epsilon(0.08));
}

TEST_CASE("Only the hard scatter has heavy flavour, and about half of its events have a c jet") {
  Random random(2, 0, Stage::generation);
  constexpr int kEventCount = 400;
  int charmEventCount = 0;
  for (int index = 0; index < kEventCount; ++index) {
    const std::vector<Particle> particles = generateEvent({.pileup = 1}, {}, random).particles;
    REQUIRE(std::ranges::count(particles, pixel::kBottomFlavour, &Particle::flavour) >= 2);
    REQUIRE(std::ranges::none_of(particles, [](const Particle& particle) {
      return particle.collision > 0 && particle.flavour != pixel::kNoFlavour;
    }));
    charmEventCount += int(std::ranges::count(particles, pixel::kCharmFlavour, &Particle::flavour) > 0);
  }
  CHECK(double(charmEventCount) / kEventCount == Approx(5. / 9).margin(0.08));
}

TEST_CASE("A heavy-ion event is one collision with the particles of many") {
  Random random(3, 0, Stage::generation);
  const GeneratedEvent heavyIon =
      generateEvent({.signal = Signal::heavyIon, .pileup = 0, .subcollisionCount = 800}, {.sigmaZ = 4}, random);
  const GeneratedEvent pileup = generateEvent({.signal = Signal::muon, .pileup = 800}, {.sigmaZ = 4}, random);
  CHECK(heavyIon.collisions.size() == 1);
  CHECK(double(heavyIon.particles.size()) == Approx(double(pileup.particles.size())).epsilon(0.15));
}

}  // namespace
}  // namespace quadrille::simulation
