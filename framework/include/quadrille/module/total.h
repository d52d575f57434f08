/// @file
/// The contents of a histogram or a count. Modules declare them with histogram.h.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "quadrille/portable.h"

namespace quadrille {

/// Bins of equal width.
struct Binning {
  /// Returns the lower edge of the bin `index`, or `upperEdge` for `index == bins`. Requires `index` in [0, `bins`].
  QD_PORTABLE double edge(int index) const {
    return index == bins ? upperEdge : lowerEdge + (upperEdge - lowerEdge) * index / bins;
  }

  int bins;  ///< the bin count, excluding underflow and overflow
  double lowerEdge, upperEdge;
};

/// A histogram or a count, accumulated over the job.
struct Total {
  /// Returns "LABEL.NAME", or only the name if `module` is empty.
  std::string getFullName() const { return module.empty() ? name : module + "." + name; }

  std::string name, help;
  std::optional<Binning> axis;  ///< empty for a count
  std::string module;           ///< the module's label, which the job sets
  /// Underflow, bins and overflow of a histogram, or the single value of a count. Complete when `endJob` is called.
  std::vector<std::int64_t> counts;
  bool isByCode = false;  ///< whether bin N counts the code N
};

}  // namespace quadrille
