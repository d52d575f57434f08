#include "stored_history.h"

#include <algorithm>
#include <array>
#include <string_view>

#include "quadrille/hdf5/stored_modules.h"

namespace quadrille::output {
namespace {

/// Returns the settings of `module` by key, as TOML. `backend` is omitted, since it does not affect the results.
std::map<std::string, std::string> formatSettings(const ModuleConfig& module) {
  std::map<std::string, std::string> values;
  for (const auto& [key, setting] : module.settings) values[key] = toString(setting.value);
  values.erase("backend");
  return values;
}

/// A file of version 0.1 does not record which module has set a status, so this lists every module that could have.
FailureRecord inferFailures(const std::map<std::string, ModuleConfig>& modules) {
  constexpr std::uint32_t kVertexStatus = 7;
  constexpr std::array<std::string_view, 12> kBuiltInPlugins{"conditions",     "histograms", "hits",       "output",
                                                             "raw_to_cluster", "simulation", "skim",       "source",
                                                             "tracks",         "truth",      "validation", "vertices"};
  FailureRecord record;
  for (const auto& [label, module] : modules) {
    const std::string type = toNames(module.settings.at("type"), "type").at(0);
    const bool isBuiltIn = std::ranges::contains(kBuiltInPlugins, type.substr(0, type.find('/')));
    for (std::uint32_t status = 1; status <= kVertexStatus; ++status) {
      if (!isBuiltIn || type == (status == kVertexStatus ? "vertices/VertexFinder" : "tracks/CandidateFinder"))
        record.add({status, label, ""});
    }
  }
  return record;
}

}  // namespace

StoredHistory::StoredHistory(const hdf5::ResultsFile& file, const Workflow& producers,
                             std::set<std::string> updatedModules)
    : changedModules(std::move(updatedModules)), dependencies(file.attributes) {
  const std::map<std::string, ModuleConfig> stored = hdf5::parseStoredModules(file.attributes, file.path);
  const bool isVersion01 = !file.attributes.contains(hdf5::kFailuresAttribute);
  failures = isVersion01 ? inferFailures(stored) : FailureRecord(file.attributes.at(hdf5::kFailuresAttribute));
  for (const ModuleConfig& module : producers.modules()) {
    runningModules.push_back(module.label);
    const auto storedModule = stored.find(module.label);
    if (storedModule == stored.end()) continue;
    // Version 0.1 gave some tracks the wrong charge.
    if (formatSettings(storedModule->second) != formatSettings(module) || (isVersion01 && module.label == "tracks"))
      changedModules.insert(module.label);
  }
}

}  // namespace quadrille::output
