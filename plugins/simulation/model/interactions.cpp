// The formulas are those of the Particle Data Group's review, "Passage of particles through matter".
#include "interactions.h"

#include <algorithm>

namespace quadrille::simulation {

namespace {

// For a mix of silicon, carbon and metal with a radiation length of 30 g/cm².
constexpr float kLossPerRadiationLength = 0.05F;  // GeV, for a relativistic particle
constexpr float kDeltaRayScale = 0.0023F;         // GeV; one radiation length gives scale / T electrons above energy T
constexpr float kMinKineticEnergy = 0.002F;       // GeV; a particle with less kinetic energy stops
constexpr float kMinInelasticEnergy = 0.1F;       // GeV
constexpr float kConversionsPerRadiationLength = 7.F / 9;

/// Returns `direction` deflected by independent Gaussian angles of width `sigma` in two planes.
Vector3 deflectDirection(const Vector3& direction, float sigma, Random& random) {
  const Vector3 deflection{random.drawApproximateNormal(), random.drawApproximateNormal(),
                           random.drawApproximateNormal()};
  return normalise(direction + sigma * cross(direction, deflection));
}

/// Returns the width of the scattering angle in one plane, from Highland's formula.
float computeScatteringAngle(float radiationLengths, float momentum, float energy) {
  return 0.0136F * energy / (momentum * momentum) * std::sqrt(radiationLengths) *
         (1 + 0.038F * math::log(radiationLengths));
}

void convertPhoton(const Particle& photon, std::vector<Particle>& secondaries, Random& random) {
  const float fraction = random.drawUniform();
  secondaries.push_back(photon.makeDaughter(kElectron, 1, fraction * photon.momentum));
  secondaries.push_back(photon.makeDaughter(kElectron, -1, (1 - fraction) * photon.momentum));
}

/// Appends a shower of pions and photons that share `kineticEnergy`, and slow protons from the nucleus.
void interactWithNucleus(const Particle& hadron, float kineticEnergy, std::vector<Particle>& secondaries,
                         Random& random) {
  constexpr float kMultiplicityPerLogEnergy = 3, kShowerEnergyScale = 0.5F;  // GeV
  constexpr float kTransverseSigma = 0.25F;                                  // GeV, in each of two directions
  constexpr float kMeanSlowProtonCount = 1.5F, kMeanSlowMomentum = 0.36F;    // GeV

  const float meanMultiplicity = kMultiplicityPerLogEnergy * math::log(1 + kineticEnergy / kShowerEnergyScale);
  const Vector3 axis = normalise(hadron.momentum);
  for (int remaining = random.drawPoisson(meanMultiplicity); remaining > 0; --remaining) {
    const float momentum = kineticEnergy / std::max(1.F, meanMultiplicity) * random.drawExponential();
    const Vector3 direction = deflectDirection(axis, kTransverseSigma / momentum, random);
    const bool isCharged = random.drawBernoulli(0.5F);
    secondaries.push_back(
        hadron.makeDaughter(isCharged ? kPion : kPhoton, isCharged ? random.drawSign() : 0, momentum * direction));
  }
  for (int remaining = random.drawPoisson(kMeanSlowProtonCount); remaining > 0; --remaining) {
    const float momentum = kMeanSlowMomentum * random.drawGamma(3) / 3;
    secondaries.push_back(hadron.makeDaughter(kProton, 1, momentum * random.drawOnSphere()));
  }
}

/// Appends a δ ray and returns its energy. Returns 0 instead if the drawn energy exceeds the kinematic maximum.
float emitDeltaRay(const Particle& particle, std::vector<Particle>& secondaries, Random& random) {
  const float betaGamma = norm(particle.momentum) / particle.species.mass;
  const float maxEnergy = std::min(2 * kElectron.mass * betaGamma * betaGamma, particle.getEnergy() / 2);
  const float energy = kMinKineticEnergy / random.drawUniform();
  if (energy > maxEnergy) return 0;
  const Vector3 local = random.drawOnCircle(std::sqrt(2 * kElectron.mass / energy)) + Vector3{0, 0, 1};
  const Vector3 direction = normalise(rotateToAxis(normalise(particle.momentum), local));
  secondaries.push_back(particle.makeDaughter(kElectron, -1, (energy + kElectron.mass) * direction));
  return energy;
}

}  // namespace

bool applyLossAndScattering(float radiationLengths, Particle& particle, std::vector<Particle>& secondaries,
                            Random& random) {
  const float mass = particle.species.mass;
  float energy = particle.getEnergy() - kLossPerRadiationLength * radiationLengths * getRelativeIonisation(particle);
  if (random.drawBernoulli(radiationLengths * kDeltaRayScale / kMinKineticEnergy)) {
    energy -= emitDeltaRay(particle, secondaries, random);
  }
  if (particle.species.pdgId == kElectron.pdgId) energy /= 1 + radiationLengths;  // the mean of bremsstrahlung
  if (energy - mass < kMinKineticEnergy) return false;
  const float momentum = std::sqrt(energy * energy - mass * mass);
  const float angle = computeScatteringAngle(radiationLengths, momentum, energy);
  particle.momentum = momentum * deflectDirection(normalise(particle.momentum), angle, random);
  return true;
}

float getRelativeIonisation(const Particle& particle) {
  constexpr float kMaxIonisation = 30;  // a slower particle stops within the sensor
  const float mass = particle.species.mass;
  return std::min(kMaxIonisation, 1 + mass * mass / dot(particle.momentum, particle.momentum));  // 1 / β²
}

float countFreePaths(const Material& material, const Species& species) {
  if (species.pdgId == kPhoton.pdgId) return kConversionsPerRadiationLength * material.radiationLengths;
  return species.isHadron ? material.interactionLengths : 0;
}

void absorbParticle(const Particle& particle, std::vector<Particle>& secondaries, Random& random) {
  const float kineticEnergy = particle.getEnergy() - particle.species.mass;
  if (particle.species.pdgId == kPhoton.pdgId) {
    convertPhoton(particle, secondaries, random);
  } else if (kineticEnergy > kMinInelasticEnergy) {
    interactWithNucleus(particle, kineticEnergy, secondaries, random);
  }
}

}  // namespace quadrille::simulation
