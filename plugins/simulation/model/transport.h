// Propagates particles through the detector.
#pragma once

#include <vector>

#include "layout.h"
#include "particle.h"
#include "random.h"

namespace quadrille::simulation {

/// A charged particle on the mid-plane of a sensor, in the module's frame.
struct Crossing {
  int particle, module;
  Vector3 position, direction;
  float ionisation;  // 1 for a relativistic particle
};

/// Propagates each of `particles` through `layout` until it stops or exits, and appends its secondaries to `particles`.
/// The entries of `particles` keep their initial states. Returns the crossings, sorted by particle and path length.
std::vector<Crossing> transportParticles(const Layout& layout, std::vector<Particle>& particles, Random& random);

}  // namespace quadrille::simulation
