#include "tables.h"

#include <fmt/core.h>

#include <algorithm>
#include <limits>
#include <tuple>

#include "support/text_table.h"

namespace quadrille::profile {

using support::formatBytes;
using support::formatSeconds;
using support::formatTable;
using support::TextRow;

namespace {

struct Row {
  void add(double seconds) {
    ++callCount;
    totalSeconds += seconds;
    minSeconds = std::min(minSeconds, seconds);
    maxSeconds = std::max(maxSeconds, seconds);
  }

  std::string name;
  int resources = -1;
  std::int64_t callCount = 0;
  double totalSeconds = 0, minSeconds = std::numeric_limits<double>::infinity(), maxSeconds = 0, bytes = 0;
};

std::string getModuleName(const Timeline& timeline, int module) {
  return module < 0 ? "(framework)" : timeline.getName(module);
}

/// Launches of one kernel in one module get separate rows if their resources differ.
std::vector<Row> makeActivityRows(const Timeline& timeline, Activity activity) {
  const bool byModule = activity != Activity::apiCall;
  std::map<std::tuple<int, int, int>, Row> rows;
  for (const Span& span : timeline.spans) {
    if (span.activity != activity) continue;
    Row& row = rows[{byModule ? span.module : -1, span.name, span.resources}];
    if (row.callCount == 0)
      row.name = (byModule ? getModuleName(timeline, span.module) + ": " : "") + timeline.getName(span.name);
    row.resources = span.resources;
    row.bytes += double(span.bytes);
    row.add(span.getSeconds());
  }
  std::vector<Row> result;
  result.reserve(rows.size());
  for (auto& [key, row] : rows) result.push_back(std::move(row));
  return result;
}

/// All spans of one module in one batch count as one call.
std::vector<Row> makeModuleRows(const Timeline& timeline, bool onGpu) {
  std::map<int, std::map<trace::Number, double>> seconds;  // by module and batch
  for (const Span& span : timeline.spans) {
    const bool isSelected = onGpu ? span.isOnGpu() : span.activity == Activity::module;
    if (isSelected && span.module >= 0) seconds[span.module][span.firstEvent] += span.getSeconds();
  }
  std::vector<Row> rows;
  for (const auto& [module, batches] : seconds) {
    rows.push_back({getModuleName(timeline, module)});
    for (const auto& [batch, time] : batches) rows.back().add(time);
  }
  return rows;
}

TextRow formatResources(const trace::KernelResources& kernel) {
  return {std::to_string(kernel.threadsPerBlock), std::to_string(kernel.registers),
          kernel.localBytes ? formatBytes(*kernel.localBytes) : "-", formatBytes(kernel.sharedBytes),
          kernel.occupancy ? fmt::format("{:.0f}%", 100 * *kernel.occupancy) : "-"};
}

struct ExtraColumns {
  TextRow header;
  std::function<TextRow(const Row&)> formatCells = [](const Row& /*row*/) { return TextRow{}; };
};

std::string formatTimeTable(const char* title, std::vector<Row> rows, std::optional<std::int64_t> eventCount,
                            const ExtraColumns& extra = {}) {
  if (rows.empty()) return "";
  std::ranges::stable_sort(rows, [](const Row& lhs, const Row& rhs) { return lhs.totalSeconds > rhs.totalSeconds; });
  double tableSeconds = 0;
  for (const Row& row : rows) tableSeconds += row.totalSeconds;
  const auto formatPerEvent = [&](double seconds) {
    return eventCount > 0 ? formatSeconds(seconds / double(*eventCount)) : "-";
  };

  std::vector<TextRow> table;
  const auto addLine = [&](TextRow cells, const TextRow& extraCells, const std::string& name) {
    cells.insert(cells.end(), extraCells.begin(), extraCells.end());
    cells.push_back(name);
    table.push_back(std::move(cells));
  };
  addLine({"fraction", "total", "per event", "calls", "mean", "min", "max"}, extra.header, "name");
  for (const Row& row : rows) {
    addLine({fmt::format("{:.1f}%", tableSeconds > 0 ? 100 * row.totalSeconds / tableSeconds : 0),
             formatSeconds(row.totalSeconds), formatPerEvent(row.totalSeconds), std::to_string(row.callCount),
             formatSeconds(row.totalSeconds / double(row.callCount)), formatSeconds(row.minSeconds),
             formatSeconds(row.maxSeconds)},
            extra.formatCells(row), row.name);
  }
  addLine({"", formatSeconds(tableSeconds), formatPerEvent(tableSeconds), "", "", "", ""}, TextRow(extra.header.size()),
          "all");
  return fmt::format("\n{}\n{}", title, formatTable(table));
}

}  // namespace

std::string formatTimeTables(const Timeline& timeline, std::optional<std::int64_t> eventCount) {
  const ExtraColumns resources{{"threads", "registers", "spills", "shared", "occupancy"},
                               [&](const Row& row) { return formatResources(timeline.resources.at(row.resources)); }};
  const ExtraColumns bytes{{"bytes", "GB/s"}, [](const Row& row) {
                             return TextRow{formatBytes(row.bytes),
                                            fmt::format("{:.1f}", 1e-9 * row.bytes / row.totalSeconds)};
                           }};
  return formatTimeTable("Modules on the host", makeModuleRows(timeline, false), eventCount) +
         formatTimeTable("Modules on the GPU", makeModuleRows(timeline, true), eventCount) +
         formatTimeTable("Kernels on the host", makeActivityRows(timeline, Activity::hostKernel), eventCount) +
         formatTimeTable("Kernels on the GPU", makeActivityRows(timeline, Activity::gpuKernel), eventCount, resources) +
         formatTimeTable("Copies and fills", makeActivityRows(timeline, Activity::gpuCopy), eventCount, bytes) +
         formatTimeTable("CUDA API calls", makeActivityRows(timeline, Activity::apiCall), eventCount) +
         formatTimeTable("Ranges of plugins", makeActivityRows(timeline, Activity::custom), eventCount);
}

std::string formatAllocatorTable(const std::vector<std::pair<std::string, AllocatorStatistics>>& allocators) {
  std::vector<TextRow> table{{"live", "cached", "peak", "lost to rounding", "hits", "misses", "name"}};
  for (const auto& [name, memory] : allocators) {
    table.push_back({formatBytes(double(memory.liveBytes)), formatBytes(double(memory.cachedBytes)),
                     formatBytes(double(memory.peakBytes)), formatBytes(double(memory.peakRoundingBytes)),
                     std::to_string(memory.hitCount), std::to_string(memory.missCount), name});
  }
  return "\nAllocators\n" + formatTable(table);
}

}  // namespace quadrille::profile
