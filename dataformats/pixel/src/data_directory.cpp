#include "quadrille/pixel/data_directory.h"

#include <fmt/core.h>

#include <system_error>

#include "conditions_files.h"
#include "quadrille/core/error.h"

namespace quadrille::pixel {

namespace {

struct ConditionsFile {
  const char* name;
  void (*read)(const std::filesystem::path&, StoredConditions&);
  void (*write)(const std::filesystem::path&, const StoredConditions&);
};

// In reading order: each file follows the files that it is checked against.
constexpr std::array<ConditionsFile, 5> kFiles{{
    {"fedIds.bin", readFedIds, writeFedIds},
    {"cpefast.bin", readGeometry, writeGeometry},
    {"cablingMap.bin", readCabling, writeCabling},
    {"gain.bin", readGains, writeGains},
    {"beamspot.bin", readBeamSpot, writeBeamSpot},
}};

}  // namespace

std::vector<std::string> getConditionsFileNames() {
  std::vector<std::string> names;
  names.reserve(kFiles.size());
  for (const auto& file : kFiles) names.emplace_back(file.name);
  return names;
}

StoredConditions readConditions(const std::filesystem::path& directory) {
  std::error_code error;
  if (!std::filesystem::is_directory(directory, error)) {
    throw Error(
        fmt::format("{}: is not a data directory: {}", directory.string(), error ? error.message() : "it is a file"));
  }
  StoredConditions conditions;
  for (const auto& file : kFiles) file.read(directory / file.name, conditions);
  return conditions;
}

void writeConditions(const std::filesystem::path& directory, const StoredConditions& conditions) {
  if (conditions.cabling.size() != kSlotCount || conditions.gainRanges.size() != kModuleCount ||
      conditions.modules.size() != kModuleCount) {
    throw Error(
        fmt::format("{}: conditions has {} cabling slots, {} gain ranges and {} modules, expected {}, {} and {}",
                    directory.string(), conditions.cabling.size(), conditions.gainRanges.size(),
                    conditions.modules.size(), kSlotCount, kModuleCount, kModuleCount));
  }
  for (const auto& file : kFiles) file.write(directory / file.name, conditions);
}

}  // namespace quadrille::pixel
