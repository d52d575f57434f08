#include "reference_fit.h"

#include <cmath>
#include <complex>
#include <functional>
#include <utility>

namespace quadrille::testing {
namespace {

using Point = std::complex<double>;
using Vector = std::vector<double>;
using Matrix = std::vector<Vector>;

double cross(Point a, Point b) { return (std::conj(a) * b).imag(); }
double computeAngle(Point a, Point b) { return std::arg(std::conj(a) * b); }

/// Gauss–Jordan elimination without pivoting. Requires that `m` is positive definite.
Matrix invert(Matrix m) {
  for (std::size_t p = 0; p < m.size(); ++p) {
    const double pivot = std::exchange(m[p][p], 1);
    for (double& entry : m[p]) entry /= pivot;
    for (std::size_t row = 0; row < m.size(); ++row) {
      const double factor = row == p ? 0 : std::exchange(m[row][p], 0);
      for (std::size_t column = 0; column < m.size(); ++column) m[row][column] -= factor * m[p][column];
    }
  }
  return m;
}

/// A sum of terms (factors · unknowns − value)² / variance.
struct LeastSquares {
  struct Term {
    Vector factors;
    double value, variance;
  };

  /// The unknowns are an offset for each hit, and then δ.
  LeastSquares(const Vector& path, const Vector& offsets, const Vector& variances, const Vector& beta, bool withDelta)
      : unknowns(path.size() + (withDelta ? 1 : 0)), covariance(unknowns.size(), unknowns) {
    std::vector<Term> terms;
    for (std::size_t i = 0; i < path.size(); ++i) {
      terms.push_back({unknowns, offsets[i], variances[i]});
      terms.back().factors[i] = 1;
      if (i == 0 || i + 1 == path.size()) continue;
      Vector kink = unknowns;
      kink[i - 1] = 1 / (path[i] - path[i - 1]);
      kink[i + 1] = 1 / (path[i + 1] - path[i]);
      kink[i] = -kink[i - 1] - kink[i + 1];
      if (withDelta) kink.back() = (path[i + 1] - path[i - 1]) / 2;
      terms.push_back({kink, 0, beta[i]});
    }
    const auto forEachEntry = [&](auto visit) {
      for (const Term& term : terms) {
        for (std::size_t a = 0; a < unknowns.size(); ++a) {
          for (std::size_t b = 0; b < unknowns.size(); ++b) visit(term, a, b);
        }
      }
    };
    forEachEntry([&](const Term& t, auto a, auto b) { covariance[a][b] += t.factors[a] * t.factors[b] / t.variance; });
    covariance = invert(covariance);
    forEachEntry(
        [&](const Term& t, auto a, auto b) { unknowns[a] += covariance[a][b] * t.factors[b] * t.value / t.variance; });
    for (const Term& term : terms) {
      double residual = -term.value;
      for (std::size_t a = 0; a < unknowns.size(); ++a) residual += term.factors[a] * unknowns[a];
      chi2 += residual * residual / term.variance;
    }
  }

  /// Stores `computeState(unknowns, 0)` and its covariance in `fit`, from entry `first` on. The second argument of
  /// `computeState` is the scattering angle at the first hit, which has mean 0 and `kinkVariance`.
  void propagate(const std::function<Vector(const Vector&, double)>& computeState, double kinkVariance, int first,
                 ReferenceFit& fit) const {
    const Vector centre = computeState(unknowns, 0);
    const std::size_t size = unknowns.size();
    Matrix derivatives;
    for (std::size_t a = 0; a <= size; ++a) {
      const double step = 1e-2 * std::sqrt(a < size ? covariance[a][a] : kinkVariance);
      Vector shifted = unknowns;
      if (a < size) shifted[a] += step;
      derivatives.push_back(computeState(shifted, a < size ? 0 : step));
      for (std::size_t i = 0; i < centre.size(); ++i) derivatives[a][i] = (derivatives[a][i] - centre[i]) / step;
    }
    for (std::size_t i = 0; i < centre.size(); ++i) {
      fit.state[first + i] = centre[i];
      for (std::size_t j = 0; j < centre.size(); ++j) {
        double& entry = fit.covariance[first + i][first + j] =
            derivatives[size][i] * kinkVariance * derivatives[size][j];
        for (std::size_t ab = 0; ab < size * size; ++ab)
          entry += derivatives[ab / size][i] * covariance[ab / size][ab % size] * derivatives[ab % size][j];
      }
    }
  }

  Vector unknowns;
  Matrix covariance;
  double chi2 = 0;
};

double getVarianceAlong(const ReferenceHit& hit, double x, double y, double z) {
  return hit.varU * std::pow(x * hit.u[0] + y * hit.u[1] + z * hit.u[2], 2) +
         hit.varV * std::pow(x * hit.v[0] + y * hit.v[1] + z * hit.v[2], 2);
}

}  // namespace

ReferenceFit computeReferenceFit(const std::vector<ReferenceHit>& hits, bool withFittedSagitta) {
  const std::size_t n = hits.size();
  std::vector<Point> p(n), normal(n);
  for (std::size_t i = 0; i < n; ++i) p[i] = {hits[i].x, hits[i].y};
  const Point a = p[n / 2] - p[0], b = p[n - 1] - p[0];
  const Point centre = p[0] + Point(0, 1) * (std::norm(b) * a - std::norm(a) * b) / (2 * cross(a, b));
  const double radius = std::abs(p[0] - centre), q = cross(a, b) > 0 ? -1 : 1;

  const double t = -q * (hits[n - 1].z - hits[0].z) / (radius * computeAngle(p[0] - centre, p[n - 1] - centre)),
               c = 1 / std::sqrt(1 + t * t);

  Vector s(n), along(n), across(n), distance(n), lineVariance(n), circleVariance(n), beta(n), circleBeta(n);
  for (std::size_t i = 0; i < n; ++i) {
    normal[i] = (p[i] - centre) / std::abs(p[i] - centre);
    distance[i] = std::abs(p[i] - centre) - radius;
    s[i] = q * radius * computeAngle(p[i] - centre, -centre);
    along[i] = c * (s[i] + t * hits[i].z);
    across[i] = c * (hits[i].z - t * s[i]);
    lineVariance[i] = getVarianceAlong(hits[i], -c * t * normal[i].imag(), c * t * normal[i].real(), c);
    circleVariance[i] = getVarianceAlong(hits[i], normal[i].real(), normal[i].imag(), 0);
  }
  const auto getScatteringVariance = [&](std::size_t from) {
    const double m = std::abs(along[from + 1] - along[from]) * 0.06 / 16;
    return 0.7 * m * std::pow(0.0136 * (1 + 0.038 * std::log(m)) * c / std::min(20.0, kField * radius), 2);
  };
  for (std::size_t i = 1; i + 1 < n; ++i)
    circleBeta[i] = (beta[i] = getScatteringVariance(i) + getScatteringVariance(i - 1)) / (c * c);

  ReferenceFit fit{};
  const LeastSquares line(along, across, lineVariance, beta, false),
      circle(s, distance, circleVariance, circleBeta, true);
  line.propagate(
      [&](const Vector& u, double kinkAngle) {
        const double slope = (u[1] - u[0]) / (along[1] - along[0]) + kinkAngle;
        return Vector{(t + slope) / (1 - slope * t), (u[0] - slope * along[0]) / (c * (1 - slope * t))};
      },
      getScatteringVariance(0), 3, fit);

  const auto extrapolateToBeam = [&](const Vector& u, double kinkAngle, double sagittaRadius) {
    const Point first = p[0] + (u[0] - distance[0]) * normal[0];
    const Point chord = (p[1] + (u[1] - distance[1]) * normal[1] - first) * std::polar(1.0, kinkAngle);
    const Point middle = first + chord / 2.0, heading = chord / std::abs(chord);
    const double k = q * (1 / radius + u[n]), quarter = std::norm(chord) / 4 / sagittaRadius;
    const double d = -q * quarter / (1 + std::sqrt(1 - quarter / sagittaRadius));
    const double perpendicular = cross(middle, heading) + d, parallel = (std::conj(middle) * heading).real();
    const double karimakiA = 2 * perpendicular + k * (perpendicular * perpendicular + parallel * parallel);
    return Vector{std::arg(Point(0, k) * middle + (1 + k * d) * heading),
                  karimakiA / (1 + std::sqrt(1 + k * karimakiA)), k / kField};
  };
  // The errors are those of the circle through the two fitted points, whose sagitta depends on δ.
  circle.propagate(
      [&](const Vector& u, double kinkAngle) { return extrapolateToBeam(u, kinkAngle, 1 / (1 / radius + u[n])); },
      getScatteringVariance(0) / (c * c), 0, fit);
  const Vector state = withFittedSagitta ? extrapolateToBeam(circle.unknowns, 0, 1 / (1 / radius + circle.unknowns[n]))
                                         : extrapolateToBeam(circle.unknowns, 0, radius);
  std::copy(state.begin(), state.end(), fit.state.begin());
  fit.chi2 = (line.chi2 + circle.chi2) / double(2 * n - 5);
  return fit;
}

}  // namespace quadrille::testing
