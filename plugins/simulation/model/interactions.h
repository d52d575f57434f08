// The interactions of particles with material.
#pragma once

#include <vector>

#include "layout.h"
#include "particle.h"
#include "random.h"

namespace quadrille::simulation {

/// Returns the thickness of `material` in mean free paths of `species`, or 0 if that species is never absorbed.
float countFreePaths(const Material& material, const Species& species);

/// Converts a photon into an electron pair, or a hadron into a nuclear shower. Appends the products to `secondaries`.
void absorbParticle(const Particle& particle, std::vector<Particle>& secondaries, Random& random);

/// Applies the energy loss and multiple scattering of a thin layer of `radiationLengths` to the charged `particle`, and
/// appends any δ ray to `secondaries`. Returns false if the particle stops.
bool applyLossAndScattering(float radiationLengths, Particle& particle, std::vector<Particle>& secondaries,
                            Random& random);

/// Returns the ionisation density of `particle` relative to that of a relativistic particle.
float getRelativeIonisation(const Particle& particle);

}  // namespace quadrille::simulation
