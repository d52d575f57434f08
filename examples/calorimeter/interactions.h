// The discrete processes. Each turns one track into at most two, which it passes to the `RoundOutput`.
#pragma once

#include "spectra.h"
#include "track.h"

namespace calorimeter {

/// Splits `total` into `part`, which is about `requested`, and `rest`, so that their sum is exact (Dekker's Fast2Sum).
struct Split {
  QD_PORTABLE Split(float total, float requested)
      : rest(total - math::min(math::max(requested, 0.0F), total)), part(total - rest) {}

  float rest, part;
};

/// Draws x in `interval` from the density `acceptance(x)` / x, by rejection. Requires `acceptance(x)` ≤ 1.
template <class Acceptance>
QD_DEVICE float drawOverLog(Interval interval, Random& random, Acceptance acceptance) {
  const float span = math::log(interval.high / interval.low);
  while (true) {
    const float x = math::min(interval.low * math::exp(random.uniform() * span), interval.high);
    if (random.uniform() < acceptance(x)) return x;
  }
}

QD_DEVICE float drawIonisationFraction(Particle particle, Interval fractions, Track& track) {
  const float ceiling = particle == kElectron ? 2.25F : 1.0F;
  const float minInverse = 1 / fractions.high, span = 1 / fractions.low - minInverse;
  while (true) {
    const float fraction = 1 / (minInverse + track.random.uniform() * span);
    if (track.random.uniform() * ceiling < evaluateIonisation(particle, track.energy, fraction)) return fraction;
  }
}

QD_DEVICE void ionise(Particle particle, Track& track, const RoundOutput& output) {
  const Interval fractions = getIonisationFractions(particle, getMaterial(track.slab), track.energy);
  if (!fractions.isEmpty()) {
    const Split energies(track.energy, drawIonisationFraction(particle, fractions, track) * track.energy);
    const float momentum = computeMomentum(track.energy), knockedMomentum = computeMomentum(energies.part);
    const float cosTheta = energies.part * (track.energy + 2 * kElectronMass) / (knockedMomentum * momentum);
    const Vector knocked = drawDirection(track.direction, cosTheta, track.random);
    output.emit(kElectron, track, energies.part, knocked);
    track.direction = computeRecoilDirection(momentum, track.direction, knockedMomentum, knocked);
    track.energy = energies.rest;
  }
  output.keep(particle, track);
}

QD_DEVICE void radiate(Particle particle, Track& track, const RoundOutput& output) {
  const Material material = getMaterial(track.slab);
  const Interval photons{material.photonCut, track.energy};
  if (!photons.isEmpty()) {
    const float scale = 0.75F / material.screening.g0;
    const auto acceptance = [&](float photon) {
      return scale * evaluateBremsstrahlung(material, track.energy, photon);
    };
    const Split energies(track.energy, drawOverLog(photons, track.random, acceptance));
    output.emit(kPhoton, track, energies.part, drawForwardDirection(track.direction, track.energy, track.random));
    track.energy = energies.rest;
  }
  output.keep(particle, track);
}

QD_DEVICE void annihilateInFlight(Track& track, const RoundOutput& output) {
  const float gamma = computeGamma(track.energy), momentum = computeMomentum(track.energy),
              p = momentum / kElectronMass;
  const float minFraction = 1 / (gamma + 1 + p), total = track.energy + 2 * kElectronMass;
  const float fraction = drawOverLog({minFraction, 1 - minFraction}, track.random,
                                     [&](float x) { return evaluateAnnihilation(gamma, x); });
  const Split energies(total, fraction * total);
  const Vector first = drawDirection(track.direction, (fraction * (gamma + 1) - 1) / (fraction * p), track.random);
  output.emit(kPhoton, track, energies.part, first);
  output.emit(kPhoton, track, energies.rest, computeRecoilDirection(momentum, track.direction, energies.part, first));
}

QD_DEVICE void annihilateAtRest(Track& track, const RoundOutput& output) {
  const Vector direction = drawIsotropicDirection(track.random);
  output.emit(kPhoton, track, kElectronMass, direction);
  output.emit(kPhoton, track, kElectronMass, -1 * direction);
}

QD_DEVICE void scatterCompton(Track& track, const RoundOutput& output) {
  const float energy = track.energy;
  const float fraction =
      drawOverLog(getComptonFractions(energy), track.random, [&](float x) { return evaluateCompton(energy, x) / 2; });
  const Split energies(energy, fraction * energy);
  const Vector scattered = drawDirection(track.direction, 1 - computeComptonVersine(energy, fraction), track.random);
  output.emit(kElectron, track, energies.rest,
              computeRecoilDirection(energy, track.direction, energies.part, scattered));
  track.energy = energies.part;
  track.direction = scattered;
  output.keep(kPhoton, track);
}

QD_DEVICE float drawPairFraction(Track& track) {
  constexpr float kFlatBelow = 3;  // MeV; there the screening can be 0 for every share
  const float minFraction = kElectronMass / track.energy;
  while (true) {
    const float fraction = minFraction + track.random.uniform() * (1 - 2 * minFraction);
    if (track.energy < kFlatBelow) return fraction;
    if (track.random.uniform() < evaluatePairProduction(getMaterial(track.slab), track.energy, fraction))
      return fraction;
  }
}

QD_DEVICE void producePair(Track& track, const RoundOutput& output) {
  if (track.energy <= 2 * kElectronMass) return output.keep(kPhoton, track);
  const Split energies(track.energy - 2 * kElectronMass, drawPairFraction(track) * track.energy - kElectronMass);
  output.emit(kElectron, track, energies.part, drawForwardDirection(track.direction, energies.part, track.random));
  output.emit(kPositron, track, energies.rest, drawForwardDirection(track.direction, energies.rest, track.random));
}

QD_DEVICE void absorbPhoton(Track& track, const RoundOutput& output) {
  const Material material = getMaterial(track.slab);
  const bool isBelowEdge = track.energy < material.bindingEnergy;
  const Split energies(track.energy, isBelowEdge ? material.outerBindingEnergy : material.bindingEnergy);
  output.deposit(track, energies.part);
  if (energies.rest > 0) output.emit(kElectron, track, energies.rest, track.direction);
}

/// Applies `process` to `track`. Only the processes of `P` are instantiated.
template <Particle P>
QD_DEVICE void interact(Process process, Track& track, const RoundOutput& output) {
  if constexpr (P == kPhoton) {
    if (process == kCompton) scatterCompton(track, output);
    if (process == kPairProduction) producePair(track, output);
    if (process == kPhotoelectric) absorbPhoton(track, output);
  } else {
    if (process == kIonisation) ionise(P, track, output);
    if (process == kBremsstrahlung) radiate(P, track, output);
    if (P == kPositron && process == kAnnihilation) annihilateInFlight(track, output);
    if (P == kPositron && process == kAnnihilationAtRest) annihilateAtRest(track, output);
  }
}

}  // namespace calorimeter
