#include "sample_options.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "quadrille/core/error.h"

namespace quadrille::tools {
namespace {

constexpr auto kRawSimulation = "simulation/Events", kDigiSimulation = "simulation/DigiEvents";

const ModuleConfig* findSimulatedSource(const Workflow& workflow) {
  const ModuleConfig* source = findModule(workflow, "source", kRawSimulation);
  return source != nullptr ? source : findModule(workflow, "source", kDigiSimulation);
}

/// Keeps the module's other settings, so that a workflow file can configure the simulation without naming its type.
void changeType(Workflow& workflow, const std::string& label, const std::string& oldType, const std::string& newType) {
  const ModuleConfig* module = findModule(workflow, label, oldType);
  if (module == nullptr) return;
  const auto settings = module->settings;
  workflow.set(fmt::format("{}.type={}", label, newType));
  for (const auto& [key, setting] : settings) {
    if (key != "type" && key != "prefer_hits") workflow.set(label, key, setting);
  }
}

}  // namespace

const ModuleConfig* findModule(const Workflow& workflow, const std::string& label, const std::string& type) {
  for (const ModuleConfig& module : workflow.modules()) {
    const auto typeSetting = module.settings.find("type");
    if (module.label != label || typeSetting == module.settings.end()) continue;
    if (toString(typeSetting->second.value) == toString({type})) return &module;
  }
  return nullptr;
}

po::options_description SampleOptions::createOptions() {
  constexpr double kMaxPileup = 1000, kMaxMisalignment = 1000;
  po::options_description options("Simulated events", kHelpWidth);
  // clang-format off
  options.add_options()
      ("events", bindNumber<std::int64_t>("events", eventCount, 1), "number of events (default 200, or 10 in a detector from a module table)")
      ("pileup", bindNumber<double>("pileup", pileup, 0, kMaxPileup), "mean number of soft collisions per event (default 50, or 200 in a detector from a module table, or 0 with --muons or --heavy-ion)")
      ("seed", bindNumber<std::int64_t>("seed", seed, 0), "random seed; an event depends only on the seed and its index (default 1)")
      ("muons", po::bool_switch(&muons), "one muon of 1-10 GeV instead of the hard scatter")
      ("heavy-ion", bindNumber<std::int64_t>("heavy-ion", subcollisionCount, 1, kMaxPileup), "this many soft collisions at one vertex instead of the hard scatter")
      ("misalignment", bindNumber<double>("misalignment", misalignment, 0, kMaxMisalignment), "sigma of each module's displacement along each axis, in micrometres (default 0)")
      ("dead-modules", bindNumber<double>("dead-modules", deadModuleFraction, 0, 1), "fraction of the modules that are dead (default 0)")
      ("lost-columns", bindNumber<double>("lost-columns", lostColumnFraction, 0, 1), "fraction of the pixel columns of layer 0 that each event loses (default 0)")
      ("word-order", po::value(&wordOrder)->value_name("ORDER"), "order of a FED's words: sorted (default), detector or shuffled");
  // clang-format on
  return options;
}

std::vector<std::string> SampleOptions::getSourceSettings() const {
  std::vector<std::string> settings;
  if (muons) settings.emplace_back("source.signal=muon");
  if (subcollisionCount) {
    if (muons) throw ConfigurationError("specify --muons or --heavy-ion, not both");
    settings.emplace_back("source.signal=heavy_ion");
    settings.push_back(fmt::format("source.subcollisions={}", *subcollisionCount));
  }
  if (muons || subcollisionCount || pileup) settings.push_back(fmt::format("source.pileup={}", pileup.value_or(0)));
  if (misalignment) settings.push_back(fmt::format("source.misalignment={}", *misalignment));
  if (deadModuleFraction) settings.push_back(fmt::format("source.dead_modules={}", *deadModuleFraction));
  if (lostColumnFraction) settings.push_back(fmt::format("source.lost_columns={}", *lostColumnFraction));
  if (seed) settings.push_back(fmt::format("source.seed={}", *seed));
  if (!wordOrder.empty()) settings.push_back("source.word_order=" + toString({wordOrder}));
  return settings;
}

RunOptions& SampleOptions::applyTo(RunOptions& run) const {
  const std::vector<std::string> settings = getSourceSettings();
  run.settings.insert(run.settings.begin(), settings.begin(), settings.end());
  run.maxEvents = eventCount.value_or(-1);
  return run;
}

void replaceInputWithSimulation(Workflow& workflow, std::optional<std::int64_t> eventCount) {
  changeType(workflow, "source", "source/RawFiles", kRawSimulation);
  changeType(workflow, "source", "csv/CellsReader", kDigiSimulation);
  if (!usesSimulation(workflow)) return;
  changeType(workflow, "conditions", "conditions/DataDirectory", "simulation/Detector");
  if (eventCount && !findSimulatedSource(workflow)->settings.contains("events")) {
    workflow.set(fmt::format("source.events={}", *eventCount));
  }
}

bool usesSimulation(const Workflow& workflow) { return findSimulatedSource(workflow) != nullptr; }

bool usesModuleTable(const Workflow& workflow) { return findModule(workflow, "conditions", "csv/Detector") != nullptr; }

std::string describeSource(const Workflow& workflow) {
  std::map<std::string, std::string> values{
      {"signal", "\"jets\""}, {"pileup", usesModuleTable(workflow) ? "200" : "50"}, {"seed", "1"}};
  for (const auto& [key, setting] : findSimulatedSource(workflow)->settings) {
    if (key != "type") values[key] = toString(setting.value);
  }

  std::vector<std::string> parts;
  parts.reserve(values.size());
  for (const auto& [key, value] : values) parts.push_back(fmt::format("{} = {}", key, value));
  return fmt::format("{}", fmt::join(parts, ", "));
}

}  // namespace quadrille::tools
