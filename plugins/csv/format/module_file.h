// The module table `detectors.csv`.
#pragma once

#include <array>
#include <vector>

#include "csv_table.h"
#include "quadrille/pixel/geometry.h"

namespace quadrille::csv {

/// One row of the table. Lengths are in mm, and pairs are (u, v).
struct ModuleRow {
  using Vector = std::array<double, 3>;

  pixel::ModuleId id;
  Vector centre;
  std::array<Vector, 3> axes;  // u, v and w
  double halfThickness;
  std::array<double, 2> halfSize, pitch;
};

std::span<const ColumnSpec> getModuleColumns();

/// Returns the rows of `table`, which has `getModuleColumns()`, sorted by id. It skips the volumes that are not among
/// `volumes`, unless that is empty. Throws an `Error` if a row is invalid, or if one of `volumes` has no module.
std::vector<ModuleRow> readModules(const CsvTable& table, const std::vector<int>& volumes);

/// Returns the module table of `detector`.
std::string formatModules(const pixel::DetectorDescription& detector);

}  // namespace quadrille::csv
