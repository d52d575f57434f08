#include "benchmark_run.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <cstdio>

#include "quadrille/core/error.h"
#include "support/interrupt.h"

namespace quadrille::benchmark {

using support::getTimeInSeconds;
using support::InterruptGuard;
using support::Process;
using support::ProcessOptions;

namespace {

constexpr double kMemorySampleSeconds = 0.1;

/// Runs the processes until all have exited, and calls `onPoll` after each poll. Returns only their peak memory.
BenchmarkRun superviseProcesses(const std::vector<ProcessOptions>& processOptions, const RunSettings& settings,
                                const std::function<void(std::deque<Process>&)>& onPoll) {
  std::deque<Process> processes;
  for (const ProcessOptions& options : processOptions) processes.emplace_back(options);
  BenchmarkRun run{};
  double lastSampleTime = 0;
  while (!std::ranges::all_of(processes, [](const Process& process) { return process.hasExited(); })) {
    Process::pollAll(processes);
    InterruptGuard::throwIfInterrupted();
    onPoll(processes);
    if (!settings.measureGpuBytes || getTimeInSeconds() - lastSampleTime < kMemorySampleSeconds) continue;
    run.gpuBytes = std::max(run.gpuBytes, settings.measureGpuBytes());
    lastSampleTime = getTimeInSeconds();
  }
  for (const Process& process : processes) run.hostBytes += double(process.getPeakResidentBytes());
  return run;
}

struct ThroughputLine {
  double eventCount, rate;
  Interval interval;
};

std::optional<ThroughputLine> findThroughputLine(const std::string& output) {
  for (auto offset = output.find("Processed "); offset != std::string::npos;
       offset = output.find("Processed ", offset + 1)) {
    double eventCount = 0, seconds = 0, rate = 0;
    int length = 0;
    // NOLINTNEXTLINE(bugprone-unchecked-string-to-number-conversion): the values are tested below
    (void)std::sscanf(&output[offset], "Processed %lf events in %lf seconds, throughput %lf events/s%n", &eventCount,
                      &seconds, &rate, &length);
    if (length == 0 || !std::isnormal(rate) || rate < 0 || !(seconds > 0)) continue;
    const double now = getTimeInSeconds();
    return ThroughputLine{eventCount, rate, {now - seconds, now}};
  }
  return std::nullopt;
}

void throwIfFailed(const Process& job, std::size_t index, const JobReport& report) {
  if (!job.hasExited() || (job.hasExitedWith(0) && report.usage)) return;
  const std::string message =
      fmt::format("job {} {}{}", index + 1, job.hasExitedWith(0) ? "did not report, and " : "", job.describeExit());
  if (job.hasExitedWith(2)) throw ConfigurationError(message);
  throw Error(message);
}

}  // namespace

BenchmarkRun runJobs(const std::vector<ProcessOptions>& jobOptions, const RunSettings& settings) {
  std::vector<JobReport> reports(jobOptions.size());
  std::vector<double> lastProgressTimes(jobOptions.size(), settings.getTime());
  bool haveStarted = false;
  BenchmarkRun run = superviseProcesses(jobOptions, settings, [&](std::deque<Process>& jobs) {
    const double now = settings.getTime();
    for (std::size_t index = 0; index < jobs.size(); ++index) {
      const std::vector<std::string> lines = jobs[index].takeMessages();
      for (const std::string& line : lines) reports[index].parseLine(line);
      throwIfFailed(jobs[index], index, reports[index]);
      const bool isWaitingForStart = reports[index].jobParameters && !haveStarted;
      if (!lines.empty() || isWaitingForStart || jobs[index].hasExited()) lastProgressTimes[index] = now;
      if (now - lastProgressTimes[index] > settings.timeout) {
        throw Error(fmt::format("job {} made no progress for {} seconds (--timeout), and {}", index + 1,
                                settings.timeout, jobs[index].describeExit()));
      }
    }
    const auto isReady = [](const JobReport& report) { return report.jobParameters.has_value(); };
    if (haveStarted || !std::ranges::all_of(reports, isReady)) return;
    if (settings.onReady) settings.onReady(*reports[0].jobParameters);
    for (const Process& job : jobs) job.sendMessage("go");
    haveStarted = true;
  });

  std::vector<std::vector<Sample>> samples;
  for (JobReport& report : reports) {
    samples.push_back(std::move(report.samples));
    run.usage.busyCores += report.usage->busyCores;
    run.usage.allocatorBytes += report.usage->allocatorBytes;
    run.latencies.add(report.latencies);
  }
  run.throughput = fitThroughput(samples);
  return run;
}

BenchmarkRun runReferencePrograms(const std::vector<ProcessOptions>& programOptions, const RunSettings& settings) {
  std::vector<std::optional<ThroughputLine>> lines(programOptions.size());
  const double start = settings.getTime();
  BenchmarkRun run = superviseProcesses(programOptions, settings, [&](std::deque<Process>& programs) {
    for (std::size_t index = 0; index < programs.size(); ++index) {
      const Process& program = programs[index];
      if (!lines[index]) lines[index] = findThroughputLine(program.getOutput());
      if (program.hasExited() && !(program.hasExitedWith(0) && lines[index])) {
        throw Error(fmt::format("the command of --against {}{}",
                                program.hasExitedWith(0) ? "printed no throughput line, and " : "",
                                program.describeExit()));
      }
      if (!program.hasExited() && settings.getTime() - start > settings.timeout) {
        throw Error(fmt::format("the command of --against ran for more than {} seconds (--timeout), and {}",
                                settings.timeout, program.describeExit()));
      }
    }
  });

  std::vector<Interval> intervals;
  for (const auto& line : lines) {
    run.throughput.rate.value += line->rate;
    run.throughput.eventsPerJob += line->eventCount / double(lines.size());
    intervals.push_back(line->interval);
  }
  run.throughput.overlap = computeOverlap(intervals);
  return run;
}

}  // namespace quadrille::benchmark
