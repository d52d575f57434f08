#include "timeline.h"

#include <algorithm>
#include <unordered_map>

#include "function_name.h"

namespace quadrille::profile {
namespace {

using trace::GpuRecord;

Activity toActivity(trace::Kind kind) {
  if (kind == trace::Kind::module) return Activity::module;
  if (kind == trace::Kind::hostKernel) return Activity::hostKernel;
  return kind == trace::Kind::launch ? Activity::launch : Activity::custom;
}

Activity toActivity(GpuRecord::Kind kind) {
  if (kind == GpuRecord::Kind::apiCall) return Activity::apiCall;
  return kind == GpuRecord::Kind::kernel ? Activity::gpuKernel : Activity::gpuCopy;
}

/// Returns the index of the innermost range that is open at `time`, or -1.
int findOpenRange(const std::vector<HostRange>& ranges, std::int64_t time) {
  const auto after =
      std::partition_point(ranges.begin(), ranges.end(), [&](const HostRange& range) { return range.start <= time; });
  int range = int(after - ranges.begin()) - 1;
  while (range >= 0 && ranges[range].end < time) range = ranges[range].parent;
  return range;
}

void copyAttribution(Span& span, const Span& cause) {
  span.module = cause.module;
  span.firstEvent = cause.firstEvent;
}

}  // namespace

Timeline::Timeline(const std::vector<ThreadRanges>& threads, const trace::GpuActivity& gpu) : resources(gpu.resources) {
  std::unordered_map<std::uint32_t, std::pair<const ThreadRanges*, std::size_t>>
      byThread;  // with the index of its first span
  for (const ThreadRanges& thread : threads) {
    const std::size_t firstSpan = spans.size();
    byThread[thread.threadId] = {&thread, firstSpan};
    for (const HostRange& range : thread.ranges) {
      const int name = names.internName(thread.names.names()[range.name]);
      Span span{.activity = toActivity(range.kind),
                .name = name,
                .start = range.start,
                .end = range.end,
                .lane = thread.threadId};
      if (range.kind == trace::Kind::module) {
        span.module = name;
        span.firstEvent = range.number;
      } else {
        span.number = range.number;
        if (range.parent >= 0) copyAttribution(span, spans[firstSpan + range.parent]);
      }
      spans.push_back(span);
    }
  }

  std::unordered_map<std::uint32_t, std::size_t> causes;  // span indices, by correlation ID
  for (const GpuRecord& call : gpu.records) {
    const auto entry = byThread.find(call.lane);
    if (call.kind != GpuRecord::Kind::apiCall || entry == byThread.end()) continue;
    const auto [thread, firstSpan] = entry->second;
    if (const int range = findOpenRange(thread->ranges, call.start); range >= 0)
      causes[call.correlation] = firstSpan + range;
  }

  std::vector<int> gpuNames(gpu.names.size(), -1);
  for (const GpuRecord& record : gpu.records) {
    if (const std::string& name = gpu.names[record.name]; gpuNames[record.name] < 0) {
      gpuNames[record.name] =
          names.internName(record.kind == GpuRecord::Kind::kernel ? getUnqualifiedName(name) : name);
    }
    Span span{.activity = toActivity(record.kind),
              .name = gpuNames[record.name],
              .start = record.start,
              .end = record.end,
              .lane = record.lane,
              .bytes = record.bytes,
              .resources = record.resources};
    if (const auto entry = causes.find(record.correlation); entry != causes.end()) {
      const Span& cause = spans[entry->second];
      copyAttribution(span, cause);
      if (span.activity == Activity::gpuKernel && cause.activity == Activity::launch) span.name = cause.name;
    }
    spans.push_back(span);
  }
}

}  // namespace quadrille::profile
