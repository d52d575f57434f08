#include "benchmark_runner.h"

#include <fmt/core.h>

#include "affinity.h"
#include "text_output.h"

namespace quadrille::benchmark {

using support::Affinity;
using support::ProcessOptions;

namespace {

/// All streams start together, so their first batches finish in bursts, to which a line fits poorly.
constexpr int kMinBatchesPerStream = 5;

void printAndFlush(const std::string& text) {
  fmt::print("{}", text);
  (void)std::fflush(stdout);
}

void printMean(const std::optional<PointMetrics>& metrics) {
  if (!metrics) {
    throw Error(
        fmt::format("no repeat has an overlap of at least {:.0f}%: increase --events or --seconds", 100 * kMinOverlap));
  }
  printAndFlush(formatMeanLines(metrics->rate));
}

}  // namespace

BenchmarkRunner::BenchmarkRunner(BenchmarkSettings settings, std::vector<Gpu> gpus)
    : settings_(std::move(settings)), gpus_(std::move(gpus)), monitor_(gpus_) {}

std::vector<ProcessOptions> BenchmarkRunner::makeProcessOptions(const std::vector<std::string>& command, int jobCount) {
  std::vector<ProcessOptions> options(jobCount, ProcessOptions{.arguments = command});
  std::vector<std::string> cpuMaskFiles(jobCount);
  for (int job = 0; job < jobCount && !gpus_.empty(); ++job) {
    const Gpu& gpu = gpus_[job % gpus_.size()];
    cpuMaskFiles[job] = "/sys/bus/pci/devices/" + gpu.pciAddress + "/local_cpus";
    if (mps_) options[job].environment = mps_->getEnvironment();
    // Select by UUID, because MPS renumbers the GPUs.
    if (mps_ || gpus_.size() > 1) options[job].environment["CUDA_VISIBLE_DEVICES"] = gpu.uuid;
  }
  try {
    const auto affinities = settings_.pinsJobs ? assignCpus(cpuMaskFiles) : std::vector<Affinity>(jobCount);
    for (int job = 0; job < jobCount; ++job) options[job].affinity = affinities[job];
  } catch (const Error& error) {
    fmt::print(stderr, "Jobs are not pinned, because hwloc is unavailable: {}\n", error.what());
    settings_.pinsJobs = false;
  }
  return options;
}

void BenchmarkRunner::printPointHeader(const ScanPoint& point, const JobParameters& jobParameters,
                                       const Affinity& affinity) const {
  if (!affinity.cpus.empty() && jobParameters.threadCount > std::ssize(affinity.cpus)) {
    fmt::print(stderr, "A job has {} threads on {} processors.\n", jobParameters.threadCount, affinity.cpus.size());
  }
  printAndFlush(fmt::format("Running {} times over {} with {} jobs, each with {} threads, {} streams and {} GPUs\n",
                            settings_.repeatCount, settings_.jobLength, *point.values[kJobs], jobParameters.threadCount,
                            jobParameters.streamCount, jobParameters.gpuCount));
}

void BenchmarkRunner::runRepeats(PointResult& result) {
  const int jobCount = *result.point.values[kJobs];
  const bool hasReference = !settings_.referenceCommand.empty();
  const auto candidates = makeProcessOptions(settings_.makeJobCommand(result.point), jobCount);
  const auto references =
      makeProcessOptions({"/bin/sh", "-c", settings_.referenceCommand}, settings_.referenceJobCount.value_or(jobCount));
  const auto onReady = [&](const JobParameters& jobParameters) {
    if (result.jobParameters) return;
    result.jobParameters = jobParameters;
    printPointHeader(result.point, jobParameters, candidates[0].affinity);
  };
  const RunSettings runSettings{.timeout = settings_.timeout,
                                .measureGpuBytes = [&] { return monitor_.measureAddedBytes(); },
                                .onReady = onReady};

  for (int repeat = 0; repeat < settings_.repeatCount; ++repeat) {
    result.candidateRuns.push_back(runJobs(candidates, runSettings));
    if (mps_) mps_->requireServer();
    printAndFlush(formatRunLine(result.candidateRuns.back().throughput));
    if (hasReference) result.referenceRuns.push_back(runReferencePrograms(references, runSettings));
  }
  printMean(result.computeCandidateMetrics());
  const double eventsInFlight = double(result.jobParameters->streamCount) * result.jobParameters->batchSize;
  if (result.candidateRuns[0].throughput.eventsPerJob < kMinBatchesPerStream * eventsInFlight) {
    fmt::print(
        stderr,
        "Each stream finished fewer than {} batches, so the rate is imprecise: increase --events or --seconds.\n",
        kMinBatchesPerStream);
  }
  if (!hasReference) return;

  printAndFlush(fmt::format("Against {} jobs of: {}\n", references.size(), settings_.referenceCommand));
  for (const BenchmarkRun& run : result.referenceRuns) printAndFlush(formatRunLine(run.throughput));
  printMean(result.computeReferenceMetrics());
  const std::optional<Estimate> ratio = result.computeRatio();
  if (!ratio) {
    throw Error(
        fmt::format("no repeat has an overlap of at least {:.0f}% in both the jobs and the command of --against",
                    100 * kMinOverlap));
  }
  printAndFlush(fmt::format("Ratio: {}\n", formatEstimate(*ratio, 3)));
}

PointResult BenchmarkRunner::measurePoint(const ScanPoint& point) {
  PointResult result{point};
  try {
    if (!point.mps) mps_.reset();
    if (point.mps && !mps_) mps_.emplace();
    runRepeats(result);
    hasAnyPointSucceeded_ = true;
  } catch (const Error& error) {
    if (!hasAnyPointSucceeded_ && dynamic_cast<const ConfigurationError*>(&error) != nullptr) throw;
    result.failure = error.what();
    fmt::print(stderr, "Failed ({}): {}\n", point.describe(), error.what());
    mps_.reset();  // a killed client can leave the MPS server in an undefined state
  }
  return result;
}

}  // namespace quadrille::benchmark
