#include "run_report.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <nlohmann/json.hpp>
#include <numeric>
#include <set>

#include "diagnostics.h"
#include "quadrille/core/error.h"

namespace quadrille::tools {
namespace {

using Json = nlohmann::ordered_json;

double computeThroughput(const JobSummary& summary) { return double(summary.eventCount) / summary.seconds; }

std::string formatDigest(std::uint64_t digest) { return fmt::format("{:016x}", digest); }

Json toJson(const JobSummary::Counts& counts) {
  Json object = Json::object();
  for (const auto& [name, count] : counts) object[name] = count;
  return object;
}

Json toJson(const std::vector<JobSummary::FailedEvent>& failures) {
  Json list = Json::array();
  for (const auto& failed : failures) {
    list.push_back({{"event", failed.inputIndex}, {"status", failed.status}, {"module", failed.module}});
    if (!failed.limit.empty()) list.back()["limit"] = failed.limit;
  }
  return list;
}

Json countsToJson(const std::vector<Total>& totals) {
  Json object = Json::object();
  for (const Total& total : totals) {
    if (!total.axis) object[total.getFullName()] = total.counts.front();
  }
  return object;
}

/// Returns the non-zero counts of `total`. Requires `total.isByCode`.
JobSummary::Counts getCountsByCode(const Total& total) {
  JobSummary::Counts counts;
  for (int code = 0; code < total.axis->bins; ++code) {
    if (total.counts[code + 1] != 0) counts.emplace_back(std::to_string(code), total.counts[code + 1]);
  }
  return counts;
}

Json codesToJson(const std::vector<Total>& totals) {
  Json object = Json::object();
  for (const Total& total : totals) {
    if (total.isByCode) object[total.getFullName()] = toJson(getCountsByCode(total));
  }
  return object;
}

Json toJson(const AllocatorStatistics& memory) {
  return {{"peak_bytes", memory.peakBytes},
          {"cached_bytes", memory.cachedBytes},
          {"peak_rounding_bytes", memory.peakRoundingBytes},
          {"hits", memory.hitCount},
          {"misses", memory.missCount}};
}

Json toJson(const std::vector<JobSummary::Rank>& ranks) {
  Json list = Json::array();
  for (const auto& rank : ranks) {
    list.push_back({{"machine", rank.machine},
                    {"backend", rank.backend},
                    {"device", rank.device},
                    {"threads", rank.threadCount},
                    {"streams", rank.streamCount},
                    {"batch", rank.batchSize},
                    {"events", rank.eventCount},
                    {"cpu_seconds", rank.cpuSeconds}});
  }
  return list;
}

/// Sums the threads and streams of all ranks. The device and the batch size are those of rank 0.
JobSummary::Rank aggregateRanks(const Job& job, const JobSummary& summary) {
  JobSummary::Rank aggregate{.backend = job.getBackend(),
                             .device = job.getDeviceDescription(),
                             .threadCount = job.getThreadCount(),
                             .streamCount = job.getStreamCount(),
                             .batchSize = job.getBatchSize()};
  std::set<std::string> backends{aggregate.backend};
  for (std::size_t rank = 1; rank < summary.ranks.size(); ++rank) {
    aggregate.threadCount += summary.ranks[rank].threadCount;
    aggregate.streamCount += summary.ranks[rank].streamCount;
    backends.insert(summary.ranks[rank].backend);
  }
  aggregate.backend = fmt::to_string(fmt::join(backends, ", "));
  return aggregate;
}

}  // namespace

void printReport(const Job& job, const JobSummary& summary) {
  if (summary.eventCount > 0) {
    const auto printRow = [&](const std::string& name, std::int64_t total) {
      fmt::print("  {:<24}{:>16}{:>14.2f}\n", name, total, double(total) / double(summary.eventCount));
    };
    fmt::print("  {:<24}{:>16}{:>14}\n", "", "total", "per event");
    for (const auto& [product, rowCount] : summary.rows) printRow(product, rowCount);
    for (const auto& [filter, eventCount] : summary.passed) printRow("passed " + filter, eventCount);
    for (const Total& total : summary.totals) {
      if (total.isByCode) {
        for (const auto& [code, count] : getCountsByCode(total))
          printRow(total.getFullName() + ", code " + code, count);
      } else {
        printRow(total.getFullName(), std::reduce(total.counts.begin(), total.counts.end()));
      }
    }
  }
  if (summary.outOfMemoryCount > 0) {
    fmt::print(stderr, "Out of memory {} times: batches were split, or fewer ran concurrently.\n",
               summary.outOfMemoryCount);
  }
  fmt::print("{}", summary.report);
  if (summary.digest) fmt::print("Digest: {}\n", formatDigest(*summary.digest));
  fmt::print("Processed {} events in {:e} seconds, throughput {:g} events/s, CPU usage per thread: {:.1f}%\n",
             summary.eventCount, summary.seconds, computeThroughput(summary),
             100 * summary.cpuSeconds / summary.seconds / aggregateRanks(job, summary).threadCount);
}

void reportFailedEvents(const JobSummary& summary, bool areAllowed) {
  const std::string text = describeFailedEvents(summary);
  if (text.empty()) return;
  if (!areAllowed) throw Error(text + "\nWith --allow-failed-events, they do not fail the run.");
  reportWarning(text);
}

std::string formatSummaryJson(const Job& job, const JobSummary& summary) {
  const JobSummary::Rank aggregate = aggregateRanks(job, summary);
  Json json{{"events", summary.eventCount},
            {"seconds", summary.seconds},
            {"throughput", computeThroughput(summary)},
            {"cpu_seconds", summary.cpuSeconds},
            {"backend", aggregate.backend},
            {"device", aggregate.device},
            {"threads", aggregate.threadCount},
            {"streams", aggregate.streamCount},
            {"batch", aggregate.batchSize},
            {"peak_host_bytes", summary.peakResidentBytes},
            {"peak_device_bytes", summary.deviceMemory.peakBytes},
            {"totals", toJson(summary.rows)},
            {"passed", toJson(summary.passed)},
            {"counts", countsToJson(summary.totals)},
            {"counts_by_code", codesToJson(summary.totals)},
            {"failed_events", summary.failedEventCount},
            {"first_failures", toJson(summary.firstFailures)},
            {"batches_run_again", summary.rerunCount},
            {"memory_shortages", summary.outOfMemoryCount},
            {"allocators",
             {{"host", toJson(summary.hostMemory)},
              {"device", toJson(summary.deviceMemory)},
              {"calls_after_warmup", summary.upstreamCallCount}}}};
  if (!summary.ranks.empty()) json["ranks"] = toJson(summary.ranks);
  if (summary.digest) json["digest"] = formatDigest(*summary.digest);
  return json.dump(2, ' ', false, Json::error_handler_t::replace) + "\n";
}

bool isSummaryFile(const std::string& path) {
  constexpr std::uintmax_t kMaxBytes = 1 << 24;
  std::error_code error;
  if (!std::filesystem::is_regular_file(path, error) || std::filesystem::file_size(path, error) > kMaxBytes)
    return false;
  const Json json = Json::parse(std::ifstream(path), nullptr, false);
  const auto requiredKeys = {"events", "throughput", "batches_run_again", "allocators"};
  return std::ranges::all_of(requiredKeys, [&](const char* key) { return json.contains(key); });
}

}  // namespace quadrille::tools
