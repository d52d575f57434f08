#include <fmt/core.h>

#include <algorithm>

#include "profile/divergence.h"
#include "profile/perfetto.h"
#include "profile/tables.h"
#include "quadrille/core/shared_library.h"
#include "quadrille/module/plugin_loader.h"
#include "reporting/report_file.h"
#include "run.h"
#include "support/interrupt.h"
#include "support/process.h"

namespace quadrille::tools {
namespace {

using namespace profile;
using namespace support;

/// The limit for the host and for the GPU separately. It keeps the profile of a long run under 2 GB of memory.
constexpr std::size_t kMaxRecords = 4'000'000;

/// The first argument of the process that --divergence starts.
constexpr const char* kUnderNcu = "--under-ncu";

struct ProfileOptions {
  po::options_description createOptions() {
    po::options_description profileOptions("Profile", kHelpWidth);
    profileOptions.add_options()("trace", po::value(&tracePath)->value_name("FILE.json"),
                                 "write a timeline for Perfetto");
    profileOptions.add_options()("divergence", po::bool_switch(&divergence),
                                 "measure branch divergence instead, with Nsight Compute");
    po::options_description allOptions(kHelpWidth);
    return allOptions.add(profileOptions).add(run.createOptions());
  }

  RunOptions run;
  std::string tracePath;
  bool divergence = false;
};

/// Returns null and sets `errorMessage` if CUPTI is unavailable.
std::unique_ptr<trace::GpuRecorder> openGpuRecorder(std::string& errorMessage) {
  try {
    const SharedLibrary library(getInstallationRoot() + "/lib/libquadrille_cupti.so");
    return std::unique_ptr<trace::GpuRecorder>(
        library.getFunction<trace::GpuRecorder*()>("quadrilleOpenGpuRecorder")());
  } catch (const Error& error) {
    errorMessage = error.what();
    return nullptr;
  }
}

void profileTimes(ProfileOptions& options) {
  const Workflow workflow = options.run.buildWorkflow();
  const auto traceFile = openReport(options.tracePath, collectJobFiles(options.run.job, workflow));
  HostRecorder hostRecorder(kMaxRecords);
  // CUPTI starts before the job, so that its initialisation is part of the warm-up.
  std::string cuptiError;
  const auto gpuRecorder = options.run.backend == "cpu" ? nullptr : openGpuRecorder(cuptiError);
  options.run.job.onStart = [&](const Job& /*job*/) {
    hostRecorder.start();
    if (gpuRecorder) gpuRecorder->start(kMaxRecords);
  };

  runAndReport(options.run, workflow, [&](const Job& job, const JobSummary& summary) {
    const bool isOnGpu = job.getBackend() == "cuda";
    const trace::GpuActivity activity = isOnGpu && gpuRecorder ? gpuRecorder->finish() : trace::GpuActivity{};
    const Timeline timeline(hostRecorder.finish(), activity);
    const bool isComplete = hostRecorder.isComplete() && activity.isComplete;
    fmt::print("{}", formatTimeTables(timeline, isComplete ? std::optional(summary.eventCount) : std::nullopt));
    std::vector allocators{std::pair{std::string(isOnGpu ? "pinned host memory" : "host memory"), summary.hostMemory}};
    if (isOnGpu) allocators.emplace_back("GPU memory", summary.deviceMemory);
    fmt::print("{}", formatAllocatorTable(allocators));
    fmt::print("  Upstream allocations and releases after the warm-up: {}.\n", summary.upstreamCallCount);

    if (isOnGpu && job.getStreamCount() > 1) {
      fmt::print("\nKernels of several streams share the GPU. --numberOfStreams 1 times each one alone.\n");
    }
    if (!isComplete)
      fmt::print(stderr, "The run exceeded {} records, so the tables cover only part of it.\n", kMaxRecords);
    if (traceFile) traceFile->publishText([&](std::ostream& out) { writePerfettoTrace(out, timeline); });
    if (isOnGpu && !gpuRecorder)
      throw Error(fmt::format("the GPU tables are missing, because CUPTI is unavailable: {}", cuptiError));
  });
}

void validateDivergenceOptions(const ProfileOptions& options) {
  if (!options.tracePath.empty())
    throw ConfigurationError("--divergence distorts all timings, so it cannot be combined with --trace");
  if (options.run.buildJobOptions().backend == Backend::cpu)
    throw ConfigurationError("--divergence needs a GPU, not --backend cpu");
  const std::vector<std::string>& inputs = options.run.job.inputs;
  if (std::ranges::contains(inputs, "-")) throw ConfigurationError("--divergence cannot read standard input");
}

int profileDivergence(const Arguments& arguments) {
  std::vector<std::string> command{getExecutablePath(), "profile", kUnderNcu};
  command.insert(command.end(), arguments.begin(), arguments.end());
  const InterruptGuard guard;
  try {
    fmt::print("{}", formatDivergenceTable(measureDivergence(command)));
    return 0;
  } catch (const Interrupted&) {
    return 1;
  }
}

/// ncu replays each kernel several times in isolation, so the default is one batch on one stream.
void runUnderNcu(RunOptions& run) {
  constexpr int kDefaultEventCount = 64;
  run.backend = "cuda";
  run.job.streamCount = run.job.streamCount.value_or(1);
  if (run.maxEvents < 0 && run.maxMinutes < 0) run.maxEvents = run.job.batch.value_or(kDefaultEventCount);
  run.job.onStart = [](const Job& /*job*/) { startCounters(); };
  runAndReport(run, run.buildWorkflow());
}

int runProfile(const Arguments& arguments) {
  const bool isUnderNcu = !arguments.empty() && arguments[0] == kUnderNcu;
  ProfileOptions options;
  options.run.job.warmupEventCount = kWarmupNotGiven;
  if (!parseCommandLine({arguments.begin() + int(isUnderNcu), arguments.end()}, "quadrille profile [options]",
                        options.createOptions()))
    return 0;
  applyDefaultWarmup(options.run);
  if (options.divergence) validateDivergenceOptions(options);
  if (isUnderNcu) {
    runUnderNcu(options.run);
  } else if (options.divergence) {
    return profileDivergence(arguments);
  } else {
    profileTimes(options);
  }
  return 0;
}

const Command kProfile("profile", "measure the time of each module and kernel", runProfile);

}  // namespace
}  // namespace quadrille::tools
