// The calibration of a fit's errors and of the cut on the score.
#pragma once

#include <array>
#include <functional>
#include <vector>

namespace quadrille::tuning {

/// The pulls of φ, tip, q/pT, cot θ and zip of a track that matches a primary particle.
struct TrackPulls {
  std::array<float, 5> pulls;
  float truePt;
};

/// Factors on the variance of the scattering, on that of the first scattering, and on the hit errors in local x and y.
using ErrorScales = std::array<float, 4>;

/// Returns the scales for which the pulls have widths closest to 1, at low and at high pT. `measurePulls(scales)` must
/// fit the same tracks in each call. `initial` is the starting point. Throws an `Error` if there are too few tracks.
ErrorScales calibrateErrors(const ErrorScales& initial,
                            const std::function<std::vector<TrackPulls>(const ErrorScales&)>& measurePulls);

struct ScoredTrack {
  float score;
  bool isReal;
};

/// Returns the lowest cut on the score, but at least `minCut`, above which at most `maxFakeRate` of `tracks` are fake.
float findScoreCut(std::vector<ScoredTrack> tracks, double maxFakeRate, float minCut);

}  // namespace quadrille::tuning
