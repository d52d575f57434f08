// A direct double-precision implementation of the broken-line fit, with errors propagated by finite differences.
#pragma once

#include <array>
#include <vector>

namespace quadrille::testing {

inline constexpr double kField = 0.0114256972711507;  // in GeV/cm

struct ReferenceHit {
  double x, y, z;
  std::array<double, 3> u, v;
  double varU, varV;
};

struct ReferenceFit {
  std::array<double, 5> state;  // phi, tip, q/pT, cot θ, zip
  std::array<std::array<double, 5>, 5> covariance;
  double chi2;
};

/// Fits at least 3 `hits`. The broken-line fit computes the first sagitta from the pre-fit's radius. With
/// `withFittedSagitta` it uses the fitted radius, which gives the least-squares circle that the Riemann fit finds.
ReferenceFit computeReferenceFit(const std::vector<ReferenceHit>& hits, bool withFittedSagitta);

}  // namespace quadrille::testing
