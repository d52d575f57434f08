#include <fmt/core.h>

#include <algorithm>

#include "benchmark/benchmark_runner.h"
#include "benchmark/result_formats.h"
#include "benchmark/scan_plot.h"
#include "benchmark/text_output.h"
#include "options/bench_options.h"
#include "options/sample_options.h"
#include "reporting/report_file.h"
#include "run.h"
#include "support/interrupt.h"

namespace quadrille::tools {
namespace {

using namespace benchmark;
using namespace support;

/// `quadrille bench --as-job THREADS STREAMS BATCH OPTIONS...` is one job of `quadrille bench OPTIONS...`.
constexpr const char* kAsJob = "--as-job";
constexpr const char* kDefaultValue = "default";
constexpr std::array kJobAxes{kThreads, kStreams, kBatch};

std::vector<std::string> buildJobCommand(const ScanPoint& point, const Arguments& arguments) {
  std::vector<std::string> command{getExecutablePath(), "bench", kAsJob};
  for (const Axis axis : kJobAxes)
    command.push_back(point.values[axis] ? std::to_string(*point.values[axis]) : kDefaultValue);
  command.insert(command.end(), arguments.begin(), arguments.end());
  return command;
}

void runAsJob(const Arguments& arguments) {
  BenchOptions options;
  options.parse({arguments.begin() + 1 + kJobAxes.size(), arguments.end()});
  JobOptions& job = options.run.job;
  auto argument = arguments.begin();
  for (std::optional<int>* setting : {&job.threadCount, &job.streamCount, &job.batch}) {
    if (*++argument != kDefaultValue) *setting = std::stoi(*argument);
  }

  JobReporter reporter;
  job.onBatch = [&](int eventCount, double latency) { reporter.recordBatch(eventCount, latency); };
  job.onStart = [&](const Job& startedJob) {
    reporter.waitForStart({startedJob.getThreadCount(), startedJob.getStreamCount(), startedJob.getBatchSize(),
                           int(startedJob.getBackend() == "cuda")});
  };
  runAndReport(options.run, options.run.buildWorkflow(), [&](const Job& finishedJob, const JobSummary& summary) {
    const AllocatorStatistics& memory = finishedJob.getBackend() == "cuda" ? summary.deviceMemory : summary.hostMemory;
    reporter.finish({summary.cpuSeconds / summary.seconds, double(memory.peakBytes)});
  });
}

class ResultFiles {
 public:
  ResultFiles(const BenchOptions& options, const JobContext& files)
      : json_(openReport(options.jsonPath, files)),
        csv_(openReport(options.csvPath, files)),
        plot_(openReport(options.plotPath, files)) {}

  void write(const std::vector<PointResult>& results, const ScanMetadata& description) {
    if (json_) json_->publishText(toJson(results, description));
    if (csv_) csv_->publishText(toCsv(results, description));
    const PointResult* best = findBestResult(results);
    if (!plot_ || best == nullptr) return;
    const std::map<std::string, std::string> descriptionByKey(description.begin(), description.end());
    plot_->publishText(plotScan(results, descriptionByKey.at(best->jobParameters->gpuCount > 0 ? "gpus" : "cpu")));
  }

 private:
  std::unique_ptr<PendingFile> json_, csv_, plot_;
};

int runBench(const Arguments& arguments) {
  if (arguments.size() > kJobAxes.size() && arguments[0] == kAsJob) {
    runAsJob(arguments);
    return 0;
  }
  BenchOptions options;
  if (!options.parse(arguments)) return 0;
  options.validate();
  const Workflow workflow = options.run.buildWorkflow();
  if (usesSimulation(workflow))
    fmt::print(stderr, "The events are simulated, and the measured time includes the simulation.\n");
  ResultFiles files(options, collectJobFiles(options.run.job, workflow));
  const std::vector<ScanPoint> points = options.listPoints();
  const std::vector<Gpu> gpus = options.run.backend == "cpu" ? std::vector<Gpu>{} : listVisibleGpus();
  if (points.back().mps && gpus.empty()) throw ConfigurationError("--mps needs jobs on a GPU");
  if (points.back().mps) MpsDaemon::findControlProgram();
  options.settings.makeJobCommand = [&](const ScanPoint& point) { return buildJobCommand(point, arguments); };

  const InterruptGuard guard;
  BenchmarkRunner bench(options.settings, gpus);
  ScanMetadata description = describeMachine(gpus, bench.getDriverVersion());
  description.emplace_back("version", QUADRILLE_VERSION);
  description.emplace_back("command", "quadrille bench " + formatCommand(arguments));
  std::vector<PointResult> results;
  try {
    for (const ScanPoint& point : points) {
      if (points.size() > 1) fmt::print("Point {} of {}: {}\n", results.size() + 1, points.size(), point.describe());
      results.push_back(bench.measurePoint(point));
      fmt::print("\n");
    }
  } catch (const Interrupted&) {
    fmt::print(stderr, "Interrupted after {} of {} points.\n", results.size(), points.size());
  }
  if (results.empty()) return 1;

  files.write(results, description);  // before printing, which fails if the terminal has closed
  fmt::print("{}", formatSummary(results));
  (void)std::fflush(stdout);
  const auto failedCount = std::ranges::count_if(results, [](const auto& result) { return !result.failure.empty(); });
  if (failedCount > 0) fmt::print(stderr, "quadrille: {} of {} points failed\n", failedCount, results.size());
  return int(failedCount > 0);
}

const Command kBench("bench", "measure throughput and memory of jobs x threads x streams", runBench);

}  // namespace
}  // namespace quadrille::tools
