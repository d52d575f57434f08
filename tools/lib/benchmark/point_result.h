// The results of one point of a scan. The candidate is Quadrille, and the reference is the command of --against.
#pragma once

#include "benchmark_run.h"
#include "scan.h"

namespace quadrille::benchmark {

/// An aggregate of the valid runs: the mean of throughput and busy cores, the maximum of memory, and all latencies.
struct PointMetrics {
  Estimate rate;
  int validRunCount = 0;
  double hostBytes = 0;
  std::optional<double> gpuBytes;
  JobUsage usage;
  LatencyHistogram latencies;
};

/// Aggregates `runs`. Empty if none of them is valid.
std::optional<PointMetrics> computePointMetrics(const std::vector<BenchmarkRun>& runs);

struct PointResult {
  /// Returns `point` with the defaults that the jobs have reported, if they have.
  ScanPoint resolvePoint() const;
  /// Empty if the point failed, even if some of its runs succeeded.
  std::optional<PointMetrics> computeCandidateMetrics() const;
  /// Empty if the point failed or has no reference.
  std::optional<PointMetrics> computeReferenceMetrics() const;
  /// Returns candidate / reference throughput over the repeats in which both runs are valid; empty if there is none.
  std::optional<Estimate> computeRatio() const;

  ScanPoint point;
  std::optional<JobParameters> jobParameters;
  std::vector<BenchmarkRun> candidateRuns, referenceRuns;  ///< By repeat.
  std::string failure;                                     ///< The error message; empty on success.
};

/// Returns the element of `results` with the highest candidate throughput, or null if all failed.
const PointResult* findBestResult(const std::vector<PointResult>& results);

}  // namespace quadrille::benchmark
