#include "totals.h"

#include <fmt/core.h>

#include <cmath>
#include <set>

namespace quadrille {
namespace {

constexpr int kMaxBins = 1 << 24;

void checkAxis(const std::string& name, const Binning& axis) {
  const bool isResolved = axis.bins >= 1 && axis.bins <= kMaxBins && axis.edge(0) < axis.edge(1) &&
                          axis.edge(axis.bins - 1) < axis.edge(axis.bins);
  const double width = axis.upperEdge - axis.lowerEdge;
  if (isResolved && std::isfinite(width * axis.bins) && std::isfinite(axis.bins / width)) return;
  throw ConfigurationError(fmt::format("histogram '{}' needs 1 to {} bins over a finite range, got {} from {} to {}",
                                       name, kMaxBins, axis.bins, axis.lowerEdge, axis.upperEdge));
}

}  // namespace

void prepareTotals(Module& module) {
  std::set<std::string> names;
  std::size_t binCount = 0;
  for (TotalPort* port : module.declarations().totals) {
    Total& total = port->total;
    total.module = module.label();
    // The name becomes that of a group in the output file.
    if (!names.insert(total.name).second || total.getFullName().contains('/')) {
      throw ConfigurationError(
          fmt::format("a histogram or count needs a unique name without '/', got '{}'", total.getFullName()));
    }
    if (total.axis) checkAxis(total.name, *total.axis);
    total.counts.assign(total.axis ? total.axis->bins + 2 : 1, 0);
    port->firstBin = binCount;
    binCount += total.counts.size();
  }
}

std::size_t countBins(const Module& module) {
  std::size_t binCount = 0;
  for (const TotalPort* port : module.declarations().totals) binCount += port->total.counts.size();
  return binCount;
}

void BatchTotals::commit() const {
  for (TotalPort* port : module->declarations().totals) {
    const std::int64_t* added = bins.data() + port->firstBin;
    for (std::int64_t& count : port->total.counts) {
      if (__builtin_add_overflow(count, *added++, &count)) {
        throw Error(fmt::format("module '{}': '{}' does not fit in 64 bits", module->label(), port->total.name));
      }
    }
  }
}

}  // namespace quadrille
