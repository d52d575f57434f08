// Geant4's TestEm3: layers of lead and liquid argon along x, in vacuum. Units are MeV and mm.
#pragma once

#include <quadrille/portable.h>

namespace calorimeter {

inline constexpr int kLayerCount = 50;
/// Even slabs are lead, and odd ones argon.
inline constexpr int kSlabCount = 2 * kLayerCount;
inline constexpr float kHalfWidth = 200;

enum MaterialIndex { kLead, kArgon, kMaterialCount };

struct Material {
  float thickness;
  float atomicNumber, excitationEnergy, radiationLength;
  /// Sternheimer's parameters of the density effect.
  struct {
    float c, x0, x1, a, n, delta0;
  } density;
  /// Production cuts: a secondary below these energies, with a range under 0.7 mm, is part of the continuous loss.
  float electronCut, photonCut;
  float collisionScale;  // 2π r_e² × the density of electrons
  struct {
    float g0, g1;
  } screening;
  // The next three are fits to Geant4's cross sections.
  struct {
    float scale, b1, b2, b3;
  } bremsstrahlung;
  struct {
    float c1, c2, c3, c4;
  } pair;
  struct {
    float q1, q2, q3, q4;
  } photoelectric;
  /// The binding energies of the K shell, and of the L shell, which applies below the K edge.
  float bindingEnergy, outerBindingEnergy;
};

QD_PORTABLE constexpr Material lead() {
  return {.thickness = 2.3F,
          .atomicNumber = 82,
          .excitationEnergy = 823e-6F,
          .radiationLength = 5.6125F,
          .density = {6.2018F, 0.3776F, 3.8073F, 0.09359F, 3.1608F, 0.14F},
          .electronCut = 1.007F,
          .photonCut = 0.0947F,
          .collisionScale = 0.13495F,
          .screening = {13.60F, 14.72F},
          .bremsstrahlung = {0.01304F, 0.47F, 0.727F, 0.36F},
          .pair = {0.1358F, 2.37F, 99.8F, 0.377F},
          .photoelectric = {4.745e-3F, 1.002e-2F, 6.208e-3F, 2.901F},
          .bindingEnergy = 0.088F,
          .outerBindingEnergy = 0.015F};
}

/// Argon's K edge is below the photon tracking cut.
QD_PORTABLE constexpr Material argon() {
  return {.thickness = 5.7F,
          .atomicNumber = 18,
          .excitationEnergy = 188e-6F,
          .radiationLength = 140.03F,
          .density = {5.2146F, 0.2F, 3, 0.19559F, 3, 0},
          .electronCut = 0.274F,
          .photonCut = 0.0052F,
          .collisionScale = 0.01890F,
          .screening = {16.86F, 24.40F},
          .bremsstrahlung = {4.219e-4F, 0.019F, 2.12F, 0.075F},
          .pair = {0.005477F, 3.15F, 102, 0.402F},
          .photoelectric = {3.767e-6F, 4.085e-6F, 4.372e-6F, 3.206F},
          .bindingEnergy = 0.0032F,
          .outerBindingEnergy = 0};
}

/// Both require 0 ≤ `slab` < `kSlabCount`.
QD_PORTABLE constexpr int getMaterialIndex(int slab) { return slab & 1; }
QD_PORTABLE constexpr Material getMaterial(int slab) { return getMaterialIndex(slab) == kLead ? lead() : argon(); }

}  // namespace calorimeter
