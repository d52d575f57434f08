// Accumulates the histograms and counts of batches into the job's totals.
#pragma once

#include <cstdint>
#include <vector>

#include "quadrille/module.h"

namespace quadrille {

/// Validates and zeroes the histograms and counts of `module`, and assigns each its offset in the module's bins.
void prepareTotals(Module& module);

/// Returns the total bin count of the histograms and counts of `module`.
std::size_t countBins(const Module& module);

/// The contribution of one batch to the totals of one module.
struct BatchTotals {
  /// Adds `bins` to the module's totals. Throws if a total overflows 64 bits.
  void commit() const;

  const Module* module;
  std::vector<std::int64_t> bins;
};

}  // namespace quadrille
