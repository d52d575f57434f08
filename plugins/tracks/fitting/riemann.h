// The Riemann fit with multiple scattering: Strandlie, Wroldsen, Frühwirth and Lillekjendlie, Comput. Phys. Commun. 131
// (2000) 95. Lifted to the paraboloid w = x² + y², the points of a circle lie in a plane, so the fit is linear.
//
// The fit computes a correction to the pre-fit's plane, in coordinates relative to the first hit, so no sum is much
// larger than its result. Single precision then suffices for the highest momenta, at which the usual formulation loses
// its smallest eigenvalue to rounding.
#pragma once

#include "broken_line.h"

namespace quadrille::pixel {

/// Generalised least squares: the coefficients of the P vectors of `basis` that best match `values`, whose errors are
/// correlated.
template <class F, int N, int P>
struct LinearFit {
  using Column = std::array<F, N>;

  /// `pointCovariance` is the covariance of `values`. Only its lower triangle is read.
  QD_DEVICE LinearFit(std::array<Column, N> pointCovariance, std::array<Column, P> basis, Column values) {
    // An LDLᵀ decomposition decorrelates the points, and gives each a weight.
    for (int i = 0; i < N; ++i) {
      weight[i] = F(1.0F) / pointCovariance[i][i];
      for (int j = i + 1; j < N; ++j) {
        const F factor = pointCovariance[j][i] * weight[i];
        for (int k = i + 1; k <= j; ++k) pointCovariance[j][k] -= factor * pointCovariance[k][i];
        for (int p = 0; p < P; ++p) basis[p][j] -= factor * basis[p][i];
        values[j] -= factor * values[i];
      }
    }

    // Modified Gram–Schmidt orthogonalisation, since the normal equations would square the condition number.
    Eigen::Matrix<F, P, P> toBasis = Eigen::Matrix<F, P, P>::Constant(F(0.0F));
    covariance = toBasis;
    Vector<F, P> coefficients;
    for (int p = 0; p < P; ++p) toBasis(p, p) = F(1.0F);
    for (int p = 0; p < P; ++p) {
      covariance(p, p) = F(1.0F) / computeWeightedDot(basis[p], basis[p]);
      coefficients[p] = subtractProjection(values, basis[p], covariance(p, p));
      for (int later = p + 1; later < P; ++later) {
        const F overlap = subtractProjection(basis[later], basis[p], covariance(p, p));
        for (int row = 0; row <= p; ++row) toBasis(row, later) -= overlap * toBasis(row, p);
      }
    }
    parameters = multiply(toBasis, coefficients);
    covariance = propagateCovariance(toBasis, covariance);
    chi2 = computeWeightedDot(values, values);
  }

  QD_DEVICE F computeWeightedDot(const Column& a, const Column& b) const {
    F sum(0.0F);
    for (int i = 0; i < N; ++i) sum += weight[i] * a[i] * b[i];
    return sum;
  }

  /// Subtracts from `column` its projection on `axis`, and returns the coefficient. `inverseNorm2` is 1 / |`axis`|².
  QD_DEVICE F subtractProjection(Column& column, const Column& axis, F inverseNorm2) const {
    const F coefficient = computeWeightedDot(column, axis) * inverseNorm2;
    for (int i = 0; i < N; ++i) column[i] -= coefficient * axis[i];
    return coefficient;
  }

  Column weight;
  Vector<F, P> parameters;
  Eigen::Matrix<F, P, P> covariance;
  F chi2;
};

/// Returns the lower triangle of the covariance of the hits' offsets: their measurement `variances`, plus multiple
/// scattering. The kink at an interior hit, with its variance in `kinks`, displaces each later hit by
/// `getLeverArm(kink, hit)` times its angle.
template <class F, int N, class GetLeverArm>
QD_DEVICE std::array<std::array<F, N>, N> buildOffsetCovariance(const std::array<F, N>& variances,
                                                                const Vector<F, N - 2>& kinks,
                                                                GetLeverArm getLeverArm) {
  std::array<std::array<F, N>, N> pointCovariance;
  for (int i = 0; i < N; ++i) {
    for (int j = 0; j < N; ++j) pointCovariance[i][j] = i == j ? variances[i] : F(0.0F);
    for (int kink = 1; kink < i; ++kink) {
      for (int j = kink + 1; j <= i; ++j)
        pointCovariance[i][j] += kinks[kink - 1] * getLeverArm(kink, i) * getLeverArm(kink, j);
    }
  }
  return pointCovariance;
}

/// Returns the direction of flight of a particle of `charge`, where its circle has the outward `normal`.
template <class F>
QD_DEVICE Vector<F, 2> getTangent(const Vector<F, 2>& normal, F charge) {
  return {charge * normal[1], -charge * normal[0]};
}

/// Fits the circle. With p the vector from the first hit, and n and t the pre-fit's normal and tangent there, the plane
/// is d + (n + a t) · p + (1/(2R) + c) p² = 0. Its left side is a hit's distance from the circle, to first order.
template <class F, int N>
QD_DEVICE CircleState<F> fitPlane(const std::array<FitHit<F>, N>& hits, const Prefit<F, N>& prefit) {
  const F q = prefit.charge, zero(0.0F), one(1.0F), two(2.0F);
  const Vector<F, 2> first = hits[0].getXY(), tangent = getTangent(prefit.normal[0], prefit.charge);
  std::array<std::array<F, N>, 3> basis;
  std::array<F, N> variances, residuals;
  for (int i = 0; i < N; ++i) {
    const Vector<F, 2> step = hits[i].getXY() - first;
    basis[0][i] = one;
    basis[1][i] = dot(tangent, step);
    basis[2][i] = dot(step, step);
    residuals[i] = -prefit.distance[i];
    variances[i] = hits[i].getVarianceAlong({prefit.normal[i][0], prefit.normal[i][1], zero});
  }
  const auto getLeverArm = [&](int kink, int hit) {
    return dot<F, 2>(getTangent(prefit.normal[hit], prefit.charge), hits[hit].getXY() - hits[kink].getXY());
  };
  const LinearFit<F, N, 3> plane(
      buildOffsetCovariance<F, N>(variances, getKinkVariances(prefit) * prefit.secant2, getLeverArm), basis, residuals);

  const F d = plane.parameters[0], a = plane.parameters[1],
          scaledCurvature = prefit.curvature + two * plane.parameters[2];
  const F length = math::sqrt(one + a * a), scale = math::sqrt(one + a * a - two * scaledCurvature * d);
  const Vector<F, 2> normal = (prefit.normal[0] + a * tangent) * (one / length);
  const Vector<F, 2> point = first - (two * d / (length + scale)) * normal;
  const F k = q * scaledCurvature / scale;
  const Perigee<F> perigee(point, getTangent(normal, prefit.charge), zero, k);

  Eigen::Matrix<F, 3, 3> toLocal;  // from (d, a, c) to (direction, offset to the right, curvature)
  toLocal << zero, -q, zero,       //
      q, zero, zero,               //
      q * k * k, zero, two * q;
  Eigen::Matrix<F, 3, 3> local = propagateCovariance(toLocal, plane.covariance);
  local(0, 0) += prefit.secant2 * prefit.scattering[0];
  return {perigee.phi, perigee.tip, k, propagateCovariance(perigee.getJacobian(point, k), local), plane.chi2};
}

/// Fits z as a linear function of the arc length, as a correction to the pre-fit's line.
template <class F, int N>
QD_DEVICE LineState<F> fitStraightLine(const std::array<FitHit<F>, N>& hits, const Prefit<F, N>& prefit) {
  const F t = prefit.slope, start = prefit.arc[0], firstZ = hits[0].position[2], one(1.0F);
  std::array<std::array<F, N>, 2> basis;
  std::array<F, N> variances, residuals;
  for (int i = 0; i < N; ++i) {
    const Vector<F, 2> tangent = getTangent(prefit.normal[i], prefit.charge);
    basis[0][i] = one;
    basis[1][i] = prefit.arc[i] - start;
    residuals[i] = hits[i].position[2] - firstZ - t * basis[1][i];
    variances[i] = hits[i].getVarianceAlong({-t * tangent[0], -t * tangent[1], one});
  }
  const F slopePerAngle2 = prefit.secant2 * prefit.secant2;  // a kink θ changes the slope by (1 + t²) θ
  const auto getLeverArm = [&](int kink, int hit) { return basis[1][hit] - basis[1][kink]; };
  LinearFit<F, N, 2> line(
      buildOffsetCovariance<F, N>(variances, getKinkVariances(prefit) * slopePerAngle2, getLeverArm), basis, residuals);

  line.covariance(1, 1) += slopePerAngle2 * prefit.scattering[0];
  Eigen::Matrix<F, 2, 2> toState;
  toState << F(0.0F), one, one, -start;
  const F cotTheta = t + line.parameters[1];
  return {cotTheta, firstZ + line.parameters[0] - cotTheta * start, propagateCovariance(toState, line.covariance),
          line.chi2};
}

struct RiemannFit {
  template <class F, int N>
  QD_DEVICE static TrackState<F> fit(const std::array<FitHit<F>, N>& hits, const FitSettings& settings) {
    const Prefit<F, N> prefit(hits, settings);
    return {fitPlane<F, N>(hits, prefit), fitStraightLine<F, N>(hits, prefit)};
  }
};

}  // namespace quadrille::pixel
