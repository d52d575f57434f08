#include "quadrille/core/system_limits.h"

#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <filesystem>
#include <fstream>
#include <vector>

namespace quadrille {
namespace {

namespace fs = std::filesystem;

/// Returns the leading positive numbers of the file at `path`. "max" and -1, which mean unlimited, end the list.
std::vector<double> readPositiveNumbers(const fs::path& path) {
  std::ifstream file(path);
  std::vector<double> numbers;
  for (double number = 0; file >> number && number > 0;) numbers.push_back(number);
  return numbers;
}

void applyGroupLimits(const fs::path& group, SystemLimits& limits) {
  std::vector<double> quotaAndPeriod = readPositiveNumbers(group / "cpu.max");
  for (const char* name : {"cpu.cfs_quota_us", "cpu.cfs_period_us"}) {
    for (const double number : readPositiveNumbers(group / name)) quotaAndPeriod.push_back(number);
  }
  if (quotaAndPeriod.size() == 2) {
    limits.cpuQuota = std::min(limits.cpuQuota.value_or(HUGE_VAL), quotaAndPeriod[0] / quotaAndPeriod[1]);
  }
  for (const char* name : {"memory.max", "memory.limit_in_bytes"}) {
    for (const double bytes : readPositiveNumbers(group / name)) {
      limits.memoryBytes = std::size_t(std::min(double(limits.memoryBytes), bytes));
    }
  }
}

}  // namespace

int SystemLimits::limitCores(int coreCount, int jobCount) const {
  return cpuQuota ? int(std::min<double>(coreCount, std::ceil(*cpuQuota / jobCount))) : coreCount;
}

SystemLimits readSystemLimits(const std::string& root) {
  SystemLimits limits{.memoryBytes = std::size_t(sysconf(_SC_PHYS_PAGES)) * std::size_t(sysconf(_SC_PAGESIZE))};
  // A line is ID:CONTROLLERS:PATH, with no controllers for v2. A container may have its own group as the mount's root.
  std::ifstream groups(fs::path(root) / "proc/self/cgroup");
  for (std::string id, controllers, path;
       std::getline(std::getline(std::getline(groups, id, ':'), controllers, ':'), path);) {
    fs::path group = fs::path(root) / "sys/fs/cgroup" / controllers;
    applyGroupLimits(group, limits);
    for (const fs::path& name : fs::path(path).relative_path()) applyGroupLimits(group /= name, limits);
  }
  return limits;
}

const SystemLimits& getSystemLimits() {
  static const SystemLimits kLimits = readSystemLimits("/");
  return kLimits;
}

}  // namespace quadrille
