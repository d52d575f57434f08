// The inputs and results of a track fit, and small matrix helpers. `F` is `float` or a pack of floats.
#pragma once

#include "quadrille/pack_eigen.h"

namespace quadrille::pixel {

template <class F, int Size>
using Vector = Eigen::Matrix<F, Size, 1>;

/// Returns the matrix product `a` × `b`. Unlike Eigen's product, it uses fused multiply-add.
template <class A, class B>
QD_DEVICE auto multiply(const A& a, const B& b) {
  Eigen::Matrix<typename A::Scalar, A::RowsAtCompileTime, B::ColsAtCompileTime> result;
  for (int row = 0; row < A::RowsAtCompileTime; ++row) {
    for (int column = 0; column < B::ColsAtCompileTime; ++column) {
      auto sum = a(row, 0) * b(0, column);
      for (int i = 1; i < A::ColsAtCompileTime; ++i) sum = math::fma(a(row, i), b(i, column), sum);
      result(row, column) = sum;
    }
  }
  return result;
}

template <class F, int Size>
QD_DEVICE F dot(const Vector<F, Size>& a, const Vector<F, Size>& b) {
  return multiply(a.transpose(), b)[0];
}

/// A hit with the covariance V = varU × u uᵀ + varV × v vᵀ.
template <class F>
struct FitHit {
  /// Returns dᵀ V d for d = `direction`, which is the variance along d if d is a unit vector.
  QD_DEVICE F getVarianceAlong(const Vector<F, 3>& direction) const {
    // An axis can be nearly perpendicular to `direction`. The added constant avoids a subnormal product, which takes an
    // Intel core 150 cycles.
    const auto squareAboveZero = [](F x) { return math::fma(x, x, F(1e-20F)); };
    return math::fma(varU, squareAboveZero(dot(direction, u)), varV * squareAboveZero(dot(direction, v)));
  }

  QD_DEVICE Vector<F, 2> getXY() const { return {position[0], position[1]}; }

  Vector<F, 3> position;
  Vector<F, 3> u, v;  // the local x and y axes of its module
  F varU, varV;
};

/// The result of the fit in x–y, at the closest approach to the beam.
template <class F>
struct CircleState {
  F phi, tip, curvature;  // the curvature has the sign of the charge
  Eigen::Matrix<F, 3, 3> covariance;
  F chi2;
};

/// The result of the fit in s–z, where s is the arc length in x–y from the closest approach to the beam.
template <class F>
struct LineState {
  F cotTheta, zip;
  Eigen::Matrix<F, 2, 2> covariance;
  F chi2;
};

template <class F>
struct TrackState {
  CircleState<F> circle;
  LineState<F> line;
};

struct FitSettings {
  float field;  // pT per radius of curvature, in GeV/cm
  float radiationLengthsPerCm, scatteringScale, firstScatteringScale;
  std::array<float, 2> hitVarianceScales;
  float maxScatteringPt;
};

template <class F>
QD_DEVICE F cross(const Vector<F, 2>& a, const Vector<F, 2>& b) {
  return a[0] * b[1] - a[1] * b[0];
}

}  // namespace quadrille::pixel
