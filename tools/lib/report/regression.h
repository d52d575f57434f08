// Comparison of validation results with a baseline.
#pragma once

#include <string>
#include <vector>

#include "metrics.h"

namespace quadrille::report {

/// Returns the configuration of `baseline` that is called `name`, or null. If both `configurationCount`, which is that
/// of the current results, and the count of `baseline` are 1, the name is ignored.
const ConfigurationResult* findBaselineConfiguration(const Results& baseline, const std::string& name,
                                                     std::size_t configurationCount);

/// Returns one line for each scalar metric or bin of `current` that is significantly worse than in `baseline`.
std::vector<std::string> findRegressions(const Results& current, const Results& baseline);

/// Returns one line for each scalar metric that has enough entries for `findRegressions` in `baseline` but not in
/// `current`, and one for each configuration in which no scalar metric has enough in both.
std::vector<std::string> findInsufficientMetrics(const Results& current, const Results& baseline);

}  // namespace quadrille::report
