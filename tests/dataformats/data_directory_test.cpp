#include "quadrille/pixel/data_directory.h"

#include <algorithm>
#include <catch2/catch.hpp>
#include <cmath>
#include <fstream>
#include <functional>
#include <random>

#include "model/builtin_detector.h"
#include "quadrille/core/error.h"
#include "support/files.h"

namespace quadrille::pixel {
namespace {

namespace fs = std::filesystem;
using Catch::Contains;
using testing::readFile;
using testing::TemporaryDirectory;

const std::vector<std::string> kConditionsFiles{"fedIds.bin", "cpefast.bin", "cablingMap.bin", "gain.bin",
                                                "beamspot.bin"};
const std::vector<std::string> kCountsFiles{"digicluster.bin", "tracks.bin", "vertices.bin"};

const StoredConditions& getValidConditions() {
  static const StoredConditions kConditions = simulation::makeBuiltinDetector();
  return kConditions;
}

void checkFilesEqual(const fs::path& a, const fs::path& b, const std::vector<std::string>& names) {
  for (const std::string& name : names) {
    CAPTURE(name);
    const bool areEqual = readFile(a / name) == readFile(b / name);
    CHECK(areEqual);
  }
}

TEST_CASE("The CMS files are written back byte for byte") {
  const auto data = testing::getTestDataDirectory();
  const fs::path original = data / "cms-ttbar";
  const TemporaryDirectory copy;
  writeConditions(copy.path(), readConditions(original));
  writeExpectedCounts(copy.path(), readExpectedCounts(original));
  checkFilesEqual(original, copy.path(), kConditionsFiles);
  checkFilesEqual(original, copy.path(), kCountsFiles);
}

TEST_CASE("Conditions are unchanged by a write and a read") {
  const TemporaryDirectory first, second;
  writeConditions(first.path(), getValidConditions());
  const StoredConditions readBack = readConditions(first.path());
  CHECK(readBack.fedIds == getValidConditions().fedIds);
  CHECK(readBack.modules.back().position == getValidConditions().modules.back().position);
  writeConditions(second.path(), readBack);
  checkFilesEqual(first.path(), second.path(), kConditionsFiles);
}

TEST_CASE("A conditions file of the wrong size or type is rejected with its name") {
  const std::string name = GENERATE(from_range(kConditionsFiles));
  const TemporaryDirectory directory;
  writeConditions(directory.path(), getValidConditions());
  const auto size = fs::file_size(directory / name);
  const auto checkRejection = [&](const std::string& cause) {
    CHECK_THROWS_WITH(readConditions(directory.path()), Contains(name + ": ") && Contains(cause));
  };

  for (const std::uintmax_t wrongSize : {size + 1, size - 1, size / 2, std::uintmax_t{3}, std::uintmax_t{0}}) {
    fs::resize_file(directory / name, wrongSize);
    checkRejection("bytes");
  }
  fs::resize_file(directory / name, std::uintmax_t{1} << 36U);
  checkRejection("at most");
  fs::remove(directory / name);
  checkRejection("No such file");
  fs::create_directory(directory / name);
  checkRejection("not a regular file");
}

TEST_CASE("Invalid conditions are rejected with the file name and the cause") {
  struct Fault {
    const char *file, *cause;
    std::function<void(StoredConditions&)> inject;
  };
  const std::vector<Fault> faults{
      {"fedIds.bin", "not a pixel FED", [](auto& c) { c.fedIds[3] = 1350; }},
      {"fedIds.bin", "twice", [](auto& c) { c.fedIds[3] = c.fedIds[0]; }},
      {"fedIds.bin", "no FED", [](auto& c) { c.fedIds.clear(); }},
      {"cablingMap.bin", "chip 16", [](auto& c) { c.cabling[1].chip = 16; }},
      {"cablingMap.bin", "module 1856", [](auto& c) { c.cabling[1].module = kModuleCount; }},
      {"cablingMap.bin", "address of another", [](auto& c) { c.cabling[1].link = 2; }},
      {"cablingMap.bin", "raw id", [](auto& c) { c.cabling[1].module = 7; }},
      {"cablingMap.bin", "no cabled slot", [](auto& c) { c.cabling.assign(kSlotCount, {}); }},
      {"gain.bin", "within the table", [](auto& c) { c.gainRanges.back().end += 2; }},
      {"gain.bin", "0 columns", [](auto& c) { c.gainRanges[5].columns = 0; }},
      {"gain.bin", "too few", [](auto& c) { c.gainRanges[5].columns = 208; }},
      {"gain.bin", "too few", [](auto& c) { c.gainScale.rowsPerBlock = 40; }},
      {"gain.bin", "blocks of 0 rows", [](auto& c) { c.gainScale.rowsPerBlock = 0; }},
      {"gain.bin", "electrons", [](auto& c) { c.gainScale.gainStep = 100; }},
      {"gain.bin", "expected finite", [](auto& c) { c.gainScale.pedestalMin = NAN; }},
      {"cpefast.bin", "pitch", [](auto& c) { c.sensor.pitch[1] = 0; }},
      {"cpefast.bin", "z = 0", [](auto& c) { c.modules[9].origin[2] = 0; }},
      {"cpefast.bin", "position error", [](auto& c) { c.modules[9].sigma[1][2] = -1; }},
      {"cpefast.bin", "expected finite", [](auto& c) { c.modules[9].position[0] = NAN; }},
      {"cpefast.bin", "axes", [](auto& c) { c.modules[9].u = c.modules[9].v; }},
      {"cpefast.bin", "barrel flag", [](auto& c) { c.modules[9].inBarrel = 0; }},
      {"cpefast.bin", "module 9 has index 10", [](auto& c) { std::swap(c.modules[9], c.modules[10]); }},
      {"beamspot.bin", "expected finite", [](auto& c) { c.beamSpot.sigmaZ = INFINITY; }},
      {"beamspot.bin", "beam position", [](auto& c) { c.beamSpot.x = 1e6F; }},
  };
  const TemporaryDirectory directory;
  for (const Fault& fault : faults) {
    StoredConditions conditions = getValidConditions();
    fault.inject(conditions);
    writeConditions(directory.path(), conditions);
    CHECK_THROWS_WITH(readConditions(directory.path()), Contains(fault.file) && Contains(fault.cause));
  }
}

bool areIndicesInBounds(const StoredConditions& conditions) {
  const auto isSlotInBounds = [](const CablingSlot& s) {
    return !s.isCabled() || (s.chip < 16 && s.module < kModuleCount);
  };
  const auto isRangeInBounds = [&](const GainRange& range) {
    const std::uint64_t lastColumn = std::uint64_t{kColumnsPerModule - 1} * (range.end - range.begin) / range.columns;
    return range.begin + lastColumn + 2 * ((kRowsPerModule - 1) / conditions.gainScale.rowsPerBlock) + 1 <
           conditions.gainCodes.size();
  };
  return std::ranges::all_of(conditions.cabling, isSlotInBounds) &&
         std::ranges::all_of(conditions.gainRanges, isRangeInBounds);
}

TEST_CASE("Conditions with a corrupt byte are rejected or have all indices in bounds") {
  const TemporaryDirectory directory;
  writeConditions(directory.path(), getValidConditions());
  std::mt19937 random(1);
  int rejectionCount = 0;
  for (int trial = 0; trial < 60; ++trial) {
    const bool isGainFile = trial % 2 == 0;
    std::fstream file(directory / (isGainFile ? "gain.bin" : "cablingMap.bin"),
                      std::ios::in | std::ios::out | std::ios::binary);
    const auto offset = std::streamoff(random() % (isGainFile ? 24'052 : 24 * kSlotCount));
    const auto original = char(file.seekg(offset).get());
    file.seekp(offset).put(char(random())).flush();
    try {
      const bool areInBounds = areIndicesInBounds(readConditions(directory.path()));
      CHECK(areInBounds);
    } catch (const Error&) {
      ++rejectionCount;
    }
    file.seekp(offset).put(original);
  }
  CHECK(rejectionCount > 10);
}

TEST_CASE("Expected counts are read back, and files of inconsistent size are rejected") {
  const TemporaryDirectory directory;
  writeExpectedCounts(directory.path(), {{1, 2, 3, 4, 5}, {6, 7, 8, 9, 10}});
  const auto counts = readExpectedCounts(directory.path());
  REQUIRE(counts.size() == 2);
  const auto [modules, words, clusters, candidates, vertices] = counts[1];
  CHECK(std::vector{modules, words, clusters, candidates, vertices} == std::vector<std::uint32_t>{6, 7, 8, 9, 10});

  const auto [size, cause] =
      GENERATE(table<int, std::string>({{4, "has 1 events"}, {7, "not a multiple"}, {0, "is empty"}}));
  fs::resize_file(directory / "tracks.bin", size);
  CHECK_THROWS_WITH(readExpectedCounts(directory.path()), Contains("tracks.bin") && Contains(cause));
}

TEST_CASE("The error for a missing directory contains its path") {
  const TemporaryDirectory directory;
  CHECK_THROWS_WITH(readConditions(directory / "nowhere"), Contains("nowhere: is not a data directory"));
  CHECK_THROWS_WITH(writeConditions(directory / "nowhere", getValidConditions()),
                    Contains("nowhere/fedIds.bin: cannot be written"));
}

}  // namespace
}  // namespace quadrille::pixel
