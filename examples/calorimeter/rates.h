// Rates per mm and the stopping power, as functions of the kinetic energy. They run once, on the host, to fill tables.
#pragma once

#include <algorithm>
#include <cmath>
#include <numbers>

#include "spectra.h"

namespace calorimeter {

/// Integrates `function` from `low` to `high` by the midpoint rule.
template <class Function>
double integrate(double low, double high, Function function) {
  constexpr int kSliceCount = 400;
  const double width = std::max(high - low, 0.0) / kSliceCount;
  double sum = 0;
  for (int slice = 0; slice < kSliceCount && width > 0; ++slice) sum += function(low + (slice + 0.5) * width);
  return sum * width;
}

/// ∫ function(x) / x dx, which is 0 over an empty interval.
template <class Function>
double integrateOverLog(Interval interval, Function function) {
  return integrate(std::log(interval.low), std::log(interval.high),
                   [&](double log) { return function(std::exp(log)); });
}

inline double computeCollisionFactor(const Material& material, double energy) {
  return material.collisionScale * kElectronMass / math::square(computeBeta(energy));
}

inline double computeIonisationRate(Particle particle, const Material& material, double energy) {
  const auto shape = [&](double fraction) { return evaluateIonisation(particle, energy, fraction) / fraction; };
  return computeCollisionFactor(material, energy) / energy *
         integrateOverLog(getIonisationFractions(particle, material, energy), shape);
}

inline double computeBremsstrahlungFactor(Particle particle, const Material& material, double energy) {
  const auto fit = material.bremsstrahlung;
  const double factor = fit.scale * (1 + fit.b1 / std::pow(std::max(energy, 0.2), fit.b2));
  return particle == kPositron ? factor * energy / (energy + fit.b3) : factor;
}

inline double computeBremsstrahlungRate(Particle particle, const Material& material, double energy) {
  const auto shape = [&](double photon) { return evaluateBremsstrahlung(material, energy, photon); };
  return computeBremsstrahlungFactor(particle, material, energy) *
         integrateOverLog({material.photonCut, float(energy)}, shape);
}

inline double computeDensityEffect(const Material& material, double energy) {
  const auto fit = material.density;
  const double x = std::log10(computeMomentum(energy) / kElectronMass);
  if (x < fit.x0) return fit.delta0 * std::pow(10, 2 * (x - fit.x0));
  return 4.6052 * x - fit.c + (x < fit.x1 ? fit.a * std::pow(fit.x1 - x, fit.n) : 0);
}

/// The term of Berger and Seltzer's formula in which electrons and positrons differ.
inline double computeChargeTerm(Particle particle, double energy) {
  const double tau = energy / kElectronMass, gamma = tau + 1, beta2 = math::square(computeBeta(energy)),
               y = 1 / (gamma + 1);
  if (particle == kElectron) return 1 - beta2 + (tau * tau / 8 - (2 * tau + 1) * std::numbers::ln2) / (gamma * gamma);
  return 2 * std::numbers::ln2 - beta2 * (23 + y * (14 + y * (10 + 4 * y))) / 12;
}

/// Returns the loss in MeV/mm by collisions that create no secondary, and by photons below the production cut.
inline double computeStoppingPower(Particle particle, const Material& material, double energy) {
  const double logarithm =
      std::log(math::square(energy / material.excitationEnergy) * (energy / kElectronMass + 2) / 2);
  const double hardCollisions =
      integrateOverLog(getIonisationFractions(particle, material, energy),
                       [&](double fraction) { return evaluateIonisation(particle, energy, fraction); });
  const double softPhotons = integrate(0, std::min<double>(material.photonCut, energy),
                                       [&](double photon) { return evaluateBremsstrahlung(material, energy, photon); });
  return computeCollisionFactor(material, energy) * (logarithm + computeChargeTerm(particle, energy) -
                                                     computeDensityEffect(material, energy) - hardCollisions) +
         computeBremsstrahlungFactor(particle, material, energy) * softPhotons;
}

inline double computeAnnihilationRate(const Material& material, double energy) {
  const double gamma = computeGamma(energy), p = computeMomentum(energy) / kElectronMass;
  return material.collisionScale / (2 * (gamma + 1)) *
         ((gamma * gamma + 4 * gamma + 1) * std::log(gamma + p) / (p * p) - (gamma + 3) / p);
}

/// Returns the mean of 1 − cos θ per mm of multiple scattering, with Molière's screening.
inline double computeTransportRate(const Material& material, double energy) {
  constexpr double kAlpha = 1 / 137.036;
  const double z = material.atomicNumber, beta = computeBeta(energy),
               p2 = math::square(computeMomentum(energy) / kElectronMass);
  const double eta = 1.7e-5 * std::cbrt(z * z) * (1.13 + 3.76 * math::square(kAlpha * z / beta)) / p2;
  return material.collisionScale * (z + 1) / (p2 * beta * beta) * (std::log1p(1 / eta) - 1 / (1 + eta));
}

inline double computeComptonRate(const Material& material, double energy) {
  return material.collisionScale * kElectronMass / (2 * energy) *
         integrateOverLog(getComptonFractions(energy),
                          [&](double fraction) { return evaluateCompton(energy, fraction); });
}

inline double computePairRate(const Material& material, double energy) {
  const auto fit = material.pair;
  if (energy <= 2 * kElectronMass) return 0;
  return fit.c1 * std::pow(1 - 2 * kElectronMass / energy, fit.c2) / std::pow(1 + fit.c3 / energy, fit.c4);
}

inline double computePhotoelectricRate(const Material& material, double energy) {
  const auto fit = material.photoelectric;
  return fit.q1 / energy + fit.q2 / (energy * energy) + fit.q3 / std::pow(energy, fit.q4);
}

inline double computePhotoelectricRateBelowLeadEdge(double energy) { return 2.58e-3 / std::pow(energy, 2.69); }

}  // namespace calorimeter
