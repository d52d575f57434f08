#include "run_options.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "quadrille/core/error.h"
#include "quadrille/module/plugin_loader.h"
#include "reporting/diagnostics.h"
#include "sample_options.h"
#include "start_point.h"
#include "stored_input.h"
#include "stored_settings.h"
#include "truth_matching.h"

namespace quadrille::tools {
namespace {

std::vector<int> parseDevices(const std::string& list) {
  constexpr int kMaxDeviceIndex = 1023;
  std::vector<int> devices;
  for (std::size_t start = 0, end = 0; start <= list.size(); start = end + 1) {
    end = std::min(list.find(',', start), list.size());
    devices.push_back(int(parseNumber("devices", list.substr(start, end - start), 0, kMaxDeviceIndex, true)));
  }
  return devices;
}

std::string chooseWorkflowName(const RunOptions& options, bool readsOutputFiles) {
  if (!options.config.empty()) return options.config;
  if (readsOutputFiles) return findStoredWorkflowName(options.job.inputs.front());
  return options.validation || options.histogram ? kBenchmarkWorkflow : kDefaultWorkflow;
}

}  // namespace

std::string getBuiltInWorkflowDirectory() { return getInstallationRoot() + "/share/quadrille"; }

Workflow loadWorkflow(const std::string& nameOrPath) {
  Workflow workflow({getBuiltInWorkflowDirectory()});
  workflow.load(nameOrPath);
  return workflow;
}

po::options_description RunOptions::createOptions() {
  const auto bindText = [](auto& target, const char* name) { return po::value(&target)->value_name(name); };

  // clang-format off
  po::options_description inputOptions("Input and workflow", kHelpWidth);
  inputOptions.add_options()
      ("data", bindText(job.dataDirectory, "DIR"), "data directory with the conditions, and with the events unless --input is given: CMS Phase-1 files, or CSV files in the TrackML layout (default: simulate events in the built-in detector)")
      ("input", bindText(job.inputs, "FILE...")->multitoken(), "raw files or pipes (- is standard input), or files written by --output; read in this order")
      ("start-from", bindText(startFrom, "TABLE"), "table to start from: hits (default with --data) or tracks (default without) of an output file; for a detector from a module table also digis, of an output file or the cells files")
      ("config", bindText(config, "NAME_OR_FILE"), "workflow: standard (default), triplets (default with --validation or --histogram), quadruplets, trackml, cms-phase2, generic or a TOML file. If omitted, an output file as --input supplies the settings")
      ("set", bindText(settings, "MODULE.KEY=VALUE")->multitoken(), "override a setting of the workflow")
      ("plugin-path", bindText(job.pluginFolders, "DIR"), "directory to search for plugins first")
      ("maxEvents", bindNumber<std::int64_t>("maxEvents", maxEvents, -1), "number of events to process; a shorter input is repeated (default -1: the entire input, once)")
      ("runForMinutes", bindNumber<double>("runForMinutes", maxMinutes, -1), "time limit in minutes; the input is repeated until then")
      ("warmupEvents", bindNumber<std::int64_t>("warmupEvents", job.warmupEventCount, 0), "number of events to process before timing starts; they consume no input")
      ("skipEvents", bindNumber<std::int64_t>("skipEvents", job.skipEvents, 0), "number of events to skip at the start of the input")
      ("empty", po::bool_switch(&job.sourceOnly), "run only the source")
      ("print-config", po::bool_switch(&printConfig), "print the workflow with every parameter, and exit")
      ("print-graph", po::bool_switch(&printGraph), "print the graph of modules for Graphviz, and exit");

  po::options_description outputOptions("Output", kHelpWidth);
  outputOptions.add_options()
      ("output", bindText(job.output, "FILE.h5"), "write the results, in input order")
      ("match-truth", po::bool_switch(&matchesTruth), "match tracks and vertices to the truth of the simulation or of --data, and write the truth and the matches")
      ("output-raw", bindText(rawOutputPath, "FILE"), "write the events that pass skim.when in the input's format")
      ("force", po::bool_switch(&job.replaceFiles), "replace existing output files, but never an input")
      ("histogram", po::bool_switch(&histogram), "write histograms_BACKEND.txt")
      ("transfer", po::bool_switch(&job.transfer), "copy the tables of workflow.transfer (tracks and vertices) to the host")
      ("validation", po::bool_switch(&validation), "check each event against the expected counts in --data")
      ("allow-failed-events", po::bool_switch(&allowFailedEvents), "report events with a non-zero status, but exit with 0")
      ("digest", po::bool_switch(&job.digest), "print a hash of the results")
      ("summary", bindText(summaryPath, "FILE.json"), "write the metrics of the run");

  po::options_description executionOptions("Execution", kHelpWidth);
  executionOptions.add_options()
      ("backend", bindText(backend, "auto|cpu|cuda"), "auto (default) uses the visible GPUs, if there are any")
      ("devices", po::value<std::string>()->value_name("I,J,...")->notifier([this](const std::string& list) { job.devices = parseDevices(list); }), "zero-based GPU indices; a repeated index creates another logical device")
      ("numberOfThreads", bindNumber<int>("numberOfThreads", job.threadCount, 0, kMaxThreads), "worker thread count; 0 means all cores (default: all cores on the CPU, 2 per GPU)")
      ("numberOfStreams", bindNumber<int>("numberOfStreams", job.streamCount, 0, kMaxThreads), "number of batches in flight; 0 means one per thread (default: one per thread, and at least 6 per GPU)")
      ("batch", bindNumber<int>("batch", job.batch, 1, kMaxBatch), fmt::format("events per batch (default: 1 on the CPU and {} with a GPU, unless the source sets a default)", job.defaultDeviceBatchSize).c_str())
      ("level", bindText(job.level, "LEVEL"), "vector level of host code: x86-64-v4, x86-64-v3 or baseline (default: the best that is built)")
      ("initial-capacity", bindNumber<int>("initial-capacity", job.initialCapacity, 1), "initial capacity of every list and table, for testing overflow handling")
      ("cache-limit", bindNumber<std::size_t>("cache-limit", job.allocator.cacheLimit, 0), "maximum cached bytes per allocator; 0 disables caching")
      ("cache-growth", bindNumber<unsigned>("cache-growth", job.allocator.binGrowthFactor, 2, 1024), "ratio of consecutive bin sizes of the allocator (default 2)")
      ("cache-smallest", bindNumber<std::size_t>("cache-smallest", job.allocator.minBinBytes, 1), "size of the smallest bin in bytes (default 256)")
      ("cache-largest", bindNumber<std::size_t>("cache-largest", job.allocator.maxBinBytes, 1), "size of the largest bin in bytes; larger blocks are not rounded up (default 1 GiB)");
  // clang-format on

  po::options_description allOptions(kHelpWidth);
  allOptions.add(inputOptions).add(outputOptions).add(executionOptions);
  return allOptions;
}

po::options_description RunOptions::createExecutionOptions() {
  const std::set<std::string> names{"set",   "plugin-path", "backend", "numberOfThreads",    "numberOfStreams",
                                    "batch", "level",       "devices", "allow-failed-events"};
  return selectOptions(createOptions(), "Execution", [&](const std::string& name) { return names.contains(name); });
}

Workflow RunOptions::buildWorkflow() const {
  const bool readsOutputFiles = areOutputFiles(job.inputs);

  // A printed workflow keeps its file source, so that it works with --data, unless --set configures the simulation.
  const auto setsSource = [](const std::string& setting) { return setting.starts_with("source."); };
  const bool keepsSource = printConfig && std::ranges::none_of(settings, setsSource);

  Workflow workflow = loadWorkflow(chooseWorkflowName(*this, readsOutputFiles));
  if (findModule(workflow, "conditions", "conditions/DataDirectory") != nullptr && !readsOutputFiles &&
      hasModuleTable(job.dataDirectory)) {
    throw ConfigurationError(fmt::format(
        "{} is in the TrackML layout, so it needs --config trackml, cms-phase2, or a workflow that extends generic",
        job.dataDirectory));
  }
  OmittedModules omittedModules;
  if (readsOutputFiles) {
    omittedModules = applyStartPoint(workflow, startFrom, job);
    if (config.empty()) applyStoredSettings(workflow, job.inputs, omittedModules);
  } else if (alwaysSimulate || (job.dataDirectory.empty() && job.inputs.empty() && !keepsSource)) {
    replaceInputWithSimulation(workflow, maxEvents > 0 ? std::optional(job.skipEvents + maxEvents) : std::nullopt);
  }
  if (!readsOutputFiles) omittedModules = applyCsvStartPoint(workflow, startFrom, job);

  const std::string partsDirectory = getBuiltInWorkflowDirectory() + "/parts";
  if (validation) workflow.load(partsDirectory + "/validation.toml");
  if (histogram) workflow.load(partsDirectory + "/histograms.toml");
  if (!job.output.empty()) {
    workflow.load(partsDirectory + "/output.toml");
    workflow.set("output.file=\"\"");
    workflow.set("output.shard=\"\"");
  }
  if (!rawOutputPath.empty()) {
    workflow.set("skim.type=skim/RawWriter");
    workflow.set("skim", "file", {{rawOutputPath}, "--output-raw"});
  }
  if (matchesTruth) {
    addMatchers(workflow, job);
    workflow.set("workflow.write=['...', 'true_particles', 'true_vertices']");
  }
  if (addModules) addModules(workflow);
  for (const std::string& setting : settings) {
    requireNotOmitted(workflow, omittedModules, setting);
    workflow.set(setting);
  }
  if (matchesTruth) connectMatchers(workflow, "output", job);
  if (readsOutputFiles) {
    requireSameDetector(workflow, job, omittedModules.contains("hits"));
    forwardStoredTables(workflow, job.inputs.front());
  }
  return workflow;
}

JobOptions RunOptions::buildJobOptions() const {
  if (maxEvents >= 0 && maxMinutes >= 0) throw ConfigurationError("specify --maxEvents or --runForMinutes, not both");
  if (job.sourceOnly && (validation || job.digest || histogram || !job.output.empty() || !rawOutputPath.empty()))
    throw ConfigurationError(
        "--empty cannot be combined with --validation, --digest, --histogram, --output or --output-raw");
  if (backend != "auto" && backend != "cpu" && backend != "cuda") {
    throw ConfigurationError(fmt::format("--backend takes auto, cpu or cuda, not '{}'", backend));
  }
  JobOptions options = job;
  options.onLog = printLogLine;
  options.backend = backend == "cpu" ? Backend::cpu : backend == "cuda" ? Backend::cuda : Backend::automatic;
  if (maxEvents >= 0) options.maxEvents = maxEvents;
  if (maxMinutes >= 0) options.maxSeconds = 60 * maxMinutes;
  return options;
}

JobOptions selectSingleEvent(JobOptions options, std::int64_t inputIndex) {
  options.skipEvents = inputIndex;
  options.maxEvents = 1;
  options.mayRepeat = false;
  return options;
}

}  // namespace quadrille::tools
