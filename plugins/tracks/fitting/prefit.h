// The first approximation of a track, around which both fits linearise.
#pragma once

#include <array>

#include "seeding/link_rules.h"
#include "track_state.h"

namespace quadrille::pixel {

/// The helix through the first, middle and last hit, each hit's coordinates relative to it, and the multiple scattering
/// between the hits.
///
/// No step subtracts two lengths of the order of the radius, which is 88 m at 100 GeV, so single precision suffices.
template <class F, int N>
struct Prefit {
  QD_DEVICE Prefit(const std::array<FitHit<F>, N>& hits, const FitSettings& settings) {
    const Vector<F, 2> first = hits[0].getXY(), middle = hits[N / 2].getXY() - first,
                       last = hits[N - 1].getXY() - first;
    const CircleThrough<F> circle(middle[0], middle[1], last[0], last[1]);
    // The radius of exactly collinear hits is infinite, which makes the fit NaN.
    const F scale = F(1.0F) / circle.length, radius = circle.length / math::abs(circle.curvature);
    curvature = math::abs(circle.curvature) * scale;
    // The charge is −1 if this circle runs counter-clockwise. Any other sign would reverse the arcs and flip cot θ.
    charge = math::choose(circle.curvature > F(0.0F), F(-1.0F), F(1.0F));
    const Vector<F, 2> firstNormal(charge * circle.normalX * scale, charge * circle.normalY * scale);

    // Vectors from the centre are in units of the radius.
    const Vector<F, 2> toBeam = firstNormal - curvature * first;
    for (int i = 0; i < N; ++i) {
      const Vector<F, 2> step = hits[i].getXY() - first, toHit = firstNormal + curvature * step;
      arc[i] = charge * radius * math::atan2(curvature * cross<F>(hits[i].getXY(), toBeam), dot(toHit, toBeam));
      const bool isOnCircle = i == 0 || i == N / 2 || i == N - 1;
      const F length = isOnCircle ? F(1.0F) : math::sqrt(dot(toHit, toHit));
      normal[i] = toHit * (F(1.0F) / length);
      distance[i] =
          isOnCircle ? F(0.0F) : (F(2.0F) * dot(firstNormal, step) + curvature * dot(step, step)) / (F(1.0F) + length);
    }

    slope = (hits[N - 1].position[2] - hits[0].position[2]) / (arc[N - 1] - arc[0]);
    secant2 = F(1.0F) + slope * slope;
    cosine = F(1.0F) / math::sqrt(secant2);
    for (int i = 0; i < N; ++i) {
      along[i] = cosine * (arc[i] + slope * hits[i].position[2]);
      across[i] = cosine * (hits[i].position[2] - slope * arc[i]);
    }

    // Highland's formula: over m radiation lengths, θ = (13.6 MeV / p) √m (1 + 0.038 ln m), with p² = pT² (1 + t²).
    const F pt = math::min(F(settings.maxScatteringPt), F(settings.field) * radius);
    const F perRadiationLength = F(settings.scatteringScale * 0.0136F * 0.0136F) / (pt * pt * secant2);
    for (int i = 0; i < N - 1; ++i) {
      const F material = math::abs(along[i + 1] - along[i]) * F(settings.radiationLengthsPerCm);
      scattering[i] = perRadiationLength * material * math::square(F(1.0F) + F(0.038F) * math::log(material));
    }
    firstScattering = F(settings.firstScatteringScale) * scattering[0];
  }

  F curvature;  // 1/R
  F charge;
  std::array<Vector<F, 2>, N> normal;  // n: the unit vector from the centre to the hit
  Vector<F, N> distance;               // D: of the hit from the circle, along n
  Vector<F, N> arc;                    // s: the arc length from the closest approach to the beam
  F slope, secant2, cosine;            // t = dz/ds, 1 + t², and c = 1 / √(1 + t²)
  Vector<F, N> along, across;          // S and Z: (s, z) rotated so that S runs along the track
  Vector<F, N - 1> scattering;         // θ²: the variance of the scattering angle from each hit to the next
  F firstScattering;                   // the same between the beam and the first hit
};

}  // namespace quadrille::pixel
