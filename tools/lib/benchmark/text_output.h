// The text that `quadrille bench` prints.
#pragma once

#include "point_result.h"

namespace quadrille::benchmark {

/// Formats `estimate` as "VALUE ± ERROR", each with `decimalCount` decimals.
std::string formatEstimate(const Estimate& estimate, int decimalCount);

/// Formats the `throughput` of one run, in the format of CMS's patatrack-scripts.
std::string formatRunLine(const Throughput& throughput);
/// Formats a separator and the mean `rate` of a point, in the format of CMS's patatrack-scripts.
std::string formatMeanLines(const Estimate& rate);

/// Formats a table of `results`, the best point if there are several, and a warning for each point that lacked CPU
/// time.
std::string formatSummary(const std::vector<PointResult>& results);

}  // namespace quadrille::benchmark
