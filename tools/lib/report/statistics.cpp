#include "statistics.h"

#include <algorithm>
#include <cmath>
#include <utility>

namespace quadrille::report {

void Rate::endEvent() {
  const auto total = double(totalCount_ - std::exchange(previousTotalCount_, totalCount_));
  const auto passed = double(passedCount_ - std::exchange(previousPassedCount_, passedCount_));
  sumTotalSquared_ += total * total;
  sumPassedSquared_ += passed * passed;
  sumTotalTimesPassed_ += total * passed;
}

Measurement Rate::computeMeasurement() const {
  if (totalCount_ == 0) return {};
  const double fraction = double(passedCount_) / double(totalCount_);
  // Laplace smoothing keeps the error above 0 if all samples are equal.
  const double smoothed = double(passedCount_ + 1) / double(totalCount_ + 2);
  const double binomialVariance = double(totalCount_) * smoothed * (1 - smoothed);
  const double varianceOfEvents =
      sumPassedSquared_ - 2 * fraction * sumTotalTimesPassed_ + fraction * fraction * sumTotalSquared_;
  return {100 * fraction, 100 * std::sqrt(std::max(binomialVariance, varianceOfEvents)) / double(totalCount_),
          totalCount_};
}

Measurement Mean::computeMeasurement() const {
  if (count_ == 0) return {};
  const double mean = sum_ / double(count_);
  const double variance = std::max(0., sumOfSquares_ / double(count_) - mean * mean);
  return {mean, std::sqrt(variance / double(count_)), count_};
}

void Width::add(double sample) {
  const auto lastBin = double(counts_.size() - 1);
  const double position = (std::log10(std::abs(sample)) - kMinExponent) * kBinsPerDecade;
  ++counts_[std::size_t(std::isnan(position) ? lastBin : std::clamp(position, 0., lastBin))];
  ++count_;
}

double Width::getQuantile(double fraction) const {
  double remaining = std::clamp(fraction, 1e-9, 1 - 1e-9) * double(count_);
  std::size_t bin = 0;
  for (; remaining > double(counts_[bin]); ++bin) remaining -= double(counts_[bin]);
  return std::pow(10., kMinExponent + (double(bin) + remaining / double(counts_[bin])) / kBinsPerDecade);
}

Measurement Width::computeMeasurement() const {
  constexpr double kOneSigma = 0.6827;
  if (count_ == 0) return {};
  const double width = getQuantile(kOneSigma);
  // The count below the true quantile is binomial. A few samples can be close together by chance, so the error for a
  // Gaussian is a lower bound.
  const double fractionError = std::sqrt(kOneSigma * (1 - kOneSigma) / double(count_));
  const double error = (getQuantile(kOneSigma + fractionError) - getQuantile(kOneSigma - fractionError)) / 2;
  return {width, std::max(error, 0.96 * width / std::sqrt(double(count_))), count_};
}

}  // namespace quadrille::report
