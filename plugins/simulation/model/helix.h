// The trajectory of a particle in a uniform magnetic field.
#pragma once

#include <limits>

#include "particle.h"
#include "series.h"

namespace quadrille::simulation {

inline constexpr float kUnreachable = std::numeric_limits<float>::infinity();

/// A trajectory, given by one of its points and the unit tangent there. Path lengths are in cm from that point.
struct Helix {
  Vector3 position, direction;
  float rotationRate;  // rad/cm, anticlockwise

  /// Requires that the momentum of `particle` is not zero. `ptPerRadius` is the field along z, in GeV/cm.
  static Helix fromParticle(const Particle& particle, float ptPerRadius) {
    const float inverseMomentum = 1 / norm(particle.momentum);
    return {particle.position, inverseMomentum * particle.momentum, -particle.charge * ptPerRadius * inverseMomentum};
  }

  /// Returns r dr/ds, which is positive while the trajectory moves away from the z axis.
  float getRadialRate() const { return position.x * direction.x + position.y * direction.y; }

  /// Returns the signed distance by which the tangent passes to the left of the z axis, times sin θ.
  float getLeftOffset() const { return position.y * direction.x - position.x * direction.y; }

  /// Returns the same helix at the path length `length`, which may be negative.
  Helix advance(float length) const {
    if (rotationRate == 0) return {position + length * direction, direction, 0};
    const auto [sin, cos] = series::sinCos(rotationRate * length / 2);
    const auto rotateByHalfAngle = [sin = sin, cos = cos](const Vector3& a) {
      return Vector3{cos * a.x - sin * a.y, sin * a.x + cos * a.y, a.z};
    };
    const Vector3 chord = rotateByHalfAngle(direction);
    const float chordLength = sin * (2 / rotationRate);
    return {position + Vector3{chordLength * chord.x, chordLength * chord.y, length * chord.z},
            rotateByHalfAngle(chord), rotationRate};
  }

  /// Returns the path length to the next crossing of the cylinder of `radius` around z, or `kUnreachable`. The crossing
  /// is outward if `sense` is 1, and inward if it is −1.
  float getLengthToCylinder(float radius, float sense) const {
    const float gap = radius * radius - position.x * position.x - position.y * position.y;
    const float radialRate = getRadialRate();
    if (sense * gap <= 0 && sense * radialRate > 0) return 0;
    // T = 2 tan(angle / 2) / `rotationRate` solves a T² + 2 `radialRate` T = `gap`, which is accurate even for a
    // straight path.
    const float a = direction.x * direction.x + direction.y * direction.y +
                    rotationRate * (getLeftOffset() - rotationRate * gap / 4);
    const float discriminant = radialRate * radialRate + a * gap;
    if (discriminant <= 0) return kUnreachable;
    const float root = sense * std::sqrt(discriminant);
    const float rate = std::abs(rotationRate);
    const bool isApproaching = sense * radialRate > 0;
    const float numerator = isApproaching ? gap : root - radialRate;
    const float denominator = isApproaching ? radialRate + root : a;
    if (rotationRate == 0) return numerator * denominator > 0 ? numerator / denominator : kUnreachable;
    return math::atan2(rate / 2 * std::abs(numerator), std::copysign(1.F, numerator) * denominator) * (2 / rate);
  }
};

}  // namespace quadrille::simulation
