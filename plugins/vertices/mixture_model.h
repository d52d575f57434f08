// The statistical model of the method `mixture`. The z of the tracks is a Poisson process, whose density is a constant
// for the outliers plus a heavy-tailed peak for each vertex. A vertex's *yield* is its expected track count.
#pragma once

#include "vertex_workspace.h"

namespace quadrille::pixel {

struct MixtureParameters {
  Module* owner;
  Parameter<std::array<float, 2>> minGain{
      owner,
      "mixture_min_gain",
      {4, 2},
      "minimum log-likelihood that a vertex must gain over: [its removal, a merge with its neighbour]",
      atLeast(0)};
  Parameter<float> outlierDensity{owner, "mixture_outlier_density", 0.002F,
                                  "fraction of the selected tracks that belong to no vertex, per cm of z",
                                  between(1e-6, 1)};
  Parameter<float> errorScale{owner, "mixture_error_scale", 1, "factor on the z error of each track", between(1, 100)};
  Parameter<float> maxTipChi2{owner, "mixture_max_tip_chi2", 9,
                              "a track with a larger tip² / variance is displaced, and its z error is increased",
                              atLeast(0)};
  Parameter<int> maxRounds{owner, "mixture_max_rounds", 20,
                           "maximum number of iterations that remove or merge vertices", between(1, 1000)};
  Parameter<float> minProbability{owner, "mixture_min_probability", 0.5F,
                                  "minimum probability with which a track belongs to its vertex", between(0, 1)};
  Parameter<float> maxPtRatio{owner, "mixture_max_pt_ratio", 2,
                              "in sum_pt2, a vertex's highest pT is limited to this multiple of its second highest",
                              between(1, 1e6)};

  /// Returns the outliers per cm in an event with `trackCount` selected tracks. The offset keeps it positive.
  QD_DEVICE float getOutlierDensity(int trackCount) const {
    constexpr int kTrackCountOffset = 50;
    return outlierDensity * float(trackCount + kTrackCountOffset);
  }
};

/// A track's z at the beam, and the inverse of its error.
struct MixtureTrack {
  QD_DEVICE float computeChi2(float vertexZ) const { return math::square((z - vertexZ) * inverseError); }

  float z, inverseError;
};

/// Returns the track in `row` of `tracks`. Its z and variance are clamped, so that all sums are finite for any input.
QD_DEVICE MixtureTrack makeMixtureTrack(const MixtureParameters& parameters, const Rows<const Tracks>& tracks,
                                        int row) {
  constexpr float kMaxZ = 1e4F, kMinVariance = 1e-10F, kMaxVariance = 1e4F;  // cm, cm²
  constexpr int kTipVariance = 5;
  // A decay product misses its collision by a similar distance in both directions that are normal to it.
  const float excessTip2 =
      math::square(tracks->tip[row]) - parameters.maxTipChi2 * tracks->covariance[row][kTipVariance];
  const float decayVariance = math::max(excessTip2, 0.0F) * (1 + math::square(tracks->cotTheta[row]));
  const float variance =
      math::square<float>(parameters.errorScale) * tracks->covariance[row][kZipVariance] + decayVariance;
  const float clampedVariance =
      variance > 0 ? math::min(math::max(variance, kMinVariance), kMaxVariance) : kMaxVariance;
  // A NaN is clamped to the end at which `selectTracks` sorts it.
  const float z = tracks->zip[row], limit = (math::toOrderedBits(z) >> 31U) != 0 ? kMaxZ : -kMaxZ;
  return {.z = math::abs(z) < kMaxZ ? z : limit, .inverseError = 1 / math::sqrt(clampedVariance)};
}

/// A vertex's peak at one track.
struct PeakValue {
  float density;          // tracks per cm
  float weightedDensity;  // `density` × the robust weight, which is 1 at the vertex and decreases with chi2
};

/// Evaluates the peak of the vertex with `z` and `yield` at `track`. The peak is a Student's t distribution with 7
/// degrees of freedom, plus a Cauchy distribution of half-width √7 σ for decay products and tracks with a wrong hit.
/// Both are powers of one quotient, so it needs no exponential.
QD_DEVICE PeakValue evaluatePeak(MixtureTrack track, float z, float yield) {
  constexpr float kTailFraction = 0.08F;
  constexpr float kCoreNorm = 0.384991F * (1 - kTailFraction), kTailNorm = 0.120310F * kTailFraction;
  const float quotient = 7 / (7 + track.computeChi2(z));
  const float core = kCoreNorm * math::square(math::square(quotient)), tail = kTailNorm * quotient;
  const float scale = yield * track.inverseError;
  return {.density = scale * (core + tail), .weightedDensity = scale * quotient * (core + tail / 4)};
}

}  // namespace quadrille::pixel
