// Elementary functions of the simulation, computed with only + − × ÷.
//
// The C library selects its implementation by processor, and a difference in one last bit would change the rest of an
// event. Replacing these functions by other implementations changes the simulated events for the same reason.
#pragma once

#include <bit>
#include <cmath>
#include <cstdint>
#include <numbers>

#include "quadrille/math.h"

namespace quadrille::simulation::series {

inline int roundToInteger(float x) { return int(x + std::copysign(0.5F, x)); }

/// Requires |`x`| < 80.
inline float exp(float x) {
  constexpr int kMantissaBits = 23;
  const int exponent = roundToInteger(x * std::numbers::log2e_v<float>);
  const float remainder = x - float(exponent) * std::numbers::ln2_v<float>;
  float expRemainder = 1;
  for (int term = 7; term > 0; --term) expRemainder = 1 + expRemainder * (remainder * (1 / float(term)));
  return std::bit_cast<float>(std::bit_cast<std::int32_t>(expRemainder) + (exponent << kMantissaBits));
}

inline float sinh(float x) {
  const float expX = exp(x);
  return (expX - 1 / expX) / 2;
}

struct SinCos {
  float sin, cos;
};

/// Requires |`x`| ≤ π/2. Sums the two halves of the Taylor series separately, which shortens the dependency chain.
inline SinCos sinCosNearZero(float x) {
  const float x2 = x * x;
  const float x4 = x2 * x2;
  const float sinTail = (1.F / 120 - x2 * (1.F / 5040)) + x4 * (1.F / 362880 - x2 * (1.F / 39916800));
  const float cosTail =
      (1.F / 24 - x2 * (1.F / 720)) + x4 * (1.F / 40320 - x2 * (1.F / 3628800) + x4 * (1.F / 479001600));
  return {x + x * (x4 * sinTail - x2 * (1.F / 6)), 1 + (x4 * cosTail - x2 / 2)};
}

inline SinCos sinCos(float angle) {
  if (std::abs(angle) <= math::kPi / 2) return sinCosNearZero(angle);
  const int piMultiple = roundToInteger(angle * std::numbers::inv_pi_v<float>);
  const auto [sin, cos] = sinCosNearZero(angle - float(piMultiple) * math::kPi);
  const auto sign = float(1 - 2 * (piMultiple & 1));
  return {sign * sin, sign * cos};
}

}  // namespace quadrille::simulation::series
