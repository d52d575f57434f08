/// @file
/// The exponential, trigonometric functions and angular distances, with the same bits on every backend. All are
/// branch-free, so a loop over them can be vectorised.
#pragma once

#include <cmath>
#include <concepts>
#include <cstdint>
#include <numbers>
#include <type_traits>

#include "quadrille/math.h"

namespace quadrille::math {

namespace detail {

/// Rounds `x` to the nearest integer. Requires |`x`| < 2²².
template <class F>
QD_PORTABLE F roundToInteger(F x) {
  constexpr F kRoundingOffset = std::is_same_v<F, float> ? 0x1.8p23 : 0x1.8p52;
  return (x + kRoundingOffset) - kRoundingOffset;
}

constexpr double computeFactorial(int n) {
  return n == 0 ? 1 : n * computeFactorial(n - 1);
}  // NOLINT(misc-no-recursion)

/// The sum of `x`ᵏ / (`First` + k × `Step`)! for k in [0, `TermCount`).
template <int First, int Step, int TermCount, class F>
QD_PORTABLE F evaluateTaylorSeries(F x) {
  constexpr auto kCoefficient = F(1 / computeFactorial(First));
  if constexpr (TermCount == 1) {
    return kCoefficient;
  } else {
    return fma(x, evaluateTaylorSeries<First + Step, Step, TermCount - 1>(x), kCoefficient);
  }
}

}  // namespace detail

/// The exponential of `x`, with a relative error below 5 × 10⁻⁷. `x` is clamped to ±87, so the result is normal and
/// finite.
QD_PORTABLE float exp(float x) {
  constexpr float kLimit = 87, kLog2High = 0.693359375F, kLog2Low = -2.12194440e-4F;
  x = min(max(x, -kLimit), kLimit);
  const float exponent = detail::roundToInteger(x * 1.44269504F);
  const float remainder = fma(exponent, -kLog2Low, fma(exponent, -kLog2High, x));
  return detail::evaluateTaylorSeries<0, 1, 8>(remainder) * bitCast<float>(std::uint32_t(int(exponent) + 127) << 23U);
}

template <class F>
struct CirclePoint {
  F cos, sin;
};

namespace detail {

/// The cosine and sine of `quadrant` × π/2 + `angle`. Requires an integer `quadrant` from 0 to 4, and |`angle`| ≲ π/4.
template <class F>
QD_PORTABLE CirclePoint<F> evaluateInQuadrant(F quadrant, F angle) {
  constexpr int kTermCount = std::is_same_v<F, float> ? 5 : 9;
  const F cos = evaluateTaylorSeries<0, 2, kTermCount>(-angle * angle);
  const F sin = evaluateTaylorSeries<1, 2, kTermCount>(-angle * angle) * angle;
  // Each is −1, 0 or 1.
  const F quadrantCos = abs(quadrant - 2) - 1, quadrantSin = abs(abs(quadrant - 1) - 2) - 1;
  return {cos * quadrantCos - sin * quadrantSin, sin * quadrantCos + cos * quadrantSin};
}

/// `angle` − `quadrantCount` × π/2, with π/2 in twice the precision of `F`.
template <class F>
QD_PORTABLE F subtractQuadrants(F angle, F quadrantCount) {
  constexpr F kHalfPiHigh = std::numbers::pi_v<F> / 2;
  constexpr F kHalfPiLow = std::is_same_v<F, float> ? -0x1.777a5cp-25 : 0x1.1a62633145c07p-54;
  return fma(quadrantCount, -kHalfPiLow, fma(quadrantCount, -kHalfPiHigh, angle));
}

}  // namespace detail

/// The cosine and sine of 2π × `turns`, for a float or double from 0 to 1, to within twice its epsilon.
template <class F>
QD_PORTABLE CirclePoint<F> onUnitCircle(F turns) {
  const F quadrant = detail::roundToInteger(4 * turns);
  return detail::evaluateInQuadrant(quadrant, (4 * turns - quadrant) * F(1.5707963267948966));
}

/// The cosine and sine of `angle` in radians, to within twice the epsilon of `F`. Requires |`angle`| ≤ 10⁵.
template <std::floating_point F>
QD_PORTABLE CirclePoint<F> sinCos(F angle) {
  constexpr F kQuadrantsPerRadian = 2 * std::numbers::inv_pi_v<F>;
  const F quadrantCount = detail::roundToInteger(angle * kQuadrantsPerRadian);
  const F turnCount = detail::roundToInteger(quadrantCount / 4 - F(0.375));  // floor(quadrantCount / 4)
  return detail::evaluateInQuadrant(quadrantCount - 4 * turnCount, detail::subtractQuadrants(angle, quadrantCount));
}

/// The sine of `angle` in radians, with the accuracy and precondition of `sinCos`.
template <std::floating_point F>
QD_PORTABLE F sin(F angle) {
  return sinCos(angle).sin;
}

/// The cosine of `angle` in radians, with the accuracy and precondition of `sinCos`.
template <std::floating_point F>
QD_PORTABLE F cos(F angle) {
  return sinCos(angle).cos;
}

/// √(`x`² + `y`²), with a relative error below twice the epsilon of `F`. Requires finite `x` and `y`; their squares may
/// overflow or underflow.
template <std::floating_point F>
QD_PORTABLE F hypot(F x, F y) {
  const F smaller = min(abs(x), abs(y)), larger = max(abs(x), abs(y));
  const F ratio = smaller / (larger + F(larger == 0));
  return larger * sqrt(fma(ratio, ratio, F(1)));
}

/// `phi1` − `phi2` in radians, wrapped into [−π, π]. Requires |`phi1` − `phi2`| ≤ 10⁵.
template <std::floating_point F>
QD_PORTABLE F deltaPhi(F phi1, F phi2) {
  constexpr F kHalfTurn = std::numbers::pi_v<F>, kTurnsPerRadian = std::numbers::inv_pi_v<F> / 2;
  const auto wrap = [](F angle) {
    return detail::subtractQuadrants(angle, 4 * detail::roundToInteger(angle * kTurnsPerRadian));
  };
  // For a large difference, the first turn count can be off by one.
  return min(max(wrap(wrap(phi1 - phi2)), -kHalfTurn), kHalfTurn);
}

/// The distance √(Δη² + Δφ²) between (`eta1`, `phi1`) and (`eta2`, `phi2`), with Δφ from `deltaPhi`.
template <std::floating_point F>
QD_PORTABLE F deltaR(F eta1, F phi1, F eta2, F phi2) {
  return sqrt(square(eta1 - eta2) + square(deltaPhi(phi1, phi2)));
}

}  // namespace quadrille::math
