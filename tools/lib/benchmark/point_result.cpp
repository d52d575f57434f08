#include "point_result.h"

#include <algorithm>

namespace quadrille::benchmark {

std::optional<PointMetrics> computePointMetrics(const std::vector<BenchmarkRun>& runs) {
  PointMetrics metrics;
  std::vector<double> rates, busyCores;
  for (const BenchmarkRun& run : runs) {
    if (!run.throughput.isValid()) continue;
    rates.push_back(run.throughput.rate.value);
    busyCores.push_back(run.usage.busyCores);
    metrics.hostBytes = std::max(metrics.hostBytes, run.hostBytes);
    metrics.gpuBytes = std::max(metrics.gpuBytes, run.gpuBytes);
    metrics.usage.allocatorBytes = std::max(metrics.usage.allocatorBytes, run.usage.allocatorBytes);
    metrics.latencies.add(run.latencies);
  }
  if (rates.empty()) return std::nullopt;
  metrics.rate = computeMean(rates);
  metrics.validRunCount = int(rates.size());
  metrics.usage.busyCores = computeMean(busyCores).value;
  return metrics;
}

ScanPoint PointResult::resolvePoint() const {
  if (!jobParameters) return point;
  return {
      .values = {point.values[kJobs], jobParameters->threadCount, jobParameters->streamCount, jobParameters->batchSize},
      .mps = point.mps};
}

std::optional<PointMetrics> PointResult::computeCandidateMetrics() const {
  return failure.empty() ? computePointMetrics(candidateRuns) : std::nullopt;
}

std::optional<PointMetrics> PointResult::computeReferenceMetrics() const {
  return failure.empty() ? computePointMetrics(referenceRuns) : std::nullopt;
}

std::optional<Estimate> PointResult::computeRatio() const {
  std::vector<std::pair<double, double>> pairs;
  for (std::size_t repeat = 0; repeat < referenceRuns.size() && failure.empty(); ++repeat) {
    const Throughput &candidate = candidateRuns[repeat].throughput, &reference = referenceRuns[repeat].throughput;
    if (candidate.isValid() && reference.isValid()) pairs.emplace_back(candidate.rate.value, reference.rate.value);
  }
  return pairs.empty() ? std::nullopt : std::optional(computeMeanRatio(pairs));
}

const PointResult* findBestResult(const std::vector<PointResult>& results) {
  const PointResult* best = nullptr;
  double bestRate = 0;
  for (const PointResult& result : results) {
    const auto metrics = result.computeCandidateMetrics();
    if (!metrics || metrics->rate.value <= bestRate) continue;
    best = &result;
    bestRate = metrics->rate.value;
  }
  return best;
}

}  // namespace quadrille::benchmark
