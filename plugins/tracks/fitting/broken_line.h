// The broken-line fit: Blobel, Nucl. Instrum. Meth. A566 (2006) 14.
//
// The track is modelled by its offset u from the pre-fit at each hit, with a kink from multiple scattering at each
// interior hit. The offsets are fitted separately in s–z (the line) and in x–y (the circle). The first segment, from u₀
// to u₁, is then extrapolated to the beam.
#pragma once

#include "prefit.h"

namespace quadrille::pixel {

/// Minimises Σ (y − u)² / variance + Σ kink(u)² / β over the offsets u, where kink(u) is the change of slope at a hit.
/// It solves for the N − 2 kinks instead of the N offsets, so three hits need a division and four a 2 × 2 inverse.
template <class F, int N>
struct KinkedPath {
  static constexpr int kKinks = N - 2;
  static_assert(kKinks <= 4, "on a GPU, Eigen inverts matrices only up to 4 × 4");
  using Kinks = Vector<F, kKinks>;

  /// `path` is the position of each hit along the track, and `offsets` are the measured y, with their `variances`.
  /// `beta` is the variance of each kink.
  QD_DEVICE KinkedPath(const Vector<F, N>& path, const Vector<F, N>& offsets, const Vector<F, N>& variances,
                       const Kinks& beta)
      : firstOffsets(offsets[0], offsets[1]) {
    Vector<F, N - 1> inverseStep;
    for (int i = 0; i < N - 1; ++i) inverseStep[i] = F(1.0F) / (path[i + 1] - path[i]);
    Eigen::Matrix<F, kKinks, N> toKinks = Eigen::Matrix<F, kKinks, N>::Constant(F(0.0F));
    for (int k = 0; k < kKinks; ++k) {
      toKinks(k, k) = inverseStep[k];
      toKinks(k, k + 1) = -inverseStep[k] - inverseStep[k + 1];
      toKinks(k, k + 2) = inverseStep[k + 1];
      kinks[k] =
          (offsets[k + 2] - offsets[k + 1]) * inverseStep[k + 1] - (offsets[k + 1] - offsets[k]) * inverseStep[k];
    }

    const Eigen::Matrix<F, N, kKinks> offsetsWithKinks = variances.asDiagonal() * toKinks.transpose();
    Eigen::Matrix<F, kKinks, kKinks> kinkCovariance = multiply(toKinks, offsetsWithKinks);
    for (int k = 0; k < kKinks; ++k) kinkCovariance(k, k) += beta[k];
    weight = kinkCovariance.inverse();
    gain = multiply(offsetsWithKinks.template topRows<2>(), weight);
    covariance = -multiply(gain, offsetsWithKinks.template topRows<2>().transpose());
    for (int i = 0; i < 2; ++i) covariance(i, i) += variances[i];
  }

  /// These return the fitted (u₀, u₁), and χ², for the measured kinks `k`.
  QD_DEVICE Vector<F, 2> fitOffsets(const Kinks& k) const { return firstOffsets - multiply(gain, k); }
  QD_DEVICE F computeChi2(const Kinks& k) const { return dot(k, multiply(weight, k)); }

  Vector<F, 2> firstOffsets;
  Kinks kinks;                              // as measured
  Eigen::Matrix<F, kKinks, kKinks> weight;  // the inverse covariance of `kinks`
  Eigen::Matrix<F, 2, kKinks> gain;         // the correction to (u₀, u₁) per unit of each kink, negated
  Eigen::Matrix<F, 2, 2> covariance;        // of u₀ and u₁
};

/// Returns `jacobian` × `covariance` × `jacobian`ᵀ.
template <class F, int Size>
QD_DEVICE Eigen::Matrix<F, Size, Size> propagateCovariance(const Eigen::Matrix<F, Size, Size>& jacobian,
                                                           const Eigen::Matrix<F, Size, Size>& covariance) {
  const Eigen::Matrix<F, Size, Size> half = multiply(jacobian, covariance);
  Eigen::Matrix<F, Size, Size> result = multiply(half, jacobian.transpose());
  // The result is symmetric. Copying the upper triangle lets the compiler drop the computation of the lower.
  for (int row = 1; row < Size; ++row) {
    for (int column = 0; column < row; ++column) result(row, column) = result(column, row);
  }
  return result;
}

/// Returns β, the variance of the kink at each interior hit: the sum of θ² over its two adjacent segments.
template <class F, int N>
QD_DEVICE Vector<F, N - 2> getKinkVariances(const Prefit<F, N>& prefit) {
  return prefit.scattering.template head<N - 2>() + prefit.scattering.template tail<N - 2>();
}

/// Fits the offsets across the pre-fit's line in s–z. The slope a of the first segment rotates that line, which gives
/// cot θ = (t + a) / (1 − a t) and zip = (u₀ − a S₀) / (c (1 − a t)).
template <class F, int N>
QD_DEVICE LineState<F> fitLine(const std::array<FitHit<F>, N>& hits, const Prefit<F, N>& prefit) {
  const F t = prefit.slope, c = prefit.cosine, zero(0.0F), one(1.0F);
  Vector<F, N> variances;
  for (int i = 0; i < N; ++i)
    variances[i] = c * c * hits[i].getVarianceAlong({-t * prefit.normal[i][1], t * prefit.normal[i][0], one});
  const KinkedPath<F, N> line(prefit.along, prefit.across, variances, getKinkVariances(prefit));

  const Vector<F, 2> u = line.fitOffsets(line.kinks);
  const F start = prefit.along[0], inverseStep = one / (prefit.along[1] - start);
  const F a = (u[1] - u[0]) * inverseStep;
  Eigen::Matrix<F, 2, 2> toLocal, toState;  // from (u₀, u₁) to (a, u₀), and on to (cot θ, zip)
  toLocal << -inverseStep, inverseStep, one, zero;
  Eigen::Matrix<F, 2, 2> local = propagateCovariance(toLocal, line.covariance);
  local(0, 0) += prefit.firstScattering;  // the kink at the first hit, which no hit measures

  const F inverseDenominator = one / (one - a * t), toZ = inverseDenominator / c;
  toState << prefit.secant2 * inverseDenominator * inverseDenominator, zero,
      (t * u[0] - start) * inverseDenominator * toZ, toZ;
  return {(t + a) * inverseDenominator, (u[0] - a * start) * toZ, propagateCovariance(toState, local),
          line.computeChi2(line.kinks)};
}

/// A circle's φ and tip at its closest approach to the beam: Karimäki, Nucl. Instrum. Meth. A305 (1991) 187. The circle
/// has the signed curvature `k`, and passes `point` in the unit `direction`, at the distance `offset` to its right.
template <class F>
struct Perigee {
  QD_DEVICE Perigee(const Vector<F, 2>& point, const Vector<F, 2>& direction, F offset, F k) {
    const F one(1.0F), parallel = dot(point, direction), perpendicular = cross(point, direction) + offset;
    const F a = F(2.0F) * perpendicular + k * (perpendicular * perpendicular + parallel * parallel);
    stretch = math::sqrt(one + k * a);
    tip = a / (one + stretch);
    heading = {(one + k * offset) * direction[0] - k * point[1], (one + k * offset) * direction[1] + k * point[0]};
    phi = math::atan2(heading[1], heading[0]);
  }

  /// Returns the Jacobian of (φ, tip, k) with respect to (direction, offset to the right, k) at `point` on the circle.
  QD_DEVICE Eigen::Matrix<F, 3, 3> getJacobian(const Vector<F, 2>& point, F k) const {
    const F zero(0.0F), one(1.0F), inverseStretch = one / stretch;
    const F longitudinalDistance = dot(point, heading) * inverseStretch;
    const F sine = k * longitudinalDistance, cosine = math::sqrt(math::max(one - sine * sine, zero));
    Eigen::Matrix<F, 3, 3> jacobian;
    jacobian << cosine * inverseStretch, -k * sine * inverseStretch, longitudinalDistance * inverseStretch,  //
        longitudinalDistance, cosine, longitudinalDistance * longitudinalDistance / (one + cosine),          //
        zero, zero, one;
    return jacobian;
  }

  F phi, tip;
  F stretch;             // 1 + k × tip
  Vector<F, 2> heading;  // the direction at the beam, of length `stretch`
};

/// Fits the radial offsets from the pre-fit's circle, together with a correction δ to its curvature 1/R.
template <class F, int N>
QD_DEVICE CircleState<F> fitCircle(const std::array<FitHit<F>, N>& hits, const Prefit<F, N>& prefit) {
  const F zero(0.0F), half(0.5F), one(1.0F);
  const F q = prefit.charge;
  Vector<F, N> variances;
  for (int i = 0; i < N; ++i) variances[i] = hits[i].getVarianceAlong({prefit.normal[i][0], prefit.normal[i][1], zero});
  const KinkedPath<F, N> circle(prefit.arc, prefit.distance, variances, getKinkVariances(prefit) * prefit.secant2);

  // A curvature error δ appears as a kink of δ (s[i+1] − s[i−1]) / 2 at hit i. Weighted least squares gives δ.
  const Vector<F, N - 2> kinkPerDelta = (prefit.arc.template tail<N - 2>() - prefit.arc.template head<N - 2>()) * half;
  const Vector<F, N - 2> weighted = multiply(circle.weight, kinkPerDelta);
  const F deltaVariance = one / dot(kinkPerDelta, weighted);
  const F delta = -deltaVariance * dot(weighted, circle.kinks);
  const Vector<F, N - 2> kinks = circle.kinks + kinkPerDelta * delta;
  const Vector<F, 2> u = circle.fitOffsets(kinks), uPerDelta = -multiply(circle.gain, kinkPerDelta);

  // At the midpoint of the chord between the first two fitted points, the track is parallel to it, one sagitta away.
  const Vector<F, 2> first = hits[0].getXY() + (u[0] - prefit.distance[0]) * prefit.normal[0];
  const Vector<F, 2> second = hits[1].getXY() + (u[1] - prefit.distance[1]) * prefit.normal[1];
  const Vector<F, 2> chord = second - first;
  const F chord2 = dot(chord, chord), inverseChord = one / math::sqrt(chord2);
  const F twiceSagittaEstimate = F(0.25F) * prefit.curvature * chord2;
  const F sagitta = twiceSagittaEstimate / (one + math::sqrt(one - prefit.curvature * twiceSagittaEstimate));
  const F k = q * (prefit.curvature + delta);
  const Perigee<F> perigee((first + second) * half, chord * inverseChord, -q * sagitta, k);

  const Vector<F, 3> perDelta(uPerDelta[0], uPerDelta[1], one);
  Eigen::Matrix<F, 3, 3> covariance = multiply(perDelta * deltaVariance, perDelta.transpose());  // of (u₀, u₁, δ)
  covariance.template topLeftCorner<2, 2>() += circle.covariance;
  Eigen::Matrix<F, 3, 3> toLocal;  // from (u₀, u₁, δ) to (direction, offset to the right, k) at the first point
  toLocal << -q * inverseChord, q * inverseChord, q * half * chord2 * inverseChord,  //
      -q, zero, zero,                                                                //
      zero, zero, q;
  Eigen::Matrix<F, 3, 3> local = propagateCovariance(toLocal, covariance);
  local(0, 0) += prefit.secant2 * prefit.firstScattering;
  return {perigee.phi, perigee.tip, k, propagateCovariance(perigee.getJacobian(first, k), local),
          circle.computeChi2(kinks)};
}

struct BrokenLineFit {
  template <class F, int N>
  QD_DEVICE static TrackState<F> fit(const std::array<FitHit<F>, N>& hits, const FitSettings& settings) {
    const Prefit<F, N> prefit(hits, settings);
    return {fitCircle<F, N>(hits, prefit), fitLine<F, N>(hits, prefit)};
  }
};

}  // namespace quadrille::pixel
