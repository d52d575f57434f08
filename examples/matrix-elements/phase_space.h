// Flat two-body phase space in the centre-of-mass frame.
#pragma once

#include <quadrille/elementary.h>
#include <quadrille/random.h>

#include "tables.h"

namespace eemumu {

/// The e⁺ runs along +z. All points have the same weight.
QD_PORTABLE Collision drawCollision(double sqrtS, quadrille::Random random) {
  const double energy = sqrtS / 2;
  const double z = energy * (2 * random.uniformDouble() - 1);
  const auto azimuth = quadrille::math::onUnitCircle(random.uniformDouble());
  // From the rounded z, so that a muon close to a beam is massless to full precision.
  const double pt = quadrille::math::sqrt((energy - z) * (energy + z));
  const double x = pt * azimuth.cos, y = pt * azimuth.sin;
  return {{energy, 0, 0, energy}, {energy, 0, 0, -energy}, {energy, x, y, z}, {energy, -x, -y, -z}};
}

}  // namespace eemumu
