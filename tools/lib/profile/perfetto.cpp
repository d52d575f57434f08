#include "perfetto.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <limits>
#include <nlohmann/json.hpp>
#include <ostream>
#include <set>

namespace quadrille::profile {
namespace {

constexpr int kHostProcessId = 1, kGpuProcessId = 2;
/// Indexed by `Activity`.
constexpr std::array kCategories{"module", "kernel", "launch", "range", "api", "kernel", "copy"};

}  // namespace

void writePerfettoTrace(std::ostream& out, const Timeline& timeline) {
  std::vector<std::string> quotedNames;
  for (const std::string& name : timeline.names.names()) {
    quotedNames.push_back(nlohmann::json(name).dump(-1, ' ', false, nlohmann::json::error_handler_t::replace));
  }
  std::int64_t origin = std::numeric_limits<std::int64_t>::max();
  for (const Span& span : timeline.spans) origin = std::min(origin, span.start);

  // A trace can have millions of events, so it is streamed and not built as a JSON value.
  const auto formatProcessName = [](int processId, const char* name) {
    return fmt::format(R"({{"ph":"M","name":"process_name","pid":{},"args":{{"name":"{}"}}}})", processId, name);
  };
  out << "{\"traceEvents\":[\n"
      << formatProcessName(kHostProcessId, "Host") << ",\n"
      << formatProcessName(kGpuProcessId, "GPU");
  std::set<std::uint32_t> streams;
  for (const Span& span : timeline.spans) {
    std::string arguments;
    if (span.module >= 0) arguments += fmt::format(R"(,"module":{})", quotedNames[span.module]);
    if (span.firstEvent) arguments += fmt::format(R"(,"first_event":{})", *span.firstEvent);
    if (span.number) arguments += fmt::format(R"(,"number":{})", *span.number);
    if (span.bytes > 0) arguments += fmt::format(R"(,"bytes":{})", span.bytes);
    const std::string commonFields =
        fmt::format(R"("name":{},"pid":{},"tid":{},"ts":{:.3f})", quotedNames[span.name],
                    span.isOnGpu() ? kGpuProcessId : kHostProcessId, span.lane, 1e-3 * double(span.start - origin));
    out << ",\n"
        << fmt::format(R"({{"ph":"X","cat":"{}",{},"dur":{:.3f},"args":{{{}}}}})", kCategories[int(span.activity)],
                       commonFields, 1e6 * span.getSeconds(), arguments.erase(0, 1));
    if (span.number)
      out << ",\n" << fmt::format(R"({{"ph":"C",{},"args":{{"number":{}}}}})", commonFields, *span.number);
    if (span.isOnGpu() && streams.insert(span.lane).second) {
      out << ",\n"
          << fmt::format(R"({{"ph":"M","name":"thread_name","pid":{},"tid":{},"args":{{"name":"CUDA stream"}}}})",
                         kGpuProcessId, span.lane);
    }
  }
  out << "\n]}\n";
}

}  // namespace quadrille::profile
