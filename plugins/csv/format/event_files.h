// The hits and cells files of an event.
#pragma once

#include <map>
#include <set>

#include "csv_table.h"
#include "quadrille/pixel/geometry.h"

namespace quadrille::csv {

struct HitRow {
  /// The `module` of a hit in a volume that the detector does not include.
  static constexpr int kSkipped = -1;

  std::int64_t id;
  int module;
  std::array<float, 2> local;   // cm
  std::array<float, 3> global;  // cm, relative to the beam spot
};

struct CellRow {
  std::uint16_t module, column, row;
  std::uint32_t charge;  // electrons
  std::int64_t hitId;
};

std::span<const ColumnSpec> getHitColumns();
std::span<const ColumnSpec> getCellColumns();

/// Converts the files of events in one detector. Each function throws an `Error` at an invalid row.
class EventDecoder {
 public:
  explicit EventDecoder(pixel::DetectorDescription detector);

  const pixel::DetectorDescription& getDetector() const { return detector_; }
  /// Returns the rows of `table`, which has `getHitColumns()`, sorted by id.
  std::vector<HitRow> readHits(const CsvTable& table) const;
  /// Returns the cells in `table`, which has `getCellColumns()`, of those `hits` that are not skipped. `hits` is the
  /// result of `readHits`. The cells are sorted as `Digis`, and repeated pixels are summed.
  std::vector<CellRow> readCells(const CsvTable& table, const std::vector<HitRow>& hits) const;

 private:
  HitRow readHit(const CsvTable& table, int row) const;

  pixel::DetectorDescription detector_;
  std::map<pixel::ModuleId, int> moduleById_;
  std::set<int> volumes_;
};

}  // namespace quadrille::csv
