// The particle types and their processes.
#pragma once

#include <quadrille/elementary.h>

namespace calorimeter {

namespace math = quadrille::math;

inline constexpr float kElectronMass = 0.510999F;

enum Particle { kElectron, kPositron, kPhoton, kParticleCount };

enum Process {
  kIonisation,  // Møller or Bhabha scattering
  kBremsstrahlung,
  kAnnihilation,
  kAnnihilationAtRest,
  kCompton,
  kPairProduction,
  kPhotoelectric,
  kProcessCount
};

/// A particle's processes are consecutive. Up to the first `kRateCount` of them happen in flight, and have a rate.
inline constexpr int kRateCount = 3, kMaxProcesses = 4;

QD_PORTABLE constexpr Process getFirstProcess(Particle particle) {
  return particle == kPhoton ? kCompton : kIonisation;
}
QD_PORTABLE constexpr int getProcessCount(Particle particle) {
  return particle == kElectron ? 2 : particle == kPositron ? 4 : 3;
}

/// Returns the kinetic energy below which `particle` stops.
QD_PORTABLE constexpr float getTrackingCut(Particle particle) { return particle == kPhoton ? 0.01F : 0.1F; }

// The kinematics of an electron or positron with the kinetic `energy`.
QD_PORTABLE float computeGamma(float energy) { return energy * (1 / kElectronMass) + 1; }
QD_PORTABLE float computeMomentum(float energy) { return math::sqrt(energy * (energy + 2 * kElectronMass)); }
QD_PORTABLE float computeBeta(float energy) { return computeMomentum(energy) / (energy + kElectronMass); }

}  // namespace calorimeter
