// Unit vectors, and the distributions of scattering angles.
#pragma once

#include <quadrille/random.h>

#include "particles.h"

namespace calorimeter {

using quadrille::Random;

struct Vector {
  float x, y, z;
};

/// Returns `a` + `scale` × `b`.
QD_PORTABLE Vector addScaled(Vector a, float scale, Vector b) {
  return {math::fma(scale, b.x, a.x), math::fma(scale, b.y, a.y), math::fma(scale, b.z, a.z)};
}

QD_PORTABLE Vector operator*(float scale, Vector v) { return {scale * v.x, scale * v.y, scale * v.z}; }

/// Returns the unit vector along `v`, or the beam direction if `v` is zero.
QD_PORTABLE Vector normalise(Vector v) {
  const float length2 = math::fma(v.x, v.x, math::fma(v.y, v.y, v.z * v.z));
  return length2 > 0 ? 1 / math::sqrt(length2) * v : Vector{1, 0, 0};
}

/// Returns a unit vector at the polar angle `cosTheta` to the unit vector `axis`, with a random azimuth. The basis is
/// that of Duff et al., JCGT 6 (2017) 1.
QD_PORTABLE Vector drawDirection(Vector axis, float cosTheta, Random& random) {
  const float cos = math::min(math::max(cosTheta, -1.0F), 1.0F), sin = math::sqrt((1 - cos) * (1 + cos));
  const auto azimuth = math::onUnitCircle(random.uniform());
  const float sign = axis.z < 0 ? -1 : 1, a = -1 / (sign + axis.z), b = axis.x * axis.y * a;
  const Vector first{1 + sign * axis.x * axis.x * a, sign * b, -sign * axis.x};
  const Vector second{b, sign + axis.y * axis.y * a, -axis.y};
  return normalise(addScaled(addScaled(cos * axis, sin * azimuth.cos, first), sin * azimuth.sin, second));
}

QD_PORTABLE Vector drawIsotropicDirection(Random& random) {
  return drawDirection({0, 0, 1}, 2 * random.uniform() - 1, random);
}

/// Returns a direction that is isotropic in the rest frame of an electron that moves along `axis` with kinetic
/// `energy`.
QD_PORTABLE Vector drawForwardDirection(Vector axis, float energy, Random& random) {
  const float atRest = 2 * random.uniform() - 1, beta = computeBeta(energy);
  return drawDirection(axis, (atRest + beta) / (1 + atRest * beta), random);
}

/// Returns the direction of `momentum` × `direction` − `takenMomentum` × `takenDirection`.
QD_PORTABLE Vector computeRecoilDirection(float momentum, Vector direction, float takenMomentum,
                                          Vector takenDirection) {
  return normalise(addScaled(momentum * direction, -takenMomentum, takenDirection));
}

}  // namespace calorimeter
