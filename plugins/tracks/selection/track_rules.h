// The quality cuts on fitted candidates, and the tie-break between tracks of equal |tip|.
#pragma once

#include "quadrille/math.h"
#include "quadrille/module/parameter.h"
#include "quadrille/pixel/products.h"

namespace quadrille::pixel {

/// The properties that duplicate removal needs of a track that has passed the cuts.
struct alignas(16) TrackSummary {
  TrackHits hits;  // rows within the batch
  int candidate;   // row within the batch
  float tip;
};

/// The fitted columns of a row of `Tracks`.
struct alignas(16) FitResult {
  float phi, tip, qOverPt, cotTheta, zip, pt, eta, chi2;
  std::array<float, 6> circleCovariance;  // of (φ, tip, q/pT): the upper triangle by rows
  std::array<float, 3> lineCovariance;    // of (cot θ, zip): the upper triangle by rows
};

struct TrackCuts {
  using ByLength = std::array<float, 2>;

  /// Returns the upper limit on chi2 per degree of freedom for a track of `pt`.
  template <class F>
  QD_PORTABLE F getMaxChi2(F pt) const {
    const F p = math::min(pt, F(*chi2MaxPt));
    return *chi2Scale * (chi2Curve[0] + p * (chi2Curve[1] + p * (chi2Curve[2] + p * chi2Curve[3]))) / 3.0F;
  }

  /// Returns whether a track with `hitCount` fitted hits passes. NaN passes no cut.
  template <class F>
  QD_PORTABLE auto passes(int hitCount, F pt, F tip, F zip, F chi2) const {
    const int lengthClass = hitCount == kMinTrackHits ? 0 : 1;
    return (chi2 < getMaxChi2(pt)) & (math::abs(zip) < *maxZip) & (math::abs(tip) < maxTip[lengthClass]) &
           (pt > minPt[lengthClass]);
  }

  Module* owner;
  Parameter<std::array<float, 4>> chi2Curve{
      owner,
      "chi2_curve",
      {0.68177776F, 0.74609577F, -0.08035491F, 0.00315399F},
      "coefficients of a cubic in pT, constant term first; 3 × chi2 must be below chi2_scale times its value"};
  Parameter<float> chi2MaxPt{owner, "chi2_max_pt", 10, "the pT above which chi2_curve is constant, in GeV", atLeast(0)};
  Parameter<float> chi2Scale{owner, "chi2_scale", 30, "factor on chi2_curve for the broken-line fit", atLeast(0)};
  Parameter<float> maxZip{owner, "max_zip", 12, "maximum |zip| of a track, in cm", atLeast(0)};
  Parameter<ByLength> maxTip{
      owner, "max_tip", {0.3F, 0.5F}, "maximum |tip| of a track, in cm: [3 hits, more hits]", atLeast(0)};
  Parameter<ByLength> minPt{
      owner, "min_pt", {0.5F, 0.3F}, "minimum pT of a track, in GeV: [3 hits, more hits]", atLeast(0)};
};

/// Returns whether track `a` is better than track `b`, given that their |tip| is equal, as it is if their fitted hits
/// are the same. The innermost hit that differs decides: the greater by (module, local x, local y) wins.
QD_PORTABLE bool winsTie(const TrackSummary& a, const TrackSummary& b, const Rows<const Hits>& hits) {
  for (int i = 0; i < kMaxTrackHits; ++i) {
    const int hitA = a.hits[i], hitB = b.hits[i];
    if (hitA == hitB) continue;
    if (hitA < 0 || hitB < 0 || hits->module[hitA] != hits->module[hitB]) return hitA > hitB;
    if (hits->localX[hitA] != hits->localX[hitB]) return hits->localX[hitA] > hits->localX[hitB];
    if (hits->localY[hitA] != hits->localY[hitB]) return hits->localY[hitA] > hits->localY[hitB];
    return hitA > hitB;
  }
  return a.candidate > b.candidate;
}

}  // namespace quadrille::pixel
