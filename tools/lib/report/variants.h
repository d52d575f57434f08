// The syntax of the option --variant of `quadrille validate`.
#pragma once

#include <string>
#include <vector>

namespace quadrille::report {

/// The assignments MODULE.KEY=VALUE that make one variant of a workflow.
using Variant = std::vector<std::string>;

/// Returns the variants of `text`, which is a list of assignments separated by commas. A value FIRST:LAST:STEP is a
/// range, and there is one variant for each combination of the ranges' values. Throws a `ConfigurationError` if a range
/// is invalid or there are too many variants.
std::vector<Variant> expandVariants(const std::string& text);

}  // namespace quadrille::report
