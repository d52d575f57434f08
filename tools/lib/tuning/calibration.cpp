#include "calibration.h"

#include <fmt/core.h>

#include <Eigen/Core>
#include <Eigen/LU>
#include <algorithm>

#include "quadrille/core/error.h"
#include "quadrille/elementary.h"

namespace quadrille::tuning {
namespace {

constexpr int kParameterCount = 5, kPtBinCount = 2;
using Residuals = Eigen::Matrix<float, kParameterCount * kPtBinCount, 1>;

/// Returns the logarithm of each pull width, which is the half-width that contains 68.3 % of the tracks. Scattering
/// dominates the first pT bin, and the hit errors matter in the second, which has fewer tracks and half the weight.
Residuals computeResiduals(const std::vector<TrackPulls>& tracks) {
  constexpr std::array kMinPts{0.9F, 3.F};
  constexpr std::size_t kMinTrackCount = 30;
  Residuals residuals;
  for (int bin = 0; bin < kPtBinCount; ++bin) {
    for (int parameter = 0; parameter < kParameterCount; ++parameter) {
      std::vector<float> magnitudes;
      for (const TrackPulls& track : tracks) {
        if (track.truePt > kMinPts[bin]) magnitudes.push_back(std::abs(track.pulls[parameter]));
      }
      if (magnitudes.size() < kMinTrackCount)
        throw Error(fmt::format("the events have {} matched tracks above {} GeV; the errors need at least {}",
                                magnitudes.size(), kMinPts[bin], kMinTrackCount));
      const auto quantile = magnitudes.begin() + long(0.683 * double(magnitudes.size()));
      std::ranges::nth_element(magnitudes, quantile);
      residuals[bin * kParameterCount + parameter] = math::log(*quantile) / float(1 + bin);
    }
  }
  return residuals;
}

}  // namespace

ErrorScales calibrateErrors(const ErrorScales& initial,
                            const std::function<std::vector<TrackPulls>(const ErrorScales&)>& measurePulls) {
  // Damped Gauss–Newton steps in the logarithms of the scales, with one Jacobian from finite differences.
  constexpr float kDifference = 0.4F, kDamping = 0.003F, kMaxStep = 1;
  constexpr int kStepCount = 3;
  const auto toScales = [&](const Eigen::Vector4f& logarithms) {
    ErrorScales scales{};
    for (int i = 0; i < 4; ++i) scales[i] = initial[i] * math::exp(logarithms[i]);
    return scales;
  };
  Eigen::Vector4f logarithms = Eigen::Vector4f::Zero();
  Residuals residuals = computeResiduals(measurePulls(initial));
  Eigen::Matrix<float, Residuals::RowsAtCompileTime, 4> jacobian;
  for (int i = 0; i < 4; ++i)
    jacobian.col(i) =
        (computeResiduals(measurePulls(toScales(kDifference * Eigen::Vector4f::Unit(i)))) - residuals) / kDifference;
  const Eigen::Matrix4f inverse = (jacobian.transpose() * jacobian + kDamping * Eigen::Matrix4f::Identity()).inverse();
  for (int step = 0; step < kStepCount; ++step) {
    if (step > 0) residuals = computeResiduals(measurePulls(toScales(logarithms)));
    logarithms -= (inverse * (jacobian.transpose() * residuals)).cwiseMax(-kMaxStep).cwiseMin(kMaxStep);
  }
  return toScales(logarithms);
}

float findScoreCut(std::vector<ScoredTrack> tracks, double maxFakeRate, float minCut) {
  std::ranges::stable_sort(tracks, std::greater{}, &ScoredTrack::score);
  float cut = 1;
  int trackCount = 0, fakeCount = 0;
  for (const ScoredTrack& track : tracks) {
    fakeCount += int(!track.isReal);
    if (fakeCount <= maxFakeRate * ++trackCount) cut = trackCount == std::ssize(tracks) ? 0 : track.score;
  }
  return std::max(cut, minCut);
}

}  // namespace quadrille::tuning
