// Fuzzes the CSV reader: the input is the text of a module table, a hits file and a cells file, separated by form
// feeds. Each must be rejected, or give rows that the kernels can rely on.
#include <algorithm>

#include "format/event_files.h"
#include "format/module_file.h"
#include "support/detectors.h"
#include "target.h"

namespace quadrille::testing {

void fuzz(ChoiceReader choices) {
  static const csv::EventDecoder kDecoder(makeBarrelDetector({3, 7}, 4));
  std::string_view text = choices.consumeBytes(std::string::npos);
  const auto takeFile = [&] {
    const std::string file(text.substr(0, text.find('\f')));
    text.remove_prefix(std::min(file.size() + 1, text.size()));
    return file;
  };
  const std::string modulesText = takeFile(), hitsText = takeFile(), cellsText = takeFile();
  std::vector<csv::ModuleRow> modules;
  std::vector<csv::HitRow> hits;
  std::vector<csv::CellRow> cells;
  try {
    if (!modulesText.empty()) modules = csv::readModules({modulesText, "detectors.csv", csv::getModuleColumns()}, {});
    hits = kDecoder.readHits({hitsText, "hits.csv", csv::getHitColumns()});
    cells = kDecoder.readCells({cellsText, "cells.csv", csv::getCellColumns()}, hits);
  } catch (const Error& error) {
    requireInvariant(std::string_view(error.what()).contains(".csv:"), "an error names its file");
  }

  for (const csv::ModuleRow& module : modules)
    requireInvariant(module.pitch[0] > 0 && module.pitch[0] <= 2 * module.halfSize[0],
                     "a module has at least one pixel");
  const auto& detectorModules = kDecoder.getDetector().modules;
  for (const csv::HitRow& hit : hits)
    requireInvariant(hit.module < std::ssize(detectorModules) && std::abs(hit.global[2]) < 60,
                     "a hit is in the detector");
  const auto getAddress = [](const csv::CellRow& cell) { return std::array{cell.module, cell.column, cell.row}; };
  requireInvariant(std::ranges::adjacent_find(cells, std::greater_equal{}, getAddress) == cells.end(),
                   "cells are distinct and sorted");
  for (const csv::CellRow& cell : cells) {
    const pixel::Sensor& sensor = detectorModules.at(cell.module).sensor;
    requireInvariant(cell.row < sensor.pixelCount[0] && cell.column < sensor.pixelCount[1] && cell.charge > 0 &&
                         std::cmp_less_equal(cell.charge, sensor.getMaxPixelCharge()),
                     "a cell is a valid digi");
  }
}

}  // namespace quadrille::testing
