// Particle species and states. Units are cm and GeV.
#pragma once

#include <cmath>
#include <cstdint>

#include "vector3.h"

namespace quadrille::simulation {

struct Species {
  int pdgId;  // of the positive or neutral particle
  float mass;
  bool isHadron;
};

inline constexpr Species kPhoton{22, 0, false};
inline constexpr Species kElectron{-11, 0.000511F, false};
inline constexpr Species kMuon{-13, 0.10566F, false};
inline constexpr Species kPion{211, 0.13957F, true};
inline constexpr Species kKaon{321, 0.49368F, true};
inline constexpr Species kProton{2212, 0.93827F, true};
inline constexpr Species kNeutron{2112, 0.93957F, true};
inline constexpr Species kKaonShort{310, 0.49761F, true};
inline constexpr Species kKaonLong{130, 0.49761F, true};
inline constexpr Species kLambda{3122, 1.11568F, true};

struct Particle {
  Species species;
  int charge;
  Vector3 position, momentum;
  int collision;             // the index of the collision that the particle descends from
  bool isPrimary;            // produced in the collision itself
  std::uint8_t flavour = 0;  // as in `pixel::TrueOrigins`

  float getEnergy() const { return std::sqrt(dot(momentum, momentum) + species.mass * species.mass); }

  /// Returns a secondary particle at this particle's position.
  Particle makeDaughter(const Species& daughterSpecies, int daughterCharge, const Vector3& daughterMomentum) const {
    return {.species = daughterSpecies,
            .charge = daughterCharge,
            .position = position,
            .momentum = daughterMomentum,
            .collision = collision,
            .isPrimary = false};
  }
};

}  // namespace quadrille::simulation
