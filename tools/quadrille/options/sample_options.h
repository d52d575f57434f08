// The options that select simulated events.
#pragma once

#include <optional>

#include "run_options.h"

namespace quadrille::tools {

struct SampleOptions {
  /// Returns the options. They store their values in this object, which must outlive the parsing.
  po::options_description createOptions();
  /// Returns assignments in the format of --set. Empty if no option other than --events was given.
  std::vector<std::string> getSourceSettings() const;
  /// Configures `run` to process these events, and returns it. The settings of `run` take precedence.
  RunOptions& applyTo(RunOptions& run) const;

  std::optional<std::int64_t> eventCount, seed, subcollisionCount;
  std::optional<double> pileup, misalignment, deadModuleFraction, lostColumnFraction;
  std::string wordOrder;
  bool muons = false;
};

/// Returns the module of `workflow` that has `label` and `type`, or null.
const ModuleConfig* findModule(const Workflow& workflow, const std::string& label, const std::string& type);

/// Replaces the modules of `workflow` that read events and conditions with those of the simulation. `eventCount` is
/// the default of `source.events`. Does nothing if the workflow has another source.
void replaceInputWithSimulation(Workflow& workflow, std::optional<std::int64_t> eventCount);

/// Whether the source of `workflow` is the simulation.
bool usesSimulation(const Workflow& workflow);

/// Whether the detector of `workflow` comes from a module table, and not from the CMS Phase-1 conditions.
bool usesModuleTable(const Workflow& workflow);

/// Returns the settings of the source as "KEY = VALUE, …". Requires
/// `usesSimulation(workflow)`.
std::string describeSource(const Workflow& workflow);

}  // namespace quadrille::tools
