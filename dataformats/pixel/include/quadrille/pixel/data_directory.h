/// @file
/// Readers and writers of the conditions and expected counts of a data directory. docs/formats.md gives the layouts.
#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <vector>

#include "quadrille/pixel/detector.h"

namespace quadrille::pixel {

/// One entry of `cablingMap.bin`: the readout address (`fed`, `link`, `roc`) and the chip that is cabled to it.
struct CablingSlot {
  std::uint32_t fed = 0, link = 0, roc = 0, rawId = 0, chip = 0, module = 0;
  bool bad = false, skip = false;

  bool isCabled() const { return rawId != 0 && rawId != 9999; }
};

/// The contents of the five conditions files.
struct StoredConditions {
  std::vector<std::uint32_t> fedIds;
  std::vector<CablingSlot> cabling;   // `kSlotCount` entries
  std::vector<GainRange> gainRanges;  // `kModuleCount` entries
  GainScale gainScale{};
  std::vector<std::uint8_t> gainCodes;  // pairs of (gain, pedestal)
  SensorShape sensor{};
  std::vector<ModuleGeometry> modules;  // `kModuleCount` entries
  BeamSpot beamSpot{};
};

/// Returns the CMS Phase-1 detector with the modules and the beam spot of `conditions`. A module is masked if at
/// least half of its chips are.
QD_EXPORT DetectorDescription describeDetector(const StoredConditions& conditions);

/// Returns the names of the five conditions files.
QD_EXPORT std::vector<std::string> getConditionsFileNames();
/// Reads the conditions files in `directory`. Throws `Error` if one is missing or invalid, so every index in the result
/// is in bounds.
QD_EXPORT StoredConditions readConditions(const std::filesystem::path& directory);
/// Writes `conditions` into `directory`, which must exist, and replaces any existing conditions files. Throws `Error`
/// if a vector of `conditions` has the wrong size or a write fails.
QD_EXPORT void writeConditions(const std::filesystem::path& directory, const StoredConditions& conditions);

/// The reference counts of one event, for validation.
struct ExpectedCounts {
  std::uint32_t moduleCount, wordCount, clusterCount, candidateCount, vertexCount;
};

/// Returns one entry per event, from `digicluster.bin`, `tracks.bin` and `vertices.bin` in `directory`. Throws `Error`
/// if a file is missing or empty, or if their event counts differ.
QD_EXPORT std::vector<ExpectedCounts> readExpectedCounts(const std::filesystem::path& directory);
/// Writes `counts` as those three files into `directory`, which must exist. Throws `Error` if a write fails.
QD_EXPORT void writeExpectedCounts(const std::filesystem::path& directory, const std::vector<ExpectedCounts>& counts);

}  // namespace quadrille::pixel
