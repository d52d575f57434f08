// Branch divergence of GPU kernels, measured with Nsight Compute (`ncu`).
#pragma once

#include <iosfwd>
#include <optional>
#include <string>
#include <vector>

namespace quadrille::profile {

struct KernelDivergence {
  std::string name;
  int launchCount = 0, registerCount = 0;
  double warpInstructions = 0;            ///< Summed over the launches.
  std::optional<double> uniformBranches;  ///< In per cent; empty for a kernel without branches.
  double activeThreads = 0;               ///< The mean per warp instruction, at most 32.
  double occupancy = 0;                   ///< Achieved occupancy, in per cent.
};

/// Runs `command` under `ncu`, which measures the kernels that follow its call of `startCounters`. Throws an `Error` if
/// `ncu` is missing, has no permission to read the counters, or fails.
std::vector<KernelDivergence> measureDivergence(const std::vector<std::string>& command);

/// Starts the measurement, in the process that runs under `ncu`. Requires a current CUDA context on the calling thread.
void startCounters();

/// Parses `csv`, the output of `ncu --csv`. The launches of each kernel are averaged, weighted by their instruction or
/// branch counts. The result is sorted by descending `warpInstructions`.
std::vector<KernelDivergence> parseDivergence(std::istream& csv);

/// Formats a table with one row for each of `kernels`.
std::string formatDivergenceTable(const std::vector<KernelDivergence>& kernels);

}  // namespace quadrille::profile
