#include "text_output.h"

#include <fmt/core.h>

#include <algorithm>

#include "support/text_table.h"

namespace quadrille::benchmark {

using support::formatBytes;
using support::formatSeconds;
using support::formatTable;
using support::TextRow;

namespace {

std::string formatRate(const Estimate& rate) {
  const std::string error = rate.error ? fmt::format(" ± {:5.1f}", *rate.error) : std::string(8, ' ');
  return fmt::format("{:8.1f}{} ev/s", rate.value, error);
}

std::string formatOptional(const std::optional<double>& value, std::string (*format)(double)) {
  return value ? format(*value) : "-";
}

void appendMetrics(TextRow& row, const PointMetrics& metrics) {
  row.insert(row.end(), {formatEstimate(metrics.rate, 1), formatBytes(metrics.hostBytes),
                         formatOptional(metrics.gpuBytes, formatBytes)});
}

/// Returns a warning if the jobs ran on the CPU and their active threads got less than `kMinCoresPerThread` each.
std::string describeLowCpuUse(const PointResult& result) {
  constexpr double kMinCoresPerThread = 0.75;
  const auto metrics = result.computeCandidateMetrics();
  if (!metrics || !result.jobParameters || result.jobParameters->gpuCount > 0) return {};
  const int threadCount =
      *result.point.values[kJobs] * std::min(result.jobParameters->threadCount, result.jobParameters->streamCount);
  const double coresPerThread = metrics->usage.busyCores / threadCount;
  if (coresPerThread >= kMinCoresPerThread) return {};
  return fmt::format(
      "warning: at {}, each thread got {:.2f} of a core. Other processes, a CPU quota, too many threads or waiting "
      "limit this rate.\n",
      result.resolvePoint().describe(), coresPerThread);
}

}  // namespace

std::string formatEstimate(const Estimate& estimate, int decimalCount) {
  return fmt::format("{:.{}f}", estimate.value, decimalCount) +
         (estimate.error ? fmt::format(" ± {:.{}f}", *estimate.error, decimalCount) : "");
}

std::string formatRunLine(const Throughput& throughput) {
  return fmt::format("{} ({:.0f} events, {:.1f}% overlap){}\n", formatRate(throughput.rate), throughput.eventsPerJob,
                     100 * throughput.overlap, throughput.isValid() ? "" : "  excluded: insufficient overlap");
}

std::string formatMeanLines(const Estimate& rate) {
  return fmt::format(" --------------------\n{}\n", formatRate(rate));
}

std::string formatSummary(const std::vector<PointResult>& results) {
  std::vector<TextRow> table{TextRow(kAxisNames.begin(), kAxisNames.end())};
  table[0].insert(table[0].end(),
                  {"MPS", "events/s", "host memory", "GPU memory", "allocator", "cores", "latency", "99%"});
  for (const PointResult& result : results) {
    TextRow& row = table.emplace_back();
    const ScanPoint point = result.resolvePoint();
    for (const auto& value : point.values) row.push_back(value ? std::to_string(*value) : "-");
    row.emplace_back(point.mps ? "on" : "off");
    const auto candidate = result.computeCandidateMetrics();
    if (!candidate) {
      row.emplace_back("failed");
      continue;
    }
    appendMetrics(row, *candidate);
    row.insert(row.end(),
               {formatBytes(candidate->usage.allocatorBytes), fmt::format("{:.1f}", candidate->usage.busyCores),
                formatOptional(candidate->latencies.getQuantile(0.5), formatSeconds),
                formatOptional(candidate->latencies.getQuantile(0.99), formatSeconds)});
    if (!result.computeRatio()) continue;
    row.push_back(formatEstimate(*result.computeRatio(), 3));
    if (table[0].size() < row.size()) table[0].emplace_back("ratio");
    TextRow referenceRow(kAxisCount);
    referenceRow.emplace_back("against");
    appendMetrics(referenceRow, *result.computeReferenceMetrics());
    table.push_back(referenceRow);
  }
  std::string text = formatTable(table, false);
  if (const PointResult* best = findBestResult(results); best != nullptr && results.size() > 1) {
    text += fmt::format("\nBest: {}: {} ev/s\n", best->resolvePoint().describe(),
                        formatEstimate(best->computeCandidateMetrics()->rate, 1));
  }
  for (const PointResult& result : results) text += describeLowCpuUse(result);
  return text;
}

}  // namespace quadrille::benchmark
