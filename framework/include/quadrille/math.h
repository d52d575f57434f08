/// @file
/// Mathematical functions that give the same bits on every backend, for a `float` or a pack of floats. The standard
/// library's `atan2` and `log` do not. The relative error is below 5 × 10⁻⁷.
#pragma once

#include <cmath>
#include <cstdint>
#include <type_traits>

#include "quadrille/portable.h"

namespace quadrille::math {

inline constexpr float kPi = 3.14159265358979F;

/// Returns `ifSet` if `condition` is true, and otherwise `ifNot`. pack.h overloads it for packs.
QD_PORTABLE float choose(bool condition, float ifSet, float ifNot) { return condition ? ifSet : ifNot; }

/// Returns `function(x, more...)`. pack.h overloads it to call `function` for each lane of a pack.
template <class Function, class... More>
QD_PORTABLE float applyToLanes(Function function, float x, More... more) {
  return function(x, more...);
}

/// Deleted, because a `function` of floats would lose the precision of `x`.
template <class Function, class... More>
void applyToLanes(Function function, double x, More... more) = delete;

/// As `std::bit_cast`, but takes `from` by value. The reference parameter of `std::bit_cast` can change the code that
/// g++ generates for the tuned kernels.
template <class To, class From>
QD_PORTABLE To bitCast(From from) {
  return __builtin_bit_cast(To, from);
}

/// Returns `x` if `condition` is true, and otherwise 0, without a branch.
QD_PORTABLE float keepIf(bool condition, float x) { return bitCast<float>(bitCast<int>(x) & -int(condition)); }

/// Returns `ifSet` if `mask` is −1, and `ifNot` if it is 0. Unlike `?:`, it never compiles to a branch.
QD_PORTABLE int blend(int mask, int ifSet, int ifNot) { return (ifSet & mask) | (ifNot & ~mask); }

/// Returns −1 if `condition` is true, and otherwise 0. An optimisation barrier keeps g++ from converting a use of the
/// mask to a branch, and also prevents the vectorisation of an enclosing loop.
QD_PORTABLE int maskIf(bool condition) {
  int mask = -int(condition);
#ifndef __CUDA_ARCH__
  asm("" : "+r"(mask));
#endif
  return mask;
}

template <class F>
QD_PORTABLE F sqrt(F x) {
  return applyToLanes([](float value) { return ::sqrtf(value); }, x);
}

template <class F>
QD_PORTABLE F abs(F x) {
  return applyToLanes([](float value) { return ::fabsf(value); }, x);
}

/// `a` × `b` + `c`, rounded once. Plugins are compiled without contraction, so no other expression is fused.
QD_PORTABLE float fma(float a, float b, float c) { return ::fmaf(a, b, c); }

QD_PORTABLE double sqrt(double x) { return ::sqrt(x); }
QD_PORTABLE double abs(double x) { return ::fabs(x); }
QD_PORTABLE double fma(double a, double b, double c) { return ::fma(a, b, c); }

template <class F>
QD_PORTABLE F square(F x) {
  return x * x;
}

/// Returns `a` if `a < b`, and otherwise `b`. Unlike `fminf`, it treats NaN and −0 identically on every backend.
template <class T>
QD_PORTABLE T min(T a, T b) {
  if constexpr (std::is_arithmetic_v<T>) {
    return a < b ? a : b;
  } else {
    return choose(a < b, a, b);
  }
}

/// Returns `a` if `a > b`, and otherwise `b`.
template <class T>
QD_PORTABLE T max(T a, T b) {
  if constexpr (std::is_arithmetic_v<T>) {
    return a > b ? a : b;
  } else {
    return choose(a > b, a, b);
  }
}

/// Returns whether |`x`| is at most the largest finite `float`.
template <class F>
QD_PORTABLE auto isFinite(F x) {
  return abs(x) <= F(3.4028235e38F);
}

/// Clamps `x` to [`minValue`, `maxValue`] and rounds it toward 0; NaN gives `minValue`. Both bounds must fit an `int`.
/// A plain conversion of an out-of-range value differs between backends.
QD_PORTABLE int toInt(float x, float minValue, float maxValue) { return int(min(max(x, minValue), maxValue)); }

/// Returns an unsigned sort key that is ordered as `x` is.
QD_PORTABLE std::uint32_t toOrderedBits(float x) {
  const auto bits = bitCast<std::uint32_t>(x + 0.0F);  // the addition converts −0 to 0
  return (bits >> 31U) != 0 ? ~bits : bits | (1U << 31U);
}

/// Returns the angle of (`x`, `y`) in [−π, π], and 0 at the origin.
template <class F>
QD_PORTABLE F atan2(F y, F x) {
  const F small = min(abs(x), abs(y)), large = max(max(abs(x), abs(y)), F(1e-37F));
  // Beyond tan(π/8), take the angle from the diagonal. The coefficients are those of Cephes' atanf.
  const auto nearDiagonal = small > F(0.41421356F) * large;
  const F t = choose(nearDiagonal, small - large, small) / choose(nearDiagonal, small + large, large);
  const F t2 = t * t;
  const F series =
      ((F(8.05374449538e-2F) * t2 - F(1.38776856032e-1F)) * t2 + F(1.99777106478e-1F)) * t2 - F(3.33329491539e-1F);
  const F octant = series * t2 * t + t + choose(nearDiagonal, F(kPi / 4), F(0.0F));
  const F quadrant = choose(abs(y) > abs(x), F(kPi / 2) - octant, octant);
  const F half = choose(x < F(0.0F), F(kPi) - quadrant, quadrant);
  return choose(y < F(0.0F), -half, half);
}

namespace detail {

/// log((1 + s) / (1 − s)), for |s| up to 0.172.
template <class F>
QD_PORTABLE F computeLogRatio(F s) {
  const F s2 = s * s;
  return F(2.0F) * s + s * s2 * (F(2.0F / 3) + s2 * (F(2.0F / 5) + s2 * (F(2.0F / 7) + s2 * F(2.0F / 9))));
}

}  // namespace detail

/// Returns the natural logarithm of a positive, normal and finite `x`. Any other `x` gives an unspecified finite value.
template <class F>
QD_PORTABLE F log(F x) {
  const auto computeScalarLog = [](float value) {
    // value = 2^exponent × mantissa, with the mantissa between √½ and √2.
    constexpr std::uint32_t kSqrtHalfBits = 0x3f3504f3U, kMantissaMask = 0x007fffffU;
    const std::uint32_t bits = bitCast<std::uint32_t>(value) - kSqrtHalfBits;
    const auto exponent = float(std::int32_t(bits) >> 23);
    const auto mantissa = bitCast<float>((bits & kMantissaMask) + kSqrtHalfBits);
    return exponent * 0.69314718056F + detail::computeLogRatio((mantissa - 1) / (mantissa + 1));
  };
  return applyToLanes(computeScalarLog, x);
}

/// Returns the inverse hyperbolic sine of `x`, whose square must be finite.
template <class F>
QD_PORTABLE F asinh(F x) {
  const F magnitude = abs(x), root = sqrt(F(1.0F) + x * x);
  const F result =
      choose(magnitude < F(0.35F), detail::computeLogRatio(magnitude / (F(1.0F) + root)), log(magnitude + root));
  return choose(x < F(0.0F), -result, result);
}

}  // namespace quadrille::math
