// Measurement of the points of a scan.
#pragma once

#include "gpus.h"
#include "mps.h"
#include "point_result.h"

namespace quadrille::benchmark {

struct BenchmarkSettings {
  /// Returns the command line of one job at a point.
  std::function<std::vector<std::string>(const ScanPoint&)> makeJobCommand;
  std::string jobLength;  ///< For the printed output, such as "10000 events".
  int repeatCount = 4;
  double timeout = RunSettings{}.timeout;
  bool pinsJobs = true;
  std::string referenceCommand;          ///< A shell command to compare with; empty for none.
  std::optional<int> referenceJobCount;  ///< Defaults to the job count of the point.
};

class BenchmarkRunner {
 public:
  /// Jobs are assigned to `gpus` round-robin. Requires `settings.makeJobCommand` and `settings.repeatCount` >= 1.
  BenchmarkRunner(BenchmarkSettings settings, std::vector<Gpu> gpus);

  /// Measures `point`, which must have a job count, and prints each run when it ends. An error is stored in the result,
  /// except that a `ConfigurationError` is rethrown if no point has succeeded yet.
  PointResult measurePoint(const ScanPoint& point);

  const std::string& getDriverVersion() const { return monitor_.getDriverVersion(); }

 private:
  std::vector<support::ProcessOptions> makeProcessOptions(const std::vector<std::string>& command, int jobCount);
  void runRepeats(PointResult& result);
  void printPointHeader(const ScanPoint& point, const JobParameters& jobParameters,
                        const support::Affinity& affinity) const;

  BenchmarkSettings settings_;
  std::vector<Gpu> gpus_;
  GpuMonitor monitor_;
  std::optional<MpsDaemon> mps_;
  bool hasAnyPointSucceeded_ = false;
};

}  // namespace quadrille::benchmark
