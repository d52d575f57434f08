// Tree-level helicity amplitudes of e⁺e⁻ → γ, Z → μ⁺μ⁻, for massless fermions. Units are GeV.
#pragma once

#include <quadrille/elementary.h>

#include <numbers>

#include "tables.h"

namespace eemumu {

namespace math = quadrille::math;

/// Unlike `std::complex`, it runs on a GPU and rounds identically on all backends.
struct Complex {
  double re, im;
};

QD_PORTABLE Complex operator+(Complex a, Complex b) { return {a.re + b.re, a.im + b.im}; }
QD_PORTABLE Complex operator-(Complex a, Complex b) { return {a.re - b.re, a.im - b.im}; }
QD_PORTABLE Complex operator*(Complex a, Complex b) {
  return {math::fma(a.re, b.re, -a.im * b.im), math::fma(a.re, b.im, a.im * b.re)};
}
QD_PORTABLE Complex operator*(double a, Complex b) { return {a * b.re, a * b.im}; }
QD_PORTABLE Complex conjugate(Complex a) { return {a.re, -a.im}; }
QD_PORTABLE Complex timesI(Complex a) { return {-a.im, a.re}; }
QD_PORTABLE double norm(Complex a) { return math::fma(a.re, a.re, a.im * a.im); }

struct Model {
  double chargeSquared;  // e²
  double left, right;    // a charged lepton's couplings to the Z, over e
  double zMass, zWidth;
};

/// The weak mixing angle follows from α, G_F and the mass of the Z.
inline Model makeElectroweakModel(double inverseAlpha, double fermiConstant, double zMass, double zWidth) {
  const double piAlpha = std::numbers::pi / inverseAlpha, zMass2 = zMass * zMass;
  const double wMass2 =
      zMass2 / 2 + math::sqrt(zMass2 * zMass2 / 4 - piAlpha * zMass2 / (std::numbers::sqrt2 * fermiConstant));
  const double sin2 = 1 - wMass2 / zMass2, sinCos = math::sqrt(sin2 * (1 - sin2));
  return {4 * piAlpha, (sin2 - 0.5) / sinCos, sin2 / sinCos, zMass, zWidth};
}

/// A spinor of positive helicity: (`upper`, `lower`) / √`scale`. Each amplitude contains the spinor of each particle
/// once, so the scales are divided out of |M|² at the end, which needs no square root.
struct Spinor {
  double upper;
  Complex lower;
  double scale;
};

QD_PORTABLE Spinor makeSpinor(FourMomentum p) {
  const double plus = p.e + p.z;
  const bool isAlongMinusZ = plus <= 0;
  return {plus, {isAlongMinusZ ? 2 * p.e : p.x, p.y}, isAlongMinusZ ? 2 * p.e : plus};
}

struct Current {
  Complex t, x, y, z;
};

/// u₊(p)† (1, σ) u₊(q).
QD_PORTABLE Current computeRightHandedCurrent(Spinor p, Spinor q) {
  const Complex uppers{p.upper * q.upper, 0}, lowers = conjugate(p.lower) * q.lower;
  const Complex upperLower = p.upper * q.lower, lowerUpper = q.upper * conjugate(p.lower);
  return {uppers + lowers, upperLower + lowerUpper, timesI(lowerUpper - upperLower), uppers - lowers};
}

/// u₋(p)† (1, −σ) u₋(q). As u₋ = (−b*, a*) for u₊ = (a, b), it is the conjugate of the right-handed current.
QD_PORTABLE Current computeLeftHandedCurrent(const Current& right) {
  return {conjugate(right.t), conjugate(right.x), conjugate(right.y), conjugate(right.z)};
}

QD_PORTABLE Complex minkowskiProduct(const Current& a, const Current& b) {
  return a.t * b.t - a.x * b.x - a.y * b.y - a.z * b.z;
}

QD_PORTABLE double invariantMassSquared(FourMomentum p, FourMomentum q) {
  return 2 * (p.e * q.e - p.x * q.x - p.y * q.y - p.z * q.z);
}

/// The propagators of the two bosons, each times e².
struct Exchange {
  QD_PORTABLE Exchange(const Model& model, double s) : photon(model.chargeSquared / s) {
    const Complex pole{s - model.zMass * model.zMass, model.zMass * model.zWidth};
    z = model.chargeSquared / norm(pole) * conjugate(pole);
  }

  /// Returns their sum between two currents whose couplings to the Z are `first` and `second`.
  QD_PORTABLE Complex between(double first, double second) const { return Complex{photon, 0} + first * second * z; }

  double photon;
  Complex z{};
};

/// Only four of the sixteen combinations of helicities contribute: each antiparticle is opposite to its particle.
QD_PORTABLE double computeFromHelicityAmplitudes(const Model& model, const Collision& event) {
  const Exchange exchange(model, invariantMassSquared(event.positron, event.electron));
  const Spinor positron = makeSpinor(event.positron), electron = makeSpinor(event.electron);
  const Spinor antimuon = makeSpinor(event.antimuon), muon = makeSpinor(event.muon);
  const Current rightIn = computeRightHandedCurrent(positron, electron),
                rightOut = computeRightHandedCurrent(muon, antimuon);
  const Current leftIn = computeLeftHandedCurrent(rightIn), leftOut = computeLeftHandedCurrent(rightOut);
  return (norm(exchange.between(model.right, model.right) * minkowskiProduct(rightIn, rightOut)) +
          norm(exchange.between(model.right, model.left) * minkowskiProduct(rightIn, leftOut)) +
          norm(exchange.between(model.left, model.right) * minkowskiProduct(leftIn, rightOut)) +
          norm(exchange.between(model.left, model.left) * minkowskiProduct(leftIn, leftOut))) /
         (4 * positron.scale * electron.scale * antimuon.scale * muon.scale);
}

/// Returns the same |M|² from Mandelstam's s, t and u.
QD_PORTABLE double computeFromInvariants(const Model& model, const Collision& event) {
  const Exchange exchange(model, invariantMassSquared(event.positron, event.electron));
  const double t = -invariantMassSquared(event.positron, event.antimuon);
  const double u = -invariantMassSquared(event.positron, event.muon);
  const double sameHelicity =
      norm(exchange.between(model.right, model.right)) + norm(exchange.between(model.left, model.left));
  return sameHelicity * u * u + 2 * norm(exchange.between(model.right, model.left)) * t * t;
}

}  // namespace eemumu
