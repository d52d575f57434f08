#include "stored_settings.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <map>
#include <optional>
#include <set>

#include "inspection/stored_events.h"
#include "quadrille/core/error.h"
#include "quadrille/hdf5/stored_modules.h"
#include "run_options.h"
#include "sample_options.h"
#include "stored_input.h"

namespace quadrille::tools {
namespace {

std::string getType(const ModuleConfig& module) { return toString(module.settings.at("type").value); }

/// False for the keys that define the placement and connections of a module, which apply only to the stored workflow.
bool isParameter(const std::string& key) {
  return key != "type" && key != "backend" && key != "when" && !key.starts_with("inputs.");
}

/// Returns the numbers of the setting `key` of `module`. A single number is repeated `repeatCount` times.
std::vector<double> getNumbers(const ModuleConfig& module, const std::string& key, std::size_t repeatCount) {
  const auto setting = module.settings.find(key);
  if (setting == module.settings.end()) return {};
  const auto* list = std::get_if<std::vector<Value>>(&setting->second.value.data);
  std::vector<double> numbers;
  for (const Value& value : list != nullptr ? *list : std::vector(repeatCount, setting->second.value)) {
    if (const auto* integer = std::get_if<std::int64_t>(&value.data)) numbers.push_back(double(*integer));
    if (const auto* real = std::get_if<double>(&value.data)) numbers.push_back(*real);
  }
  return numbers;
}

/// Describes what the stored tables of a detector depend on: the numbering of its modules and, if `includesOrigin`, the
/// origin of its positions. `conditions` is null unless the detector is from a module table.
std::string describeDetector(const ModuleConfig* conditions, bool includesOrigin) {
  if (conditions == nullptr) return "CMS Phase-1";
  const std::vector<double> volumes = getNumbers(*conditions, "volumes", 1);
  std::vector<double> origin = getNumbers(*conditions, "beam_position", 3);
  origin.resize(3);
  return fmt::format("{} of a module table{}",
                     volumes.empty()
                         ? "all volumes"
                         : fmt::format("the volumes {}", fmt::join(std::set(volumes.begin(), volumes.end()), ", ")),
                     includesOrigin ? fmt::format(" with the beam at ({:.6g})", fmt::join(origin, ", ")) : "");
}

/// Returns the module `label` of the output file `path`, or nothing unless it has `type`.
std::optional<ModuleConfig> readStoredModule(const std::string& path, const std::string& label,
                                             const std::string& type) {
  const auto modules = hdf5::parseStoredModules(inspection::StoredEvents(path).getFile().attributes, path);
  const auto module = modules.find(label);
  if (module == modules.end() || getType(module->second) != toString({type})) return std::nullopt;
  return module->second;
}

struct StoredSettings {
  std::map<std::string, std::string> values;  // by MODULE.KEY, as TOML
  std::string unusedModules;  // comma-separated labels of the stored modules that the workflow does not have
};

StoredSettings readStoredSettings(const Workflow& workflow, const std::string& path,
                                  const OmittedModules& omittedModules) {
  std::map<std::string, ModuleConfig> storedModules =
      hdf5::parseStoredModules(inspection::StoredEvents(path).getFile().attributes, path);
  storedModules.erase("source");
  StoredSettings result;
  for (const ModuleConfig& module : workflow.modules()) {
    const auto match = storedModules.find(module.label);
    if (match == storedModules.end() || getType(match->second) != getType(module)) continue;
    for (const auto& [key, setting] : match->second.settings) {
      if (isParameter(key)) result.values[module.label + "." + key] = toString(setting.value);
    }
    storedModules.erase(match);
  }
  storedModules.erase("output");
  for (const auto& [label, module] : storedModules) {
    if (omittedModules.contains(label)) continue;
    result.unusedModules += (result.unusedModules.empty() ? "" : ", ") + inspection::replaceControlCharacters(label);
  }
  return result;
}

}  // namespace

std::string findStoredWorkflowName(const std::string& path) {
  if (readStoredModule(path, "conditions", "csv/Detector")) return "generic";
  return readStoredModule(path, "tracks", "tracks/ScoredTrackFinder") ? kDefaultWorkflow : kBenchmarkWorkflow;
}

void requireSameDetector(const Workflow& workflow, const JobOptions& job, bool readsStoredHits) {
  const ModuleConfig* conditions = findModule(workflow, "conditions", "csv/Detector");
  if (conditions == nullptr && findModule(workflow, "conditions", "conditions/DataDirectory") == nullptr) return;
  const std::string expected = describeDetector(conditions, readsStoredHits);
  for (const std::string& path : job.inputs) {
    if (conditions != nullptr && job.dataDirectory.empty() &&
        !std::map(inspection::StoredEvents(path).getFile().attributes)[hdf5::kConditionsAttribute].empty())
      throw ConfigurationError(
          fmt::format("{} was made with a detectors.csv, so this job needs its directory as --data", path));
    const std::optional<ModuleConfig> stored = readStoredModule(path, "conditions", "csv/Detector");
    if (const std::string actual = describeDetector(stored ? &*stored : nullptr, readsStoredHits); actual != expected)
      throw ConfigurationError(fmt::format("{} was made for {}, but the workflow has {}", path, actual, expected));
  }
}

void forwardStoredTables(Workflow& workflow, const std::string& path) {
  const ModuleConfig* source = findModule(workflow, "source", "output/Reader");
  if (source == nullptr) return;
  const std::set<std::string> writtenTables = getWrittenTables(workflow);
  if (!std::ranges::includes(
          writtenTables, getWrittenTables(loadWorkflow(usesModuleTable(workflow) ? "generic" : kBenchmarkWorkflow))))
    return;

  std::vector<Value> write{{"..."}}, optionalTables;
  if (const auto setting = source->settings.find("may_lack"); setting != source->settings.end()) {
    for (const std::string& table : toNames(setting->second, "source.may_lack")) optionalTables.push_back({table});
  }
  for (const inspection::StoredEvents storedEvents(path);
       const hdf5::StoredGroup& group : storedEvents.getFile().groups) {
    if (group.name == hdf5::kEventsGroup || writtenTables.contains(group.name)) continue;
    write.push_back({group.name});
    optionalTables.push_back({group.name});
  }
  workflow.set("workflow", "write", {{write}, path});
  workflow.set("source", "may_lack", {{optionalTables}, path});
}

void applyStoredSettings(Workflow& workflow, const std::vector<std::string>& inputs,
                         const OmittedModules& omittedModules) {
  const std::string& firstPath = inputs.front();
  const StoredSettings settings = readStoredSettings(workflow, firstPath, omittedModules);
  for (std::size_t index = 1; index < inputs.size(); ++index) {
    if (readStoredSettings(workflow, inputs[index], omittedModules).values == settings.values) continue;
    throw ConfigurationError(fmt::format(
        "{} and {} were made with different settings: select the settings with --config", firstPath, inputs[index]));
  }
  for (const auto& [key, value] : settings.values) workflow.loadText(fmt::format("{} = {}", key, value), firstPath);
  if (!settings.values.empty())
    fmt::print(stderr, "Using the settings stored in {}; --config overrides them.\n", firstPath);
  if (!settings.unusedModules.empty()) {
    fmt::print(stderr, "These stored modules do not run again: {}.\n", settings.unusedModules);
  }
}

}  // namespace quadrille::tools
