// The event generator: collisions and the particles that they produce.
#pragma once

#include <array>
#include <vector>

#include "particle.h"
#include "quadrille/pixel/geometry.h"
#include "random.h"

namespace quadrille::simulation {

/// The process of an event's first collision.
enum class Signal { jets, muon, heavyIon };

struct GeneratorSettings {
  Signal signal = Signal::jets;
  float pileup = 50;                   // mean number of soft collisions
  std::array<float, 2> muonPt{1, 10};  // minimum and maximum in GeV; drawn uniformly in log pT
  int subcollisionCount = 250;         // soft collisions at the vertex of `Signal::heavyIon`
};

struct GeneratedEvent {
  std::vector<Vector3> collisions;
  std::vector<Particle> particles;
};

/// Generates the signal collision and the pile-up of `settings`, at positions distributed as `beam`.
GeneratedEvent generateEvent(const GeneratorSettings& settings, const pixel::BeamSpot& beam, Random& random);

}  // namespace quadrille::simulation
