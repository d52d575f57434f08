#include "statistics.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <limits>

#include "quadrille/core/error.h"

namespace quadrille::benchmark {
namespace {

constexpr std::size_t kMinSampleCount = 3;  // two for a line, and one more for its error
constexpr double kLatencyBinWidth = 0.01;   // in ln(seconds)

Interval intersectIntervals(const std::vector<Interval>& jobs) {
  Interval common{-std::numeric_limits<double>::infinity(), std::numeric_limits<double>::infinity()};
  for (const Interval& job : jobs) common = {std::max(common.start, job.start), std::min(common.end, job.end)};
  return common;
}

/// Returns the least-squares slope and its variance. Subtracts the means first, because the times are large and close
/// together.
std::pair<double, double> fitSlope(const std::vector<Sample>& samples) {
  const auto count = double(samples.size());
  Sample mean{0, 0};
  for (const Sample& sample : samples)
    mean = {mean.time + sample.time / count, mean.eventCount + sample.eventCount / count};
  double timeVariation = 0, covariance = 0, residuals = 0;
  for (const Sample& sample : samples) {
    timeVariation += std::pow(sample.time - mean.time, 2);
    covariance += (sample.time - mean.time) * (sample.eventCount - mean.eventCount);
  }
  const double slope = covariance / timeVariation;
  for (const Sample& sample : samples) {
    residuals += std::pow(sample.eventCount - mean.eventCount - slope * (sample.time - mean.time), 2);
  }
  return {slope, residuals / (count - 2) / timeVariation};
}

void requireEnoughSamples(std::size_t sampleCount) {
  if (sampleCount >= kMinSampleCount) return;
  throw Error(
      fmt::format("a job finished too few batches to fit its rate: got {} samples, expected at least {}; increase "
                  "--events or --seconds",
                  sampleCount, kMinSampleCount));
}

}  // namespace

double computeOverlap(const std::vector<Interval>& jobs) {
  double meanDuration = 0;
  for (const Interval& job : jobs) meanDuration += (job.end - job.start) / double(jobs.size());
  const Interval common = intersectIntervals(jobs);
  return common.end > common.start ? (common.end - common.start) / meanDuration : 0;
}

Throughput fitThroughput(const std::vector<std::vector<Sample>>& jobs) {
  std::vector<Interval> intervals;
  for (const auto& job : jobs) {
    requireEnoughSamples(job.size());
    intervals.push_back({job.front().time, job.back().time});
  }
  const Interval window = intersectIntervals(intervals);

  Throughput result{{}, 0, computeOverlap(intervals)};
  double variance = 0;
  for (const auto& job : jobs) {
    std::vector<Sample> fitted;
    double eventsBeforeWindow = 0;
    for (auto sample = job.begin() + 1; sample != job.end() && sample->time <= window.end; ++sample) {
      if (sample->time >= window.start) fitted.push_back(*sample);
      if (sample->time < window.start) eventsBeforeWindow = sample->eventCount;
    }
    if (!fitted.empty()) result.eventsPerJob += (fitted.back().eventCount - eventsBeforeWindow) / double(jobs.size());
    // An invalid run is printed but not averaged, so a fit of all its samples is sufficient.
    if (fitted.size() < kMinSampleCount && !result.isValid()) fitted.assign(job.begin() + 1, job.end());
    requireEnoughSamples(fitted.size());
    const auto [slope, slopeVariance] = fitSlope(fitted);
    result.rate.value += slope;
    variance += slopeVariance;
  }
  result.rate.error = std::sqrt(variance);
  return result;
}

Estimate computeMean(const std::vector<double>& values) {
  const auto count = double(values.size());
  double mean = 0, squares = 0;
  for (const double value : values) mean += value / count;
  for (const double value : values) squares += std::pow(value - mean, 2);
  return {mean, count > 1 ? std::optional(std::sqrt(squares / (count - 1))) : std::nullopt};
}

Estimate computeMeanRatio(const std::vector<std::pair<double, double>>& pairs) {
  std::vector<double> ratios;
  ratios.reserve(pairs.size());
  for (const auto& [numerator, denominator] : pairs) ratios.push_back(numerator / denominator);
  Estimate ratio = computeMean(ratios);
  if (ratio.error) *ratio.error /= std::sqrt(double(ratios.size()));
  return ratio;
}

void LatencyHistogram::add(double seconds, std::int64_t eventCount) {
  eventCountByBin_[int(std::lround(std::log(std::max(seconds, 1e-9)) / kLatencyBinWidth))] += eventCount;
}

void LatencyHistogram::add(const LatencyHistogram& other) {
  for (const auto& [bin, eventCount] : other.eventCountByBin_) eventCountByBin_[bin] += eventCount;
}

std::vector<std::pair<double, std::int64_t>> LatencyHistogram::getBins() const {
  std::vector<std::pair<double, std::int64_t>> bins;
  bins.reserve(eventCountByBin_.size());
  for (const auto& [bin, eventCount] : eventCountByBin_)
    bins.emplace_back(std::exp(bin * kLatencyBinWidth), eventCount);
  return bins;
}

std::optional<double> LatencyHistogram::getQuantile(double fraction) const {
  std::int64_t totalCount = 0, cumulativeCount = 0;
  for (const auto& [bin, eventCount] : eventCountByBin_) totalCount += eventCount;
  for (const auto& [seconds, eventCount] : getBins()) {
    cumulativeCount += eventCount;
    if (double(cumulativeCount) >= fraction * double(totalCount)) return seconds;
  }
  return std::nullopt;
}

}  // namespace quadrille::benchmark
