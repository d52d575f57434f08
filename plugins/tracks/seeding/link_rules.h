// The cuts that decide whether two hits form a doublet, and whether two doublets form a link. No cut branches or
// divides, so that loops over hits vectorise. Positions are relative to the beam spot, in cm.
#pragma once

#include <limits>

#include "link_cuts.h"

namespace quadrille::pixel {

/// The properties of a hit that the doublet cuts use.
struct PolarHit {
  /// Marks an unreliable cluster size. The cuts on sizes are written so that NaN passes them.
  static constexpr float kNoSize = std::numeric_limits<float>::quiet_NaN();

  float r, z;
  float phi;   // an integer, in φ units
  float size;  // along local y, in eighths of a pixel, or `kNoSize`
};

struct PointRZ {
  float r, z;
};

template <class F>
struct Point {
  F x, y, z;
};

/// Returns the azimuth of (`x`, `y`) in φ units, in [−`kHalfTurn`, `kHalfTurn`).
QD_PORTABLE int computeIntegerPhi(float x, float y) {
  const int phi = math::toInt(::rintf(math::atan2(y, x) * (kHalfTurn / math::kPi)), -kHalfTurn, kHalfTurn);
  return phi == kHalfTurn ? -kHalfTurn : phi;
}

/// Returns `sizeY`, or 0 if it is unreliable: at the edge of `module`, or on an odd ladder without ideal conditions.
QD_PORTABLE int getUsableSize(const SizeCuts& cuts, int module, int sizeY) {
  const unsigned isImperfect = unsigned(module - cuts.imperfectModuleCount) >> 31U;
  const auto isOnOddLadder = unsigned(int((float(module) + 0.5F) * cuts.laddersPerModule));
  return math::max(sizeY, 0) * int(1 - (isImperfect & isOnOddLadder));
}

/// The cuts on the inner hit alone: its z range and, from barrel to disk, its minimum size.
QD_PORTABLE bool canBeInner(const PairCuts& pair, PolarHit hit) {
  return (hit.z >= pair.minZ) & (hit.z <= pair.maxZ) & !(hit.size < pair.minSize);
}

/// The cuts on |Δφ| and Δr. Requires that the two φ do not differ by a wrap-around; see `HitIndex`.
QD_PORTABLE bool passesPhiAndRCuts(const PairCuts& pair, PolarHit inner, PolarHit outer) {
  return (math::square(outer.phi - inner.phi) <= math::square(pair.maxDeltaPhi)) &
         (outer.r - inner.r <= pair.maxDeltaR);
}

/// The line through both hits in r–z must reach r = 0 within `maxZ0`: |z_i r_o − r_i z_o| ≤ maxZ0 × Δr. This also
/// rejects Δr < 0.
QD_PORTABLE bool passesZ0Cut(const CommonCuts& cuts, PolarHit inner, PolarHit outer) {
  return math::abs(math::fma(inner.z, outer.r, -(inner.r * outer.z))) <= cuts.maxZ0 * (outer.r - inner.r);
}

/// The circle through the beam and both hits must have at least the radius R of the minimum pT. For small Δφ, that is
/// Δφ² (4R² − r_i r_o) ≤ Δr².
QD_PORTABLE bool passesPtCut(const CommonCuts& cuts, PolarHit inner, PolarHit outer) {
  constexpr float kRadians2 = math::kPi / kHalfTurn * math::kPi / kHalfTurn;
  return math::square(outer.phi - inner.phi) * math::fma(inner.r, -kRadians2 * outer.r, kRadians2 * cuts.diameter2) <=
         math::square(outer.r - inner.r);
}

/// From barrel to barrel: a track crosses both layers at one polar angle, so its clusters have similar lengths. The cut
/// is symmetric in `hit` and `partner`.
QD_PORTABLE bool passesSizeChangeCut(const PairCuts& pair, PolarHit hit, PolarHit partner) {
  return !(partner.size > hit.size + pair.maxSizeChange) & !(partner.size < hit.size - pair.maxSizeChange);
}

/// From barrel to disk: the length of the barrel cluster must be within `maxError` of `perSlope` × |Δz| / Δr,
/// rounded to an integer. Half a unit of extra tolerance replaces the rounding.
QD_PORTABLE bool passesSizeSlopeCut(const CommonCuts& cuts, PolarHit inner, PolarHit outer) {
  const float dr = outer.r - inner.r;
  const float excess = math::fma(cuts.sizes.perSlope, math::abs(outer.z - inner.z), -(inner.size * dr));
  return !(math::abs(excess) > (cuts.sizes.maxError + 0.5F) * dr);
}

/// The geometric cuts on a doublet. `canBeInner` and the cuts on sizes are separate.
QD_PORTABLE bool passesGeometricCuts(const CommonCuts& cuts, const PairCuts& pair, PolarHit inner, PolarHit outer) {
  return passesPhiAndRCuts(pair, inner, outer) & passesZ0Cut(cuts, inner, outer) & passesPtCut(cuts, inner, outer);
}

/// The link cut in r–z, where a track is nearly straight. With A twice the area of the triangle of the hits, and d the
/// distance from `inner` to `outer`, it requires `ptOverMaxTheta` × A ≤ d × |Δr|.
QD_PORTABLE bool isAlignedInRZ(PointRZ inner, PointRZ middle, PointRZ outer, float ptOverMaxTheta) {
  const float dr = inner.r - outer.r, dz = inner.z - outer.z;
  const float scaledArea =
      math::fma(dz, ptOverMaxTheta * (inner.r - middle.r), -(dr * (ptOverMaxTheta * (inner.z - middle.z))));
  return scaledArea * scaledArea <= math::fma(dz, dz, dr * dr) * (dr * dr);
}

/// A circle by its curvature and its normal at the origin. Unlike a centre and a radius, these stay accurate for a
/// straight track. Both are scaled by `length`, the length of the normal, which avoids a division.
template <class F>
struct CircleThrough {
  /// The circle through the origin, (`ax`, `ay`) and (`bx`, `by`).
  QD_PORTABLE CircleThrough(F ax, F ay, F bx, F by) {
    const F a2 = ax * ax + ay * ay, b2 = bx * bx + by * by;
    normalX = a2 * by - b2 * ay;
    normalY = b2 * ax - a2 * bx;
    curvature = F(2.0F) * (ax * by - ay * bx);
    length = math::sqrt(normalX * normalX + normalY * normalY);
  }

  /// The centre is at normal / curvature.
  F curvature, normalX, normalY, length;
};

/// The link cuts in x–y: the circle through the three hits must have a curvature of at most `maxCurvature`, and must
/// pass the beam at less than `maxTip`.
template <class F>
QD_PORTABLE auto passesCircleCuts(Point<F> inner, Point<F> middle, Point<F> outer, F maxCurvature, F maxTip) {
  const CircleThrough<F> circle(inner.x - middle.x, inner.y - middle.y, outer.x - middle.x, outer.y - middle.y);
  const F k = circle.curvature;
  // The distance from the beam is |centre| − radius, which cancels for a straight track. So it is computed as
  // (|centre|² − radius²) / (|centre| + radius), with numerator and denominator multiplied by k.
  const F power = k * (middle.x * middle.x + middle.y * middle.y) +
                  F(2.0F) * (middle.x * circle.normalX + middle.y * circle.normalY);
  const F centre =
      math::sqrt(math::square(k * middle.x + circle.normalX) + math::square(k * middle.y + circle.normalY));
  return (math::abs(k) <= maxCurvature * circle.length) & (math::abs(power) < maxTip * (circle.length + centre));
}

}  // namespace quadrille::pixel
