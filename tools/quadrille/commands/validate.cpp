#include <fmt/core.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <ranges>

#include "inspection/stored_events.h"
#include "options/run_options.h"
#include "options/sample_options.h"
#include "options/truth_matching.h"
#include "quadrille/core/error.h"
#include "quadrille/hdf5/origin.h"
#include "report/analysis_sink.h"
#include "report/regression.h"
#include "report/report.h"
#include "report/variants.h"
#include "reporting/progress_bar.h"
#include "reporting/report_file.h"
#include "reporting/run_report.h"

namespace quadrille::tools {
namespace {

namespace fs = std::filesystem;
using report::Results;

struct ValidateOptions {
  /// The analysis is far slower than a GPU, so larger batches would only occupy more pinned memory while they wait.
  ValidateOptions() {
    run.job.defaultDeviceBatchSize = 4;
    run.job.mayRepeat = false;  // repeated events would understate the errors
  }

  po::options_description createOptions() {
    po::options_description options(kHelpWidth);
    // clang-format off
    options.add_options()
        ("config", po::value(&configs)->value_name("NAME_OR_FILE...")->multitoken(), "the workflows to compare; ratios are to the first (default standard)")
        ("variant", po::value(&variants)->value_name("MODULE.KEY=VALUE...")->multitoken(), "also run the first workflow with each of these changes; commas join the settings of one change, and a VALUE of FIRST:LAST:STEP is a range")
        ("data", po::value(&run.job.dataDirectory)->value_name("DIR"), "directory written by quadrille simulate, or in the TrackML layout with truth files; --events limits the event count (default: simulate the events)")
        ("start-from", po::value(&run.startFrom)->value_name("TABLE"), "for CSV files: hits (default), or digis to start from the cells")
        ("output", po::value(&pagePath)->value_name("FILE.html"), "the report; its metrics are written to FILE.json (default validation.html)")
        ("force", po::bool_switch(&run.job.replaceFiles), "replace an existing report and metrics file")
        ("baseline", po::value(&baselinePath)->value_name("FILE.json"), "metrics of an earlier run; a significant loss against them gives exit status 1");
    // clang-format on
    options.add(sample.createOptions()).add(run.createExecutionOptions());
    return options;
  }

  std::string getMetricsPath() const { return fs::path(pagePath).replace_extension(".json"); }

  RunOptions run;
  SampleOptions sample;
  std::vector<std::string> configs{kDefaultWorkflow}, variants;
  std::string pagePath = "validation.html", baselinePath;
};

struct Configuration {
  std::string name;
  Workflow workflow;
  std::shared_ptr<std::optional<report::Analysis>> analysis;  // filled by a sink of `workflow`
};

Configuration loadConfiguration(RunOptions run, const std::string& config, const report::Variant& variant) {
  run.config = config;
  run.settings.insert(run.settings.end(), variant.begin(), variant.end());
  const auto analysis = std::make_shared<std::optional<report::Analysis>>();
  return {.name = variant.empty() ? config : fmt::format("{} with {}", config, fmt::join(variant, ",")),
          .workflow = buildAnalysisWorkflow(run, *analysis),
          .analysis = analysis};
}

std::vector<Configuration> loadConfigurations(const ValidateOptions& options) {
  std::vector<Configuration> configurations;
  const auto addConfiguration = [&](const std::string& config, const report::Variant& variant) {
    Configuration configuration = loadConfiguration(options.run, config, variant);
    if (std::ranges::contains(configurations, configuration.name, &Configuration::name))
      throw ConfigurationError(fmt::format("the configuration '{}' is given twice", configuration.name));
    configurations.push_back(std::move(configuration));
  };
  for (const std::string& config : options.configs) addConfiguration(config, {});
  for (const std::string& text : options.variants) {
    for (const report::Variant& variant : report::expandVariants(text))
      addConfiguration(options.configs.front(), variant);
  }
  return configurations;
}

/// Returns "simulated in DETECTOR with SETTINGS" or "read from DIRECTORY with SETTINGS". It omits settings that do not
/// change the distribution of the events.
std::string describeSample(const ValidateOptions& options, const Workflow& workflow) {
  const std::string& data = options.run.job.dataDirectory;
  std::error_code error;  // a missing directory is reported later
  const std::string detector = data.empty() ? "the built-in detector" : fs::canonical(data, error).filename().string();
  const bool isCsv = usesModuleTable(workflow) && !usesSimulation(workflow);
  std::string source;
  if (usesSimulation(workflow)) {
    source = describeSource(workflow);
  } else if (!isCsv) {
    source = std::map(inspection::StoredEvents(data + "/truth.h5").getFile().attributes)[hdf5::kDescriptionAttribute];
  }
  std::vector<std::string> settings;
  for (const auto part : std::views::split(source, std::string_view(", "))) {
    const std::string setting(part.begin(), part.end()), key = setting.substr(0, setting.find(" = "));
    if (key != "events" && key != "seed" && key != "word_order") settings.push_back(setting);
  }
  for (const ModuleConfig& module : workflow.modules()) {
    if (module.label != "analysis" && module.label != "track_matcher" && module.label != "vertex_matcher") continue;
    for (const auto& [key, setting] : module.settings) {
      if (key != "type" && !key.starts_with("inputs.")) settings.push_back(key + " = " + toString(setting.value));
    }
  }
  return fmt::format("{} {} with {}", isCsv ? "read from" : "simulated in", detector, fmt::join(settings, ", "));
}

/// Returns the SETTINGS part of `sample`, a result of `describeSample`. Empty if `sample` names only a directory, as in
/// a baseline of version 0.1.
std::string getSampleSettings(const std::string& sample) {
  const std::size_t start = sample.rfind(" with ");
  return (sample.starts_with("simulated in ") || sample.starts_with("read from ")) && start != std::string::npos
             ? sample.substr(start)
             : "";
}

JobContext collectInputFiles(const ValidateOptions& options, const std::vector<Configuration>& configurations) {
  JobContext files = collectJobFiles(options.run.job, Workflow());
  for (const Configuration& configuration : configurations) addWorkflowFiles(configuration.workflow, files);
  files.inputs.push_back(options.baselinePath);
  return files;
}

Results readBaseline(const std::string& path, const std::string& sample,
                     const std::vector<Configuration>& configurations) {
  std::ifstream file(path);
  if (!file || fs::is_directory(path)) throw ConfigurationError(fmt::format("--baseline: cannot read {}", path));
  Results baseline = report::fromJson(file, path);
  if (getSampleSettings(baseline.sample).empty()) {
    fmt::print(stderr, "The baseline's sample is '{}', which does not record the simulation settings.\n",
               baseline.sample);
  } else if (getSampleSettings(baseline.sample) != getSampleSettings(sample)) {
    throw ConfigurationError(
        fmt::format("--baseline: its sample is '{}', but this one is '{}'", baseline.sample, sample));
  }
  bool isAnyCompared = false;
  for (const Configuration& configuration : configurations) {
    const bool isCompared =
        report::findBaselineConfiguration(baseline, configuration.name, configurations.size()) != nullptr;
    if (!isCompared) fmt::print(stderr, "The baseline has no configuration '{}'.\n", configuration.name);
    isAnyCompared = isAnyCompared || isCompared;
  }
  if (!isAnyCompared)
    throw ConfigurationError(fmt::format("--baseline: {} contains none of the configurations of this run", path));
  return baseline;
}

std::vector<report::ConfigurationResult> runConfigurations(const std::vector<Configuration>& configurations,
                                                           const JobOptions& job, bool allowFailedEvents) {
  // Constructing the later jobs reports their configuration errors before the first one runs.
  for (std::size_t index = 1; index < configurations.size(); ++index) {
    const Job validatedJob(configurations[index].workflow, job);
  }
  std::vector<report::ConfigurationResult> results;
  for (const auto& [name, workflow, analysis] : configurations) {
    fmt::print(stderr, "Validating {}\n", name);
    const JobSummary summary = runWithProgress(workflow, job);
    if (summary.eventCount < job.maxEvents.value_or(0))
      throw Error(fmt::format("the input has only {} events, fewer than --events requests", summary.eventCount));
    reportFailedEvents(summary, allowFailedEvents);
    results.push_back({name, summary.eventCount - summary.failedEventCount, analysis->value().computeMetrics()});
  }
  return results;
}

/// Returns `results` with the counterpart in `baseline` of each configuration appended, for the report.
Results appendBaseline(Results results, const Results& baseline) {
  const std::size_t count = results.configurations.size();
  for (std::size_t index = 0; index < count; ++index) {
    if (const auto* reference =
            report::findBaselineConfiguration(baseline, results.configurations[index].name, count)) {
      results.configurations.push_back({reference->name + " (baseline)", reference->eventCount, reference->metrics});
    }
  }
  return results;
}

int runValidate(const Arguments& arguments) {
  ValidateOptions options;
  if (!parseCommandLine(arguments, "quadrille validate [options]", options.createOptions())) return 0;
  if (!options.run.job.dataDirectory.empty() && !options.sample.getSourceSettings().empty()) {
    throw ConfigurationError(
        fmt::format("the events of --data are fixed, so it cannot be combined with an option that sets {}",
                    options.sample.getSourceSettings().front()));
  }
  options.sample.applyTo(options.run);
  const JobOptions job = options.run.buildJobOptions();
  const std::vector<Configuration> configurations = loadConfigurations(options);
  if (fs::path(options.pagePath).extension() != ".html")
    throw ConfigurationError(fmt::format("--output must end in .html, got '{}'", options.pagePath));
  const JobContext files = collectInputFiles(options, configurations);
  const auto metricsFile = openReport(options.getMetricsPath(), files), page = openReport(options.pagePath, files);

  Results results{describeSample(options, configurations.front().workflow), {}};
  std::optional<Results> baseline;
  if (!options.baselinePath.empty()) baseline = readBaseline(options.baselinePath, results.sample, configurations);
  results.configurations = runConfigurations(configurations, job, options.run.allowFailedEvents);

  const auto losses = baseline ? std::optional(report::findRegressions(results, *baseline)) : std::nullopt;
  const std::vector<std::string> insufficientMetrics =
      baseline ? report::findInsufficientMetrics(results, *baseline) : std::vector<std::string>();
  const Results reportedResults = baseline ? appendBaseline(results, *baseline) : results;
  metricsFile->publishText(report::toJson(results));
  page->publishText(report::formatHtmlReport(reportedResults,
                                             insufficientMetrics.empty() || !losses->empty() ? losses : std::nullopt));
  fmt::print("{}Wrote {} and {}.\n", report::formatTextReport(reportedResults), options.pagePath,
             options.getMetricsPath());
  if (!losses) return 0;
  for (const std::string& loss : *losses) fmt::print("Loss in {}\n", loss);
  if (!losses->empty())
    throw Error(fmt::format("significant losses against {}: {}", options.baselinePath, losses->size()));
  if (!insufficientMetrics.empty()) {
    throw Error(fmt::format("too few entries to compare with {}; use more events\n  {}", options.baselinePath,
                            fmt::join(insufficientMetrics, "\n  ")));
  }
  fmt::print("No significant loss against {}.\n", options.baselinePath);
  return 0;
}

const Command kValidate("validate", "compare tracks and vertices with simulated truth", runValidate);

}  // namespace
}  // namespace quadrille::tools
