// A Kalman filter that follows a helix from hit to hit. Lengths are in cm, relative to the beam spot.
//
// The state is the point at the last hit, the direction and curvature in x–y, and cot θ. The filter treats two views as
// independent, as the fits do: the offset *across* the track in x–y, and the offset *along* z at a given arc length s.
#pragma once

#include "quadrille/math.h"

namespace quadrille::pixel {

/// The covariance of a hit in cylindrical coordinates. `phi` is the variance of r × φ.
struct alignas(16) HitVariance {
  /// Returns the variance of z − `cotTheta` × r.
  QD_DEVICE float getAlong(float cotTheta) const { return z + cotTheta * (cotTheta * r - 2 * rz); }

  float phi, r, z, rz;
};

struct FilterHit {
  float x, y, z;
  HitVariance variance;
};

/// The covariance of the offset to the left, the direction and the curvature.
struct AcrossCovariance {
  /// Returns the covariance after the arc length `s`.
  QD_DEVICE AcrossCovariance propagate(float s) const {
    const float half = s * s / 2;
    const float withOffset = offset + s * offsetAngle + half * offsetCurvature,
                withAngle = offsetAngle + s * angle + half * angleCurvature,
                withCurvature = offsetCurvature + s * angleCurvature + half * curvature;
    const float newAngleCurvature = angleCurvature + s * curvature;
    return {.offset = withOffset + s * withAngle + half * withCurvature,
            .offsetAngle = withAngle + s * withCurvature,
            .offsetCurvature = withCurvature,
            .angle = angle + s * (angleCurvature + newAngleCurvature),
            .angleCurvature = newAngleCurvature,
            .curvature = curvature};
  }

  float offset, offsetAngle, offsetCurvature, angle, angleCurvature, curvature;
};

/// The covariance of the offset in z and of cot θ.
struct AlongCovariance {
  /// Returns the covariance after the arc length `s`.
  QD_DEVICE AlongCovariance propagate(float s) const {
    const float newOffsetSlope = offsetSlope + s * slope;
    return {offset + s * (offsetSlope + newOffsetSlope), newOffsetSlope, slope};
  }

  float offset, offsetSlope, slope;
};

/// A hit's offsets from the prediction, and their variances.
struct Residual {
  QD_DEVICE float getChi2() const { return across * across / acrossVariance + along * along / alongVariance; }

  float forward, left;  // the hit's position in the frame of the track's direction
  float arc;            // negative for a hit behind the state
  float across, along, acrossVariance, alongVariance;
};

/// A helix by one of its points.
struct Trajectory {
  /// Returns 1 / sin² θ.
  QD_DEVICE float getCosecant2() const { return 1 + cotTheta * cotTheta; }

  float x, y, z;
  float directionX, directionY;  // a unit vector
  float curvature;               // positive for a track that turns anticlockwise
  float cotTheta;
};

struct TrackFilter : Trajectory {
  /// Starts at the hit `first` of a track that comes from the beam and also passes `last`. The beam enters as a
  /// measurement with `tipVariance`. `last` gives only the point of linearisation, so it can still be added.
  QD_DEVICE TrackFilter(const FilterHit& first, const FilterHit& last, float tipVariance)
      : Trajectory{first.x, first.y, first.z} {
    // These are large against any result, and small enough for single precision.
    constexpr float kCurvatureVariance = 0.01F * 0.01F, kPolarAngleVariance = 0.02F * 0.02F;
    const float dx = last.x - x, dy = last.y - y, r2 = x * x + y * y, chord2 = dx * dx + dy * dy;
    curvature = 2 * (x * dy - y * dx) / math::sqrt(r2 * chord2 * (last.x * last.x + last.y * last.y));
    const float r = math::sqrt(r2), sine = curvature * r / 2, cosine = math::sqrt(1 - sine * sine);
    directionX = (cosine * x - sine * y) / r;
    directionY = (cosine * y + sine * x) / r;
    cotTheta = (last.z - z) / getArc(chord2);
    const float offsetVariance = first.variance.phi;
    across = {.offset = offsetVariance,
              .offsetAngle = offsetVariance / r,
              .offsetCurvature = 0,
              .angle = (offsetVariance + tipVariance) / r2 + kCurvatureVariance * r2 / 4,
              .angleCurvature = kCurvatureVariance * r / 2,
              .curvature = kCurvatureVariance};
    along = {first.variance.getAlong(cotTheta), 0, kPolarAngleVariance * math::square(getCosecant2())};
  }

  /// Returns the arc length of a chord with the squared length `chord2`.
  QD_DEVICE float getArc(float chord2) const {
    return math::sqrt(chord2) * (1 + curvature * curvature * chord2 * (1.F / 24));
  }

  QD_DEVICE Residual getResidual(const FilterHit& hit) const {
    const float dx = hit.x - x, dy = hit.y - y, chord2 = dx * dx + dy * dy;
    const float forward = dx * directionX + dy * directionY, left = dy * directionX - dx * directionY;
    const float arc = forward < 0 ? -getArc(chord2) : getArc(chord2);
    return {.forward = forward,
            .left = left,
            .arc = arc,
            .across = left - curvature * chord2 / 2,
            .along = hit.z - z - cotTheta * arc,
            .acrossVariance = across.propagate(arc).offset + hit.variance.phi,
            .alongVariance = along.propagate(arc).offset + hit.variance.getAlong(cotTheta)};
  }

  /// Moves the state to `hit`, and adds it. `residual` is the result of `getResidual(hit)`.
  QD_DEVICE void addHit(const FilterHit& hit, const Residual& residual) {
    const AcrossCovariance a = across.propagate(residual.arc);
    const float acrossWeight = 1 / residual.acrossVariance, acrossPull = residual.across * acrossWeight;
    const float hitFraction = hit.variance.phi * acrossWeight;
    // The direction turns by the arc and by the correction, which is small.
    const float arcCosine = 1 - curvature * residual.left, arcSine = curvature * residual.forward;
    const float correction = a.offsetAngle * acrossPull;
    const float cosine = arcCosine - correction * arcSine, sine = arcSine + correction * arcCosine;
    const float newX = cosine * directionX - sine * directionY, newY = cosine * directionY + sine * directionX;
    const float scale = 1 / math::sqrt(newX * newX + newY * newY);
    directionX = newX * scale;
    directionY = newY * scale;
    x = hit.x + directionY * residual.across * hitFraction;
    y = hit.y - directionX * residual.across * hitFraction;
    curvature += a.offsetCurvature * acrossPull;
    across = {.offset = a.offset * hitFraction,
              .offsetAngle = a.offsetAngle * hitFraction,
              .offsetCurvature = a.offsetCurvature * hitFraction,
              .angle = a.angle - a.offsetAngle * a.offsetAngle * acrossWeight,
              .angleCurvature = a.angleCurvature - a.offsetAngle * a.offsetCurvature * acrossWeight,
              .curvature = a.curvature - a.offsetCurvature * a.offsetCurvature * acrossWeight};

    const AlongCovariance b = along.propagate(residual.arc);
    const float alongWeight = 1 / residual.alongVariance, alongFraction = hit.variance.getAlong(cotTheta) * alongWeight;
    z = hit.z - residual.along * alongFraction;
    cotTheta += b.offsetSlope * residual.along * alongWeight;
    along = {b.offset * alongFraction, b.offsetSlope * alongFraction,
             b.slope - b.offsetSlope * b.offsetSlope * alongWeight};
  }

  /// Adds multiple scattering, with the variance `angleVariance` of the direction in x–y.
  QD_DEVICE void scatter(float angleVariance) {
    across.angle += angleVariance;
    along.slope += angleVariance * getCosecant2();
  }

  /// Multiplies both covariances by `factor`.
  QD_DEVICE void inflate(float factor) {
    for (float* element : {&across.offset, &across.offsetAngle, &across.offsetCurvature, &across.angle,
                           &across.angleCurvature, &across.curvature, &along.offset, &along.offsetSlope, &along.slope})
      *element *= factor;
  }

  AcrossCovariance across;
  AlongCovariance along;
};

}  // namespace quadrille::pixel
