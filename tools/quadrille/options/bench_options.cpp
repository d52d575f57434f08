#include "bench_options.h"

#include <fmt/core.h>

#include <filesystem>
#include <set>

#include "commands/run.h"

namespace quadrille::tools {
namespace {

namespace fs = std::filesystem;
using namespace benchmark;

constexpr double kDefaultSeconds = 3;
constexpr int kMaxJobs = 256;

/// Returns the options of `quadrille run`, except --batch, which is scanned, and those whose output every job of every
/// repeat would overwrite.
po::options_description createRunOptions(RunOptions& run) {
  const std::set<std::string> omittedNames{"batch",     "summary", "output",       "output-raw",
                                           "histogram", "force",   "print-config", "print-graph"};
  return selectOptions(run.createOptions(), "Options of `quadrille run`",
                       [&](const std::string& name) { return !omittedNames.contains(name); });
}

}  // namespace

bool BenchOptions::parse(const Arguments& arguments) {
  const auto bindList = [&](Axis axis, int min, int max) {
    return po::value<std::string>()->value_name("LIST")->notifier(
        [=, this](const std::string& text) { axes[axis] = parseValueList(kAxisNames[axis], text, min, max); });
  };
  const auto bindText = [](std::string& target, const char* name) { return po::value(&target)->value_name(name); };
  std::optional<std::int64_t> eventCount;
  std::optional<double> seconds;
  bool disablesPinning = false;

  // clang-format off
  po::options_description benchOptions("Benchmark. A LIST is 4, 1,2,4, 1-4, 2-16+2 or 2-16x2, and every combination is measured", kHelpWidth);
  benchOptions.add_options()
      ("jobs", bindList(kJobs, 1, kMaxJobs), "number of concurrent processes (default 1)")
      ("threads", bindList(kThreads, 0, kMaxThreads), "--numberOfThreads of each job")
      ("streams", bindList(kStreams, 0, kMaxThreads), "--numberOfStreams of each job")
      ("batch", bindList(kBatch, 1, kMaxBatch), "events per batch")
      ("mps", bindText(mps, "on|off|both")->implicit_value("on"), "run the jobs under a private MPS daemon")
      ("events", bindNumber<std::int64_t>("events", eventCount, 1), "number of events per job, after its warm-up")
      ("seconds", bindNumber<double>("seconds", seconds, 0.01), "duration of each job, instead of --events (default 3)")
      ("repeats", bindNumber<int>("repeats", settings.repeatCount, 1), "number of measurements per point (default 4)")
      ("against", bindText(settings.referenceCommand, "COMMAND"), "reference shell command that prints the throughput line; it alternates with the Quadrille jobs")
      ("against-jobs", bindNumber<int>("against-jobs", settings.referenceJobCount, 1, kMaxJobs), "number of concurrent copies of COMMAND (default: --jobs)")
      ("timeout", bindNumber<double>("timeout", settings.timeout, 0.1), "maximum seconds without progress of a job, and maximum duration of COMMAND (default 120)")
      ("no-pin", po::bool_switch(&disablesPinning), "do not set the CPU affinity of the jobs")
      ("csv", bindText(csvPath, "FILE.csv"), "write a row for each point")
      ("json", bindText(jsonPath, "FILE.json"), "write each point and repeat")
      ("plot", bindText(plotPath, "FILE.svg"), "plot throughput and memory against the scanned values")
      ("force", po::bool_switch(&run.job.replaceFiles), "replace existing output files");
  // clang-format on

  run.job.warmupEventCount = kWarmupNotGiven;
  po::options_description allOptions(kHelpWidth);
  if (!parseCommandLine(arguments, "quadrille bench [options]",
                        allOptions.add(benchOptions).add(createRunOptions(run))))
    return false;
  applyDefaultWarmup(run);
  settings.pinsJobs = !disablesPinning;

  if (int(eventCount.has_value()) + int(seconds.has_value()) + int(run.maxEvents >= 0) + int(run.maxMinutes >= 0) > 1) {
    throw ConfigurationError("specify only one of --events, --seconds, --maxEvents and --runForMinutes");
  }
  run.maxEvents = eventCount.value_or(run.maxEvents);
  if (run.maxEvents < 0 && run.maxMinutes < 0) run.maxMinutes = seconds.value_or(kDefaultSeconds) / 60;
  settings.jobLength =
      run.maxEvents >= 0 ? fmt::format("{} events", run.maxEvents) : fmt::format("{:g} seconds", 60 * run.maxMinutes);
  return true;
}

void BenchOptions::validate() const {
  if ((run.job.threadCount && !axes[kThreads].empty()) || (run.job.streamCount && !axes[kStreams].empty())) {
    throw ConfigurationError("--threads and --streams cannot be combined with --numberOfThreads and --numberOfStreams");
  }
  if (settings.referenceJobCount && settings.referenceCommand.empty())
    throw ConfigurationError("--against-jobs needs --against");
  for (const std::string& input : run.job.inputs) {
    if (input == "-" || fs::is_other(input)) {
      throw ConfigurationError(
          fmt::format("--input must be files, because every job reads it, but '{}' is a pipe or device", input));
    }
  }
  run.buildJobOptions();
  if (!plotPath.empty() && fs::path(plotPath).extension() != ".svg")
    throw ConfigurationError(fmt::format("--plot takes a .svg file, not '{}'", plotPath));
}

std::vector<ScanPoint> BenchOptions::listPoints() const {
  if (mps == "both") return makeScanPoints(axes, {false, true});
  if (mps != "on" && mps != "off") throw ConfigurationError(fmt::format("--mps takes on, off or both, not '{}'", mps));
  return makeScanPoints(axes, {mps == "on"});
}

}  // namespace quadrille::tools
