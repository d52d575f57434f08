#include "event_files.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>

#include "directory.h"

namespace quadrille::csv {
namespace {

namespace hit_column {
enum Index : int { kId, kPosition, kVolume = kPosition + 3, kLayer, kModule };
}
namespace cell_column {
enum Index : int { kHitId, kRow, kColumn, kValue };
}

/// How far outside its module a hit may lie, in cm. A wrong unit or module gives a larger distance.
constexpr double kMaxDistanceFromModule = 0.2;

}  // namespace

std::span<const ColumnSpec> getHitColumns() {
  using enum ColumnSpec::Type;
  static constexpr auto kColumns = std::to_array<ColumnSpec>({{"hit_id", integer},
                                                              {"x", real},
                                                              {"y", real},
                                                              {"z", real},
                                                              {"volume_id", integer},
                                                              {"layer_id", integer},
                                                              {"module_id", integer}});
  return kColumns;
}

std::span<const ColumnSpec> getCellColumns() {
  using enum ColumnSpec::Type;
  static constexpr auto kColumns =
      std::to_array<ColumnSpec>({{"hit_id", integer}, {"ch0", integer}, {"ch1", integer}, {"value", real}});
  return kColumns;
}

EventDecoder::EventDecoder(pixel::DetectorDescription detector) : detector_(std::move(detector)) {
  for (int index = 0; const auto& module : detector_.modules) {
    moduleById_[module.id] = index++;
    volumes_.insert(module.id.volume);
  }
}

HitRow EventDecoder::readHit(const CsvTable& table, int row) const {
  using namespace hit_column;
  const auto getId = [&](int column) { return int(table.getInteger(row, column, 0, std::numeric_limits<int>::max())); };
  const pixel::ModuleId id{getId(kVolume), getId(kLayer), getId(kModule)};
  HitRow hit{.id = table.getInteger(row, kId, 0, std::numeric_limits<std::int64_t>::max()), .module = HitRow::kSkipped};
  if (detector_.properties.skipsOtherVolumes && !volumes_.contains(id.volume)) return hit;
  const auto match = moduleById_.find(id);
  if (match == moduleById_.end())
    table.reject(
        row, kModule,
        fmt::format("a module that {} lists for volume {} and layer {}", kModuleFileName, id.volume, id.layer));
  hit.module = match->second;

  const auto& module = detector_.modules[hit.module];
  const std::array beam{detector_.beamSpot.x, detector_.beamSpot.y, detector_.beamSpot.z};
  std::array<double, 3> position{}, offset{};
  for (int i = 0; i < 3; ++i) {
    position[i] = table.getReal(row, kPosition + i) / kMmPerCm;
    offset[i] = position[i] - module.geometry.position[i];
  }
  const std::array axes{module.geometry.u, module.geometry.v, module.geometry.normal};
  for (int axis = 0; axis < 3; ++axis) {
    const double local = std::inner_product(offset.begin(), offset.end(), axes[axis].begin(), 0.0);
    const double distance =
        std::abs(local) - (axis < 2 ? module.sensor.getHalfSize(axis) : module.sensor.thickness / 2);
    if (!(distance < kMaxDistanceFromModule)) {
      const auto coordinate =
          std::ranges::max_element(axes[axis], {}, [](float x) { return std::abs(x); }) - axes[axis].begin();
      table.reject(
          row, kPosition + int(coordinate),
          fmt::format("a position in mm on its module, but the hit is {:.4g} mm outside it", distance * kMmPerCm));
    }
    if (axis < 2) hit.local[axis] = float(local);
  }
  for (int i = 0; i < 3; ++i) hit.global[i] = float(position[i] - beam[i]);
  return hit;
}

std::vector<HitRow> EventDecoder::readHits(const CsvTable& table) const {
  std::vector<int> rows(table.getRowCount());
  std::ranges::iota(rows, 0);
  const auto getId = [&](int row) { return table.getInteger(row, hit_column::kId); };
  if (!std::ranges::is_sorted(rows, {}, getId)) std::ranges::stable_sort(rows, {}, getId);
  if (const auto repeated = std::ranges::adjacent_find(rows, {}, getId); repeated != rows.end())
    table.reject(repeated[1], hit_column::kId, "an id that no other hit has");
  std::vector<HitRow> hits(rows.size());
  std::ranges::transform(rows, hits.begin(), [&](int row) { return readHit(table, row); });
  return hits;
}

std::vector<CellRow> EventDecoder::readCells(const CsvTable& table, const std::vector<HitRow>& hits) const {
  using namespace cell_column;
  const double electronsPerValue = detector_.properties.electronsPerCellValue;
  std::vector<CellRow> cells;
  cells.reserve(table.getRowCount());
  auto hit = hits.end();
  for (int row = 0; row < table.getRowCount(); ++row) {
    const std::int64_t hitId = table.getInteger(row, kHitId);
    if (hit == hits.end() || hit->id != hitId) hit = std::ranges::lower_bound(hits, hitId, {}, &HitRow::id);
    if (hit == hits.end() || hit->id != hitId) table.reject(row, kHitId, "an id of the hits file");
    if (hit->module == HitRow::kSkipped) continue;
    const pixel::Sensor& sensor = detector_.modules[hit->module].sensor;
    const double value = table.getReal(row, kValue, 0, sensor.getMaxPixelCharge() / electronsPerValue);
    cells.push_back({.module = std::uint16_t(hit->module),
                     .column = std::uint16_t(table.getInteger(row, kColumn, 0, sensor.pixelCount[1] - 1)),
                     .row = std::uint16_t(table.getInteger(row, kRow, 0, sensor.pixelCount[0] - 1)),
                     .charge = std::uint32_t(std::max(std::lround(value * electronsPerValue), 1L)),
                     .hitId = hitId});
  }

  // Of the cells of one pixel, that with the highest charge comes first, and gives the pixel its hit id.
  const auto getPixel = [](const CellRow& cell) {
    return std::uint64_t{cell.module} << 32U | std::uint64_t{cell.column} << 16U | cell.row;
  };
  std::ranges::sort(cells, {},
                    [&](const CellRow& cell) { return std::tuple(getPixel(cell), ~cell.charge, cell.hitId); });
  std::size_t count = 0;
  for (const CellRow& cell : cells) {
    if (count == 0 || getPixel(cell) != getPixel(cells[count - 1])) {
      cells[count++] = cell;
    } else {
      const auto maxCharge = std::uint32_t(detector_.modules[cell.module].sensor.getMaxPixelCharge());
      cells[count - 1].charge = std::min(cells[count - 1].charge + cell.charge, maxCharge);
    }
  }
  cells.resize(count);
  return cells;
}

}  // namespace quadrille::csv
