// The HTML and text reports of `quadrille validate`.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "metrics.h"

namespace quadrille::report {

/// Returns a self-contained HTML page without scripts. `regressions` is the result of `findRegressions`, or empty if
/// there was no comparison. Requires that `results` has at least one configuration.
std::string formatHtmlReport(const Results& results, const std::optional<std::vector<std::string>>& regressions);

/// Returns a text table of the scalar metrics. Requires that `results` has at least one configuration.
std::string formatTextReport(const Results& results);

}  // namespace quadrille::report
