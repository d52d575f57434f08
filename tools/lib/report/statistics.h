// Streaming estimators, which use constant memory.
#pragma once

#include <array>
#include <cstdint>

#include "metrics.h"

namespace quadrille::report {

/// Estimates the fraction of non-zero samples, in per cent.
class Rate {
 public:
  void add(double sample) {
    ++totalCount_;
    passedCount_ += std::int64_t(sample != 0);
  }
  /// Marks the end of an event's samples. They are correlated (an event with more hits has more fakes), so the error is
  /// the larger of the binomial error and the one from the variance between events.
  void endEvent();
  Measurement computeMeasurement() const;

 private:
  std::int64_t totalCount_ = 0, passedCount_ = 0;
  std::int64_t previousTotalCount_ = 0, previousPassedCount_ = 0;                // at the start of the current event
  double sumTotalSquared_ = 0, sumPassedSquared_ = 0, sumTotalTimesPassed_ = 0;  // of the per-event counts
};

/// Estimates the mean of the samples, with its standard error.
class Mean {
 public:
  void add(double sample) {
    ++count_;
    sum_ += sample;
    sumOfSquares_ += sample * sample;
  }
  Measurement computeMeasurement() const;

 private:
  std::int64_t count_ = 0;
  double sum_ = 0, sumOfSquares_ = 0;
};

/// Estimates the half-width around 0 that contains 68.3 % of the samples. For a Gaussian this is σ, but unlike the
/// standard deviation it is robust against outliers.
class Width {
 public:
  void add(double sample);
  Measurement computeMeasurement() const;

 private:
  static constexpr int kMinExponent = -6, kDecadeCount = 12, kBinsPerDecade = 50;

  double getQuantile(double fraction) const;

  std::array<std::int64_t, std::size_t{kDecadeCount} * kBinsPerDecade> counts_{};  // a histogram of log10 |sample|
  std::int64_t count_ = 0;
};

}  // namespace quadrille::report
