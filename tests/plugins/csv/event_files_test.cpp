// The conversion of hits and cells files, in a detector of four modules at r = 30 mm. Module 0 faces +x.
#include "format/event_files.h"

#include <catch2/catch.hpp>

#include "support/detectors.h"

namespace quadrille::csv {
namespace {

EventDecoder makeDecoder() {
  pixel::DetectorDescription detector = testing::makeBarrelDetector({3}, 4);
  detector.beamSpot.z = 1;
  detector.properties.skipsOtherVolumes = true;
  detector.properties.electronsPerCellValue = 1000;
  return EventDecoder(detector);
}

std::vector<HitRow> readHits(const std::string& lines) {
  return makeDecoder().readHits({"hit_id,x,y,z,volume_id,layer_id,module_id\n" + lines, "hits.csv", getHitColumns()});
}

std::vector<CellRow> readCells(const std::string& lines) {
  return makeDecoder().readCells({"hit_id,ch0,ch1,value\n" + lines, "cells.csv", getCellColumns()},
                                 readHits("1,0,30,0,0,0,1\n2,30,0,0,0,0,0\n3,30,0,0,0,0,0\n4,500,0,0,9,9,9\n"));
}

TEST_CASE("A hit gets local and global positions in cm, and a hit of another volume is skipped") {
  const std::vector<HitRow> hits = readHits("9,500,0,0,7,0,0\n5,30,-2.5,40,0,0,0\n");
  REQUIRE(hits.size() == 2);
  CHECK(hits[0].id == 5);
  CHECK(hits[0].module == 0);
  CHECK(hits[0].local == std::array{-0.25F, 4.F});
  CHECK(hits[0].global == std::array{3.F, -0.25F, 3.F});
  CHECK(hits[1].module == HitRow::kSkipped);
}

TEST_CASE("Cells are sorted and calibrated, and those of one pixel are summed") {
  const std::vector<CellRow> cells = readCells("1,7,8,0\n2,5,6,1.5\n4,9999,9999,1\n3,5,6,2\n2,9,2,0.25\n");
  std::vector<std::array<std::int64_t, 5>> actual(cells.size());
  std::ranges::transform(cells, actual.begin(), [](const CellRow& cell) {
    return std::array<std::int64_t, 5>{cell.module, cell.column, cell.row, cell.charge, cell.hitId};
  });
  CHECK(actual == decltype(actual){{0, 2, 9, 250, 2}, {0, 6, 5, 3500, 3}, {1, 8, 7, 1, 1}});
}

TEST_CASE("A hit or cell that does not fit the detector is reported") {
  using Catch::Contains;
  CHECK_THROWS_WITH(readHits("1,30,0,0,0,0,4\n"), Contains("hits.csv:2: column 'module_id' has 4; expected a module"));
  CHECK_THROWS_WITH(readHits("1,3,0,0,0,0,0\n"), Contains("hits.csv:2: column 'x' has 3; expected a position in mm"));
  CHECK_THROWS_WITH(readHits("1,30,0,0,0,0,0\n1,30,1,0,0,0,0\n"), Contains("hits.csv:3: column 'hit_id' has 1"));
  CHECK_THROWS_WITH(readCells("5,0,0,1\n"), Contains("cells.csv:2: column 'hit_id' has 5; expected an id of the hits"));
  CHECK_THROWS_WITH(readCells("1,0,1000,1\n"), Contains("cells.csv:2: column 'ch1' has 1000; expected 0 to 999"));
  CHECK_THROWS_WITH(readCells("1,-1,0,1\n"), Contains("cells.csv:2: column 'ch0' has -1"));
  CHECK_THROWS_WITH(readCells("1,0,0,1e6\n"), Contains("cells.csv:2: column 'value' has 1000000"));
}

}  // namespace
}  // namespace quadrille::csv
