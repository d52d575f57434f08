// The line protocol in which a job reports to `quadrille bench` on its channel.
//
//   warming                               periodically during the warm-up
//   ready THREADS STREAMS BATCH GPUS      after the warm-up; the job then waits for one line from the parent
//   at SECONDS EVENTS                     a sample of the cumulative event count, starting at 0
//   latency SECONDS EVENTS                one bin of the latency histogram
//   done BUSY_CORES ALLOCATOR_BYTES       the last line
#pragma once

#include <optional>
#include <string>

#include "statistics.h"

namespace quadrille::benchmark {

/// The parameters that a job runs with, after it has applied its defaults.
struct JobParameters {
  int threadCount = 0, streamCount = 0, batchSize = 0, gpuCount = 0;
};

struct JobUsage {
  double busyCores = 0;       ///< CPU time divided by elapsed time.
  double allocatorBytes = 0;  ///< The allocator's peak in the memory space where the kernels run.
};

/// Writes the protocol, in the job's process.
class JobReporter {
 public:
  /// Records a finished batch of `eventCount` events. Before `waitForStart`, it only signals progress.
  void recordBatch(int eventCount, double latencySeconds);
  /// Sends `jobParameters`, and blocks until the parent starts all jobs. Throws an `Error` if there is no channel.
  void waitForStart(const JobParameters& jobParameters);
  /// Sends the remaining samples, the latencies and `usage`.
  void finish(const JobUsage& usage);

 private:
  void addSample();
  void flush();

  bool hasStarted_ = false;
  Sample latest_{0, 0}, reported_{0, 0};
  std::int64_t sampleCount_ = 0;
  double flushTime_ = 0;
  std::string sendBuffer_;
  LatencyHistogram latencies_;
};

/// Accumulates the lines of one job, in the parent process.
struct JobReport {
  /// Throws an `Error` if `line` does not follow the protocol.
  void parseLine(const std::string& line);

  std::optional<JobParameters> jobParameters;  ///< Set by `ready`.
  std::vector<Sample> samples;
  LatencyHistogram latencies;
  std::optional<JobUsage> usage;  ///< Set by `done`.
};

}  // namespace quadrille::benchmark
