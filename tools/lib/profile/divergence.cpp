#include "divergence.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <boost/tokenizer.hpp>
#include <fstream>
#include <map>
#include <sstream>

#include "function_name.h"
#include "quadrille/core/shared_library.h"
#include "support/interrupt.h"
#include "support/process.h"
#include "support/temporary_directory.h"
#include "support/text_table.h"

namespace quadrille::profile {

using support::findProgram;
using support::formatTable;
using support::InterruptGuard;
using support::Process;
using support::ProcessOptions;
using support::TemporaryDirectory;
using support::TextRow;

namespace {

constexpr const char* kUniform = "sm__sass_average_branch_targets_threads_uniform.pct";
constexpr const char* kBranches = "sm__sass_branch_targets.sum";
constexpr const char* kActiveThreads = "smsp__thread_inst_executed_per_inst_executed.ratio";
constexpr const char* kInstructions = "smsp__inst_executed.sum";
constexpr const char* kOccupancy = "sm__warps_active.avg.pct_of_peak_sustained_active";
constexpr const char* kRegisters = "launch__registers_per_thread";
constexpr std::array kMetrics{kUniform, kBranches, kActiveThreads, kInstructions, kOccupancy, kRegisters};

using Metrics = std::map<std::string, double>;

std::string findNcu() {
  if (const auto path = findProgram("ncu")) return *path;
  throw Error(
      "--divergence needs Nsight Compute, and there is no ncu on PATH. It comes with the CUDA Toolkit, usually as "
      "/usr/local/cuda/bin/ncu, or from https://developer.nvidia.com/nsight-compute");
}

std::vector<std::string> splitCsvLine(const std::string& line) {
  const boost::tokenizer cells(line, boost::escaped_list_separator<char>("", ",", "\""));
  return {cells.begin(), cells.end()};
}

/// ncu names a kernel "RANGE/SYMBOL", where RANGE is the innermost NVTX range: "MODULE: KERNEL" for a portable kernel,
/// and "MODULE" for any other.
std::string makeDisplayName(const std::string& name) {
  const std::size_t slash = name.rfind('/');
  std::string range = slash == std::string::npos ? "(framework)" : name.substr(0, slash);
  if (range.contains(": ")) return range;
  return range + ": " + getUnqualifiedName(name.substr(slash + 1));
}

KernelDivergence averageLaunches(const std::string& name, const std::map<std::string, Metrics>& launches) {
  const auto sumMetric = [&](const char* metric, const char* weight = nullptr) {
    double total = 0;
    for (const auto& [id, metrics] : launches) {
      if (metrics.size() < kMetrics.size())
        throw Error(
            fmt::format("ncu reported {} metrics for kernel '{}', expected {}", metrics.size(), name, kMetrics.size()));
      total += metrics.at(metric) * (weight != nullptr ? metrics.at(weight) : 1);
    }
    return total;
  };
  const double instructions = sumMetric(kInstructions), branches = sumMetric(kBranches);
  return {.name = name,
          .launchCount = int(launches.size()),
          .registerCount = int(sumMetric(kRegisters) / double(launches.size())),
          .warpInstructions = instructions,
          .uniformBranches = branches > 0 ? std::optional(sumMetric(kUniform, kBranches) / branches) : std::nullopt,
          .activeThreads = sumMetric(kActiveThreads, kInstructions) / instructions,
          .occupancy = sumMetric(kOccupancy, kInstructions) / instructions};
}

}  // namespace

std::vector<KernelDivergence> parseDivergence(std::istream& csv) {
  std::map<std::string, std::map<std::string, Metrics>> launches;  // by kernel name and launch ID
  std::vector<std::string> header;
  for (std::string line; std::getline(csv, line);) {
    if (!line.starts_with('"')) continue;  // ncu interleaves its messages with the rows
    const std::vector<std::string> cells = splitCsvLine(line);
    if (header.empty()) {
      header = cells;
      continue;
    }
    const auto getCell = [&](const char* columnName) {
      const std::size_t column = std::ranges::find(header, columnName) - header.begin();
      if (column >= cells.size()) throw Error(fmt::format("the output of ncu has no column '{}'", columnName));
      return cells[column];
    };
    std::string number = getCell("Metric Value");
    std::erase(number, ',');
    double value = 0;
    if (!(std::istringstream(number) >> value)) {
      throw Error(fmt::format("ncu cannot measure {} on this GPU: got '{}', expected a number", getCell("Metric Name"),
                              number));
    }
    launches[makeDisplayName(getCell("Kernel Name"))][getCell("ID")][getCell("Metric Name")] = value;
  }

  std::vector<KernelDivergence> kernels;
  kernels.reserve(launches.size());
  for (const auto& [name, metrics] : launches) kernels.push_back(averageLaunches(name, metrics));
  std::ranges::stable_sort(
      kernels, [](const auto& lhs, const auto& rhs) { return lhs.warpInstructions > rhs.warpInstructions; });
  return kernels;
}

std::vector<KernelDivergence> measureDivergence(const std::vector<std::string>& command) {
  const TemporaryDirectory directory;
  const std::string logPath = directory / "ncu.csv";
  // Do not lock the GPU clocks: the counts do not depend on them, and other processes may share the GPU.
  ProcessOptions options{.arguments = {findNcu(), "--clock-control", "none", "--profile-from-start", "off", "--nvtx",
                                       "--print-nvtx-rename", "kernel", "--csv", "--print-units", "base", "--log-file",
                                       logPath, "--metrics", fmt::to_string(fmt::join(kMetrics, ","))},
                         .environment = {{"LC_ALL", "C"}}};
  options.arguments.insert(options.arguments.end(), command.begin(), command.end());
  Process ncu(options);
  while (!ncu.hasExited()) {
    ncu.poll();
    InterruptGuard::throwIfInterrupted();
  }

  std::stringstream log;
  if (std::ifstream file(logPath); file.peek() != EOF) log << file.rdbuf();
  if ((log.str() + ncu.getOutput()).contains("ERR_NVGPUCTRPERM")) {
    throw Error(
        "the driver denies this user access to the GPU's performance counters. Run as root (in a container, with "
        "CAP_SYS_ADMIN), or load the nvidia module with NVreg_RestrictProfilingToAdminUsers=0. See "
        "https://developer.nvidia.com/ERR_NVGPUCTRPERM");
  }
  if (!ncu.hasExitedWith(0)) {
    std::string message = "ncu " + ncu.describeExit();
    for (std::string line; std::getline(log, line);) message += line.starts_with("==ERROR==") ? "\n    " + line : "";
    if (ncu.hasExitedWith(2)) throw ConfigurationError(message);
    throw Error(message);
  }
  std::vector<KernelDivergence> kernels = parseDivergence(log);
  if (kernels.empty()) throw Error("ncu measured no kernel, and " + ncu.describeExit());
  return kernels;
}

void startCounters() {
  if (SharedLibrary("libcuda.so.1").getFunction<int()>("cuProfilerStart")() != 0)
    throw Error("cannot start the GPU's performance counters: cuProfilerStart failed");
}

std::string formatDivergenceTable(const std::vector<KernelDivergence>& kernels) {
  std::vector<TextRow> table{
      {"uniform branches", "active threads", "registers", "occupancy", "warp instructions", "calls", "name"}};
  for (const KernelDivergence& kernel : kernels) {
    table.push_back({kernel.uniformBranches ? fmt::format("{:.2f}%", *kernel.uniformBranches) : "-",
                     fmt::format("{:.1f}", kernel.activeThreads), std::to_string(kernel.registerCount),
                     fmt::format("{:.0f}%", kernel.occupancy), fmt::format("{:.0f}", kernel.warpInstructions),
                     std::to_string(kernel.launchCount), kernel.name});
  }
  return "Divergence of kernels on the GPU\n" + formatTable(table);
}

}  // namespace quadrille::profile
