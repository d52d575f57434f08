// The shapes of the differential cross sections. The tables integrate them, and the interactions draw from them.
#pragma once

#include "detector.h"
#include "particles.h"

namespace calorimeter {

struct Interval {
  QD_PORTABLE bool isEmpty() const { return !(low < high); }

  float low, high;
};

/// Returns the range of the fraction of `energy` that a knock-on electron can receive. Of two electrons, the one with
/// less energy is the secondary.
QD_PORTABLE Interval getIonisationFractions(Particle particle, const Material& material, float energy) {
  return {material.electronCut / energy, particle == kElectron ? 0.5F : 1.0F};
}

QD_PORTABLE float evaluateMoller(float energy, float fraction) {
  const float gamma = computeGamma(energy), f = (2 * gamma - 1) / (gamma * gamma), ratio = fraction / (1 - fraction);
  return 1 - f * ratio + ratio * ratio + (1 - f) * fraction * fraction;
}

QD_PORTABLE float evaluateBhabha(float energy, float fraction) {
  const float y = 1 / (computeGamma(energy) + 1), w = 1 - 2 * y, w3 = w * w * w;
  const float series = fraction * (2 - y * y - fraction * (w * (3 + y * y) - fraction * (w * w + w3 - fraction * w3)));
  return 1 - math::square(computeBeta(energy)) * series;
}

/// Returns the cross section divided by Rutherford's 1 / `fraction`².
QD_PORTABLE float evaluateIonisation(Particle particle, float energy, float fraction) {
  return particle == kElectron ? evaluateMoller(energy, fraction) : evaluateBhabha(energy, fraction);
}

QD_PORTABLE float screening(const Material& material, float x) {
  return math::max(0.0F, material.screening.g0 - 4 * math::log(1 + material.screening.g1 * x));
}

/// Returns the cross section multiplied by the energy `photon`.
QD_PORTABLE float evaluateBremsstrahlung(const Material& material, float energy, float photon) {
  const float total = energy + kElectronMass, z = photon / total;
  return (4.0F / 3 * (1 - z) + z * z) * screening(material, z / (energy - photon + kElectronMass));
}

/// Returns the range of the fraction of `energy` that a scattered photon can keep.
QD_PORTABLE Interval getComptonFractions(float energy) { return {kElectronMass / (kElectronMass + 2 * energy), 1}; }

/// Returns 1 − cos θ.
QD_PORTABLE float computeComptonVersine(float energy, float fraction) {
  return (1 - fraction) * kElectronMass / (fraction * energy);
}

/// Returns Klein and Nishina's cross section multiplied by `fraction`.
QD_PORTABLE float evaluateCompton(float energy, float fraction) {
  const float versine = computeComptonVersine(energy, fraction);
  return 1 + fraction * fraction - fraction * versine * (2 - versine);
}

/// Returns Heitler's cross section multiplied by `fraction`.
QD_PORTABLE float evaluateAnnihilation(float gamma, float fraction) {
  return 1 - fraction + (2 * gamma * fraction - 1) / (fraction * math::square(gamma + 1));
}

QD_PORTABLE float evaluatePairProduction(const Material& material, float energy, float fraction) {
  const float product = fraction * (1 - fraction);
  return (1 - 4.0F / 3 * product) * screening(material, 1 / (energy * product)) / screening(material, 4 / energy);
}

}  // namespace calorimeter
