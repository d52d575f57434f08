#include "run.h"

#include <fmt/core.h>

#include "mpi/launcher.h"
#include "options/mpi_option.h"
#include "options/sample_options.h"
#include "options/shard_option.h"
#include "quadrille/core/error.h"
#include "quadrille/job/network.h"
#include "reporting/continuation.h"
#include "reporting/progress_bar.h"
#include "reporting/report_file.h"
#include "reporting/run_report.h"
#include "signal_stop_token.h"
#include "stop_signals.h"

namespace quadrille::tools {
namespace {

std::unique_ptr<PendingFile> openSummary(const RunOptions& options, const Workflow& workflow) {
  JobContext files = collectJobFiles(options.job, workflow);
  files.replaceFiles = files.replaceFiles || isSummaryFile(options.summaryPath);
  return openReport(options.summaryPath, files);
}

void printSimulationNotice(const JobOptions& job) {
  if (job.dataDirectory.empty() && job.inputs.empty()) {
    fmt::print(stderr, "No --data was given, so the events are simulated in the built-in detector.\n");
  } else {
    fmt::print(stderr, "The workflow's source is the simulation, so the events are simulated and not read from {}.\n",
               job.inputs.empty() ? "--data" : "--input");
  }
}

const Command kRun("run", "process events (the default)", runCommand);

}  // namespace

int runCommand(const Arguments& arguments) {
  RunOptions options;
  std::optional<std::string> shard;
  bool usesMpi = false;
  double rankTimeoutSeconds = 60;
  po::options_description runOptions = options.createOptions(), distributedOptions("Distributed execution", kHelpWidth);
  distributedOptions.add_options()("mpi", po::bool_switch(&usesMpi),
                                   "run as one rank of a job that mpirun or srun launches");
  distributedOptions.add_options()(
      "rank-timeout", bindNumber<double>("rank-timeout", rankTimeoutSeconds, 1, 1e6),
      "with --mpi: seconds after which a rank that does not respond fails the job (default 60)");
  distributedOptions.add_options()(
      "shard", po::value<std::string>()->value_name("K/N")->notifier([&](const std::string& text) { shard = text; }),
      "process part K (zero-based) of N; `quadrille merge` joins the output files");
  if (!parseCommandLine(arguments, "quadrille [run] [options]", runOptions.add(distributedOptions))) return 0;
  const auto runJob = [&] {
    Workflow workflow = options.buildWorkflow();
    if (shard) restrictToShard(*shard, options, workflow);
    runAndReport(options, workflow);
  };
  if (usesMpi) return runWithMpi(options, rankTimeoutSeconds, runJob);
  // Only a notice, because each process may have been given its own input.
  if (const auto launch = ranks::describeMultiProcessLaunch(); launch && !shard) {
    fmt::print(stderr, "{}, but without --mpi this process runs the entire job independently.\n", *launch);
  }
  runJob();
  return 0;
}

void runAndReport(const RunOptions& options, const Workflow& workflow,
                  const std::function<void(const Job&, const JobSummary&)>& onFinished) {
  JobOptions jobOptions = options.buildJobOptions();
  const Network* network = jobOptions.network;
  const bool isReportingRank = network == nullptr || network->getRank() == 0;
  const auto summaryFile = isReportingRank ? openSummary(options, workflow) : nullptr;

  ProgressBar progressBar(jobOptions.maxSeconds);
  jobOptions.stopToken = getSignalStopToken();
  jobOptions.onProgress = [&](const Progress& progress) {
    if (isReportingRank) progressBar.show(progress);
  };
  std::string backend;
  jobOptions.describeContinuation = [&](std::int64_t eventCount) {
    return describeContinuation(options, workflow, backend, eventCount);
  };
  if (options.printConfig && isReportingRank) fmt::print("{}", formatFullConfig(workflow, jobOptions));
  if (options.printGraph && isReportingRank) fmt::print("{}", formatGraph(workflow, jobOptions));
  if (options.printConfig || options.printGraph) return;

  installStopSignalHandlers();
  Job job(workflow, jobOptions);
  backend = job.getBackend();
  if (usesSimulation(workflow) && isReportingRank) printSimulationNotice(jobOptions);

  fmt::print(stderr, "{}Running on {}: threads {}, streams {}, batch {}\n",
             network != nullptr ? fmt::format("Rank {} of {}: ", network->getRank(), network->size()) : "",
             job.getDeviceDescription(), job.getThreadCount(), job.getStreamCount(), job.getBatchSize());
  const JobSummary summary = job.run();
  progressBar.clear();
  if (!isReportingRank) return;

  if (summary.eventCount < options.maxEvents) {
    fmt::print(stderr, "The input ended early: it is not repeated if it is a pipe or the job writes an output file.\n");
  }
  if (summary.hasReachedTimeLimit && !(jobOptions.output.empty() && options.rawOutputPath.empty())) {
    fmt::print(stderr, "The run reached its time limit; {}\n", jobOptions.describeContinuation(summary.eventCount));
  }
  printReport(job, summary);
  if (summaryFile) summaryFile->publishText(formatSummaryJson(job, summary));
  if (onFinished) onFinished(job, summary);
  reportFailedEvents(summary, options.allowFailedEvents);
}

}  // namespace quadrille::tools
