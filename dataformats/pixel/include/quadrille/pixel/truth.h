/// @file
/// The Monte Carlo truth of a simulated event. Global positions are relative to the beam spot, like those of hits.
#pragma once

#include <array>
#include <cstdint>

#include "quadrille/pixel/products.h"

namespace quadrille::pixel {

/// The collisions. Row 0 is the hard scatter, the origin of the single muon, or the heavy-ion collision.
struct TrueVertices {
  static constexpr auto kName = "true_vertices";
  Column<float, "x", "cm"> x;
  Column<float, "y", "cm"> y;
  Column<float, "z", "cm"> z;
};

/// The charged particles from collisions and from decays of b and c hadrons, and all others that cross a sensor. The
/// track parameters are those of a particle's initial helix.
struct TrueParticles {
  static constexpr auto kName = "true_particles";
  Column<int, "pdg_id"> pdgId;
  /// The row index in `TrueVertices` of the collision that the particle descends from, or −1 if that is unknown.
  Column<int, "vertex"> vertex;
  /// 1 if the particle was produced in the collision; 0 if in a decay or in material.
  Column<std::uint8_t, "primary"> primary;
  /// The number of layers that the particle crosses.
  Column<std::uint8_t, "layers"> layers;
  Column<float, "phi", "rad"> phi;
  Column<float, "tip", "cm"> tip;
  Column<float, "q_over_pt", "1/GeV"> qOverPt;
  Column<float, "cot_theta"> cotTheta;
  Column<float, "zip", "cm"> zip;
  Column<float, "pt", "GeV"> pt;
  Column<float, "eta"> eta;
};

/// The values of `TrueOrigins::flavour`, which are the PDG ids of the quarks.
inline constexpr std::uint8_t kNoFlavour = 0, kCharmFlavour = 4, kBottomFlavour = 5;

/// One row per row of `TrueParticles`: where, with which momentum and in which decay it was produced.
struct TrueOrigins {
  static constexpr auto kName = "true_origins";
  using RefersTo = TrueParticles;
  Column<std::array<float, 3>, "position", "cm"> position;
  Column<std::array<float, 3>, "momentum", "GeV"> momentum;
  /// `kBottomFlavour` for a decay product of a b hadron or of the c hadron from its decay, `kCharmFlavour` for one of
  /// another c hadron, and otherwise `kNoFlavour`. Products of K⁰ decays and of interactions in material have no
  /// flavour.
  Column<std::uint8_t, "flavour"> flavour;
};

/// The points where particles cross the mid-planes of sensors, sorted by particle and then by path length.
struct TrueHits {
  static constexpr auto kName = "true_hits";
  /// A row index of `TrueParticles`.
  Column<int, "particle"> particle;
  Column<std::uint16_t, "module"> module;
  Column<float, "local_x", "cm"> localX;
  Column<float, "local_y", "cm"> localY;
  /// The displacement from the particle's entry into the sensor to its exit.
  Column<float, "path_x", "cm"> pathX;
  Column<float, "path_y", "cm"> pathY;
};

/// The particles that each hit belongs to, sorted by hit. A hit of noise has no row, and a merged hit has several, of
/// which the nearest particle's is the first.
struct HitParticles {
  static constexpr auto kName = "hit_particles";
  using RefersTo = Hits;
  Column<int, "hit"> hit;
  /// A row index of `TrueParticles`.
  Column<int, "particle"> particle;
};

/// A point of a particle's path, in cm relative to the beam spot, and its momentum there in GeV.
struct ParticleState {
  std::array<float, 3> position, momentum;
  float charge;
};

/// Sets the columns from `phi` to `eta` of `row` of `particles` to those of the helix through `state`, or to 0 if it
/// has no transverse momentum. `ptPerRadius` is the magnetic field, in GeV/cm.
QD_EXPORT void setTrackParameters(const Rows<TrueParticles>& particles, int row, const ParticleState& state,
                                  float ptPerRadius);

}  // namespace quadrille::pixel
