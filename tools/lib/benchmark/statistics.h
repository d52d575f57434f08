// Estimation of throughput and latency from the samples that jobs report.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <vector>

namespace quadrille::benchmark {

/// A run with less overlap is excluded, because its jobs ran without contention for too long.
inline constexpr double kMinOverlap = 0.9;

/// The cumulative event count of a job at a time in seconds.
struct Sample {
  double time, eventCount;
};

struct Interval {
  double start, end;
};

struct Estimate {
  double value = 0;
  std::optional<double> error;  ///< Empty for a single measurement.
};

struct Throughput {
  bool isValid() const { return overlap >= kMinOverlap; }

  Estimate rate;        ///< In events per second, summed over the jobs.
  double eventsPerJob;  ///< Within the interval in which all jobs ran.
  double overlap;
};

/// Returns (earliest end − latest start) / mean duration of `jobs`, or 0 if they have no common interval.
double computeOverlap(const std::vector<Interval>& jobs);

/// Fits a line to the samples of each of `jobs` within their common interval, and sums the slopes. The first sample of
/// a job marks its start and is not fitted, because no batch is in flight yet. Throws an `Error` if a job has fewer
/// than three samples to fit.
Throughput fitThroughput(const std::vector<std::vector<Sample>>& jobs);

/// Returns the mean of `values`, with their standard deviation as the error. Requires at least one value.
Estimate computeMean(const std::vector<double>& values);

/// Returns the mean of `first / second` over `pairs`, with its standard error. If the two runs of each pair are
/// consecutive, a slow drift of the machine's speed cancels. Requires at least one pair.
Estimate computeMeanRatio(const std::vector<std::pair<double, double>>& pairs);

/// A sparse histogram with logarithmic bins, whose quantiles are accurate to 0.5 %.
class LatencyHistogram {
 public:
  /// Records `eventCount` events with a latency of `seconds`.
  void add(double seconds, std::int64_t eventCount);
  /// Adds the contents of `other`.
  void add(const LatencyHistogram& other);
  /// Returns the latency in seconds that `fraction` of the events do not exceed; empty if there are no events.
  std::optional<double> getQuantile(double fraction) const;
  /// Returns the latency in seconds and the event count of each non-empty bin, in ascending order of latency.
  std::vector<std::pair<double, std::int64_t>> getBins() const;

 private:
  std::map<int, std::int64_t> eventCountByBin_;
};

}  // namespace quadrille::benchmark
