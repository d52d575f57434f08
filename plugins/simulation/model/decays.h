// The decays of strange, c and b hadrons.
#pragma once

#include <vector>

#include "particle.h"
#include "random.h"

namespace quadrille::simulation {

/// Appends `particle` to `particles` if it is stable, and otherwise the stable products of its decay chain.
void addStableParticles(Particle particle, std::vector<Particle>& particles, Random& random);

/// Returns a random hadron with the position and momentum of `quark`. `quark.flavour` must be charm or bottom.
Particle drawHeavyHadron(Particle quark, Random& random);

}  // namespace quadrille::simulation
