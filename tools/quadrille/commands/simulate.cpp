#include <fmt/core.h>

#include <filesystem>

#include "options/module_graph.h"
#include "options/run_options.h"
#include "options/sample_options.h"
#include "quadrille/core/error.h"
#include "reporting/progress_bar.h"
#include "reporting/run_report.h"
#include "stop_signals.h"

namespace quadrille::tools {
namespace {

namespace fs = std::filesystem;

constexpr auto kTruthFile = "truth.h5";

/// An output directory, which must be new or empty. Unless `commit` is called, the destructor restores its original
/// state, so that no partial data remains.
class PendingDirectory {
 public:
  explicit PendingDirectory(fs::path path) : path_(std::move(path)) {
    std::error_code error;
    if (fs::exists(path_, error) && !(fs::is_directory(path_, error) && fs::is_empty(path_, error))) {
      throw ConfigurationError(fmt::format("--output: {} exists and is not an empty directory", path_.string()));
    }
    wasCreated_ = fs::create_directories(path_, error);
    if (error)
      throw ConfigurationError(fmt::format("--output: cannot create '{}': {}", path_.string(), error.message()));
  }
  PendingDirectory(const PendingDirectory&) = delete;
  PendingDirectory& operator=(const PendingDirectory&) = delete;

  ~PendingDirectory() {
    if (isCommitted_) return;
    std::error_code error;
    for (fs::directory_iterator entry(path_, error); entry != fs::directory_iterator(); entry.increment(error)) {
      const fs::path extension = entry->path().extension();
      if (extension == ".bin" || extension == ".csv" || entry->path().filename() == kTruthFile)
        fs::remove(*entry, error);
    }
    if (wasCreated_) fs::remove(path_, error);
  }

  void commit() { isCommitted_ = true; }

 private:
  fs::path path_;
  bool wasCreated_ = false, isCommitted_ = false;
};

/// The directory needs no tracks, so this removes the modules after the hits.
void addCsvWriter(Workflow& workflow, const std::string& directory, const JobOptions& job) {
  const ModuleGraph graph(workflow, PluginLoader(job.pluginFolders, job.level));
  const ModuleGraph::Node* hitProducer = graph.findProducer("hits");
  if (hitProducer == nullptr) throw ConfigurationError("the workflow must produce the table 'hits'");
  const std::set<std::string> requiredLabels = graph.findUpstreamLabels(*hitProducer);
  for (const ModuleGraph::Node& node : graph.getNodes()) {
    if (!requiredLabels.contains(node.label)) workflow.remove(node.label);
  }
  for (const std::string& list : Workflow::getProductListKeys()) workflow.set("workflow." + list + "=[]");
  workflow.set("hit_matcher.type=matching/HitMatcher");
  workflow.set("directory.type=csv/DirectoryWriter");
  workflow.set("directory", "directory", {{directory}, "--output"});
}

void addRawWriters(Workflow& workflow, const std::string& directory) {
  // The truth writer comes first, so that truth.h5 is complete before raw.bin appears.
  workflow.set("truth.type=truth/Writer");
  workflow.set("truth", "file", {{(fs::path(directory) / kTruthFile).string()}, "--output"});
  workflow.set("truth", "description", {{describeSource(workflow)}, "--output"});
  workflow.set("directory.type=simulation/DirectoryWriter");
  workflow.set("directory", "folder", {{directory}, "--output"});
}

int runSimulate(const Arguments& arguments) {
  RunOptions options{.config = kBenchmarkWorkflow};
  SampleOptions sample;
  std::string outputPath;
  po::options_description description(kHelpWidth);
  // clang-format off
  description.add_options()
      ("output", po::value(&outputPath)->value_name("DIR")->required(), "new or empty directory for the events and their truth")
      ("data", po::value(&options.job.dataDirectory)->value_name("DIR"), "data directory that defines the detector (default: the built-in detector)")
      ("config", po::value(&options.config)->value_name("NAME_OR_FILE"), "workflow that selects the detector, and for CMS Phase-1 computes the expected counts (default triplets)");
  // clang-format on
  description.add(sample.createOptions()).add(options.createExecutionOptions());
  if (!parseCommandLine(arguments, "quadrille simulate --output DIR [options]", description)) return 0;

  options.alwaysSimulate = true;
  Workflow workflow = sample.applyTo(options).buildWorkflow();
  if (!usesSimulation(workflow)) throw ConfigurationError(fmt::format("{} does not read pixel data", options.config));
  if (usesModuleTable(workflow)) {
    addCsvWriter(workflow, outputPath, options.job);
  } else {
    addRawWriters(workflow, outputPath);
  }

  installStopSignalHandlers();
  PendingDirectory directory(outputPath);
  const JobSummary summary = runWithProgress(workflow, options.buildJobOptions());
  directory.commit();
  fmt::print("Wrote {} events with their truth to {} in {:.1f} seconds.\n", summary.eventCount, outputPath,
             summary.seconds);
  reportFailedEvents(summary, options.allowFailedEvents);
  return 0;
}

const Command kSimulate("simulate", "create a data directory of simulated events, with their truth", runSimulate);

}  // namespace
}  // namespace quadrille::tools
