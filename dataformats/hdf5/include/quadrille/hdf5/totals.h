/// @file
/// Writing and reading the histograms and counts of modules, in the format that docs/output.md specifies.
#pragma once

#include <vector>

#include "quadrille/hdf5/file.h"
#include "quadrille/module/total.h"

namespace quadrille::hdf5 {

/// Writes `total` to `file` under the name LABEL.NAME.
QD_EXPORT void writeTotal(File& file, const Total& total);
/// Returns all totals of `file`. Each `name` is LABEL.NAME.
QD_EXPORT std::vector<Total> readTotals(const File& file);

/// Adds `total` to the entry of `sums` with the same name, or appends it. Returns false if that entry has other bins.
QD_EXPORT bool addTotal(std::vector<Total>& sums, Total total);

}  // namespace quadrille::hdf5
