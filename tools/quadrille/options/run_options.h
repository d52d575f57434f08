// The options that describe a job, for every subcommand that runs one.
#pragma once

#include <functional>

#include "command_line.h"
#include "quadrille/job.h"

namespace quadrille::tools {

inline constexpr int kMaxThreads = 4096, kMaxBatch = 1 << 24;

inline constexpr auto kDefaultWorkflow = "standard";
/// The workflow that defines the expected counts and the histograms of the CMS benchmark.
inline constexpr auto kBenchmarkWorkflow = "triplets";

/// Returns the directory of the workflows that --config accepts by name.
std::string getBuiltInWorkflowDirectory();

/// Returns the workflow `nameOrPath`. Throws a `ConfigurationError`.
Workflow loadWorkflow(const std::string& nameOrPath);

/// The values of the options of `quadrille run`.
struct RunOptions {
  /// Returns all options. They store their values in this object, which must outlive the parsing.
  po::options_description createOptions();
  /// Returns only the options that control execution, for a subcommand that has its own input and output options.
  po::options_description createExecutionOptions();
  /// Returns the workflow with all settings applied. Call it after parsing. If the input is an output file, it prints
  /// the start point on standard error. Throws a `ConfigurationError`.
  Workflow buildWorkflow() const;
  /// Returns `job`, completed from the other members. Call it after parsing. Throws a `ConfigurationError`.
  JobOptions buildJobOptions() const;

  JobOptions job;
  std::string config;  // empty: the default workflow, with the settings of a stored input
  std::string backend = "auto", summaryPath, rawOutputPath, startFrom;
  std::vector<std::string> settings;
  std::int64_t maxEvents = -1;
  double maxMinutes = -1;
  bool validation = false, histogram = false, printConfig = false, printGraph = false;
  bool allowFailedEvents = false, matchesTruth = false;
  bool alwaysSimulate = false;  // simulate events even if --data is given
  /// Adds a subcommand's own modules. It is called before `settings` are applied, so that they can refer to those.
  std::function<void(Workflow&)> addModules;
};

/// Returns `options` restricted to the event at `inputIndex`. The job fails if the input ends before that event.
JobOptions selectSingleEvent(JobOptions options, std::int64_t inputIndex);

}  // namespace quadrille::tools
