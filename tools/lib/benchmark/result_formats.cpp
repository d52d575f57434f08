#include "result_formats.h"

#include <fmt/core.h>
#include <sched.h>
#include <sys/utsname.h>
#include <unistd.h>

#include <algorithm>
#include <ctime>
#include <fstream>
#include <nlohmann/json.hpp>

#include "support/text_table.h"

namespace quadrille::benchmark {

using support::formatBytes;

namespace {

using Json = nlohmann::ordered_json;

std::string readCpuModel() {
  std::ifstream file("/proc/cpuinfo");
  for (std::string line; std::getline(file, line);) {
    if (line.starts_with("model name")) return line.substr(std::min(line.find(':') + 2, line.size()));
  }
  return "";
}

std::string replaceCharacter(const std::string& text, char character, const char* replacement) {
  std::string result;
  for (const char current : text) result += current == character ? std::string(replacement) : std::string(1, current);
  return result;
}

template <class T>
Json toJsonOrNull(const std::optional<T>& value) {
  return value ? Json(*value) : Json();
}

/// Returns an object with the same keys for every `result`, so that they can be the columns of a CSV file.
Json makeFlatRecord(const PointResult& result) {
  Json record;
  const ScanPoint point = result.resolvePoint();
  for (std::size_t axis = 0; axis < kAxisCount; ++axis) record[kAxisNames[axis]] = toJsonOrNull(point.values[axis]);
  record["mps"] = point.mps;

  const auto addMetrics = [&](const std::string& prefix, const std::optional<PointMetrics>& metrics, bool isCandidate) {
    const PointMetrics values = metrics.value_or(PointMetrics{});
    const auto setMetric = [&](const char* key, std::optional<double> value) {
      record[prefix + key] = metrics ? toJsonOrNull(value) : Json();
    };
    record[prefix + "repeats_counted"] = values.validRunCount;
    setMetric("throughput", values.rate.value);
    setMetric("throughput_deviation", values.rate.error);
    setMetric("peak_host_bytes", values.hostBytes);
    setMetric("peak_gpu_bytes", values.gpuBytes);
    if (!isCandidate) return;
    setMetric("peak_allocator_bytes", values.usage.allocatorBytes);
    setMetric("busy_cores", values.usage.busyCores);
    setMetric("latency_median_seconds", values.latencies.getQuantile(0.5));
    setMetric("latency_p99_seconds", values.latencies.getQuantile(0.99));
  };
  addMetrics("", result.computeCandidateMetrics(), true);
  addMetrics("against_", result.computeReferenceMetrics(), false);
  const auto ratio = result.computeRatio();
  record["ratio"] = ratio ? Json(ratio->value) : Json();
  record["ratio_error"] = ratio ? toJsonOrNull(ratio->error) : Json();
  record["failure"] = result.failure.empty() ? Json() : Json(result.failure);
  return record;
}

Json makeRunList(const std::vector<BenchmarkRun>& runs) {
  Json list = Json::array();
  for (const BenchmarkRun& run : runs) {
    Json& entry = list.emplace_back();
    entry["throughput"] = run.throughput.rate.value;
    entry["error"] = toJsonOrNull(run.throughput.rate.error);
    entry["events"] = run.throughput.eventsPerJob;
    entry["overlap"] = run.throughput.overlap;
    entry["counted"] = run.throughput.isValid();
  }
  return list;
}

std::string formatCsvCell(const Json& value) {
  if (!value.is_string()) return value.is_null() ? "" : value.dump();
  const auto& text = value.get_ref<const std::string&>();
  const bool isSpreadsheetFormula = text.find_first_of("=+-@\t\r") == 0;
  return fmt::format("\"{}{}\"", isSpreadsheetFormula ? "'" : "", replaceCharacter(text, '"', "\"\""));
}

}  // namespace

ScanMetadata describeMachine(const std::vector<Gpu>& gpus, const std::string& driverVersion) {
  utsname system{};
  uname(&system);
  cpu_set_t usableCpus{};
  const bool hasAffinity = sched_getaffinity(0, sizeof(usableCpus), &usableCpus) == 0;
  std::string gpuNames;
  for (const Gpu& gpu : gpus) gpuNames += (gpuNames.empty() ? "" : ", ") + gpu.name;
  std::array<char, 32> date{};
  const std::time_t now = std::time(nullptr);
  (void)std::strftime(date.data(), date.size(), "%FT%TZ", std::gmtime(&now));
  return {{"date", date.data()},
          {"host", system.nodename},
          {"system", fmt::format("{} {}", system.sysname, system.release)},
          {"cpu", readCpuModel()},
          {"processors", std::to_string(hasAffinity ? CPU_COUNT(&usableCpus) : sysconf(_SC_NPROCESSORS_ONLN))},
          {"memory", formatBytes(double(sysconf(_SC_PHYS_PAGES)) * double(sysconf(_SC_PAGESIZE)))},
          {"gpus", gpuNames},
          {"driver", driverVersion}};
}

std::string formatCommand(const std::vector<std::string>& arguments) {
  const auto isShellSafe = [](unsigned char character) {
    return std::isalnum(character) != 0 || std::string_view("-_./,=+:").contains(char(character));
  };
  std::string text;
  for (const std::string& argument : arguments) {
    const bool needsNoQuotes = !argument.empty() && std::ranges::all_of(argument, isShellSafe);
    text += (text.empty() ? "" : " ") +
            (needsNoQuotes ? argument : fmt::format("'{}'", replaceCharacter(argument, '\'', "'\\''")));
  }
  return text;
}

std::string toJson(const std::vector<PointResult>& results, const ScanMetadata& metadata) {
  Json json;
  for (const auto& [name, text] : metadata) json["machine"][name] = text;
  json["points"] = Json::array();
  for (const PointResult& result : results) {
    Json& point = json["points"].emplace_back(makeFlatRecord(result));
    point["repeats"] = makeRunList(result.candidateRuns);
    point["against_repeats"] = makeRunList(result.referenceRuns);
  }
  const PointResult* best = findBestResult(results);
  json["best"] = best != nullptr ? Json(best - results.data()) : Json();
  return json.dump(2, ' ', false, Json::error_handler_t::replace) + "\n";
}

std::string toCsv(const std::vector<PointResult>& results, const ScanMetadata& metadata) {
  std::string header, rows;
  for (const PointResult& result : results) {
    Json record = makeFlatRecord(result);
    for (const auto& [name, text] : metadata) record[name] = text;
    header.clear();
    for (const auto& cell : record.items()) {
      header += cell.key() + ",";
      rows += formatCsvCell(cell.value()) + ",";
    }
    header.back() = rows.back() = '\n';
  }
  return header + rows;
}

}  // namespace quadrille::benchmark
