// The plot that `quadrille bench --plot` writes.
#pragma once

#include "point_result.h"

namespace quadrille::benchmark {

/// Returns an SVG document with the title `caption`. It has one column for each scanned axis of `results`, with
/// throughput above memory. Within a column, the other axes are fixed at the best point, and there is one curve for
/// each MPS mode. Requires that at least one of `results` succeeded.
std::string plotScan(const std::vector<PointResult>& results, const std::string& caption);

}  // namespace quadrille::benchmark
