// Accumulation of samples into metrics.
#pragma once

#include <list>
#include <variant>
#include <vector>

#include "metrics.h"
#include "statistics.h"

namespace quadrille::report {

using Estimator = std::variant<Rate, Mean, Width>;

/// Accumulates the samples of one metric, with one estimator for each bin.
class MetricAccumulator {
 public:
  /// `metric` must have no bins yet. Each bin starts as a copy of `estimator`.
  MetricAccumulator(Metric metric, const Estimator& estimator);

  /// Adds `sample`. Requires a scalar metric.
  void add(double sample);
  /// Adds `sample` to the bin that contains `position`. Does nothing if `position` is outside the axis.
  void add(double position, double sample);
  /// Adds 1 to the bin that contains `position` and 0 to the others, so that a `Rate` measures the fraction in each
  /// bin.
  void addToDistribution(double position);

  /// Must be called after the last sample of each event.
  void endEvent();
  Metric computeMetric() const;

 private:
  int findBin(double position) const;
  void addToBin(int bin, double sample);

  Metric metric_;
  std::vector<Estimator> bins_;
};

/// Owns the accumulators of an analysis. Their order of creation is the order of the report.
class MetricRegistry {
 public:
  /// Creates an accumulator from `metric` and `estimator`. The pointer is valid for the lifetime of the registry.
  MetricAccumulator* add(Metric metric, const Estimator& estimator) {
    return &accumulators_.emplace_back(std::move(metric), estimator);
  }
  /// As `add`, for the scalar `metric` binned in the pile-up of an event. A baseline comparison ignores it, because the
  /// error of a bin with few events lacks the variance between events.
  MetricAccumulator* addByPileup(Metric metric, const Estimator& estimator);
  /// Must be called after the last sample of each event.
  void endEvent() {
    for (MetricAccumulator& accumulator : accumulators_) accumulator.endEvent();
  }
  std::vector<Metric> computeMetrics() const;

 private:
  std::list<MetricAccumulator> accumulators_;
};

/// Returns a linear axis with `label` and `binCount` equal bins from `minValue` to `maxValue`. Requires `binCount` > 0.
Axis makeUniformAxis(std::string label, int binCount, double minValue, double maxValue);

}  // namespace quadrille::report
