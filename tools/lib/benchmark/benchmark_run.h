// One run of a benchmark: a set of concurrent processes, supervised until all have exited.
#pragma once

#include <functional>

#include "job_report.h"
#include "support/clock.h"
#include "support/process.h"

namespace quadrille::benchmark {

struct RunSettings {
  /// In seconds: the maximum time between two messages of a job, and the maximum run time of a reference program.
  double timeout = 120;
  /// Optional. Returns the GPU memory in use, if it is known.
  std::function<std::optional<double>()> measureGpuBytes;
  /// Optional. Called with the parameters of the first job when all jobs have finished their warm-up.
  std::function<void(const JobParameters&)> onReady;
  /// The clock of `timeout`, in seconds.
  std::function<double()> getTime = support::getTimeInSeconds;
};

/// The measurements of one run, summed over its processes.
struct BenchmarkRun {
  Throughput throughput;
  double hostBytes = 0;
  std::optional<double> gpuBytes;
  JobUsage usage;              ///< Zero for reference programs.
  LatencyHistogram latencies;  ///< Empty for reference programs.
};

/// Runs one job for each of `jobOptions`, which must not be empty. The jobs must follow the protocol of job_report.h.
///
/// If a job fails or exceeds `settings.timeout`, all are killed, and an `Error` with the job's last output is thrown.
/// It is a `ConfigurationError` if the job exited with status 2.
BenchmarkRun runJobs(const std::vector<support::ProcessOptions>& jobOptions, const RunSettings& settings);

/// Runs one program for each of `programOptions`. Each must print "Processed … events in … seconds, throughput …
/// events/s" and exit with status 0 within `settings.timeout`; otherwise an `Error` is thrown.
///
/// The starts cannot be synchronised, so each program's interval is assumed to end when its line arrives.
BenchmarkRun runReferencePrograms(const std::vector<support::ProcessOptions>& programOptions,
                                  const RunSettings& settings);

}  // namespace quadrille::benchmark
