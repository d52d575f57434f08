/// @file
/// The CPU and memory limits of the process's control groups, as in a container or a batch job.
#pragma once

#include <cstddef>
#include <optional>
#include <string>

#include "quadrille/portable.h"

namespace quadrille {

struct QD_EXPORT SystemLimits {
  /// Returns how many of `coreCount` cores each of `jobCount` jobs can use within `cpuQuota`; at least 1.
  int limitCores(int coreCount, int jobCount = 1) const;

  std::optional<double> cpuQuota;  ///< in cores; empty if unlimited
  std::size_t memoryBytes;         ///< at most the physical memory
};

/// Reads the lowest limits of the process's control groups and their ancestors, in cgroup v2 and v1. `root` is the
/// directory that contains `proc` and `sys`.
QD_EXPORT SystemLimits readSystemLimits(const std::string& root);

/// Returns the result of `readSystemLimits("/")`, cached at the first call.
QD_EXPORT const SystemLimits& getSystemLimits();

}  // namespace quadrille
