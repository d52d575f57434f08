#pragma once

#include <sys/resource.h>

#include <ctime>

#include "backend/device_pool.h"
#include "quadrille/job/job_summary.h"

namespace quadrille {

/// Measures the CPU time of the process and the memory use of `devices`, from its construction on.
class UsageMeter {
 public:
  explicit UsageMeter(const DevicePool& devices) : devices_(devices), initialCallCount_(countUpstreamCalls()) {}

  /// Writes the CPU time and the memory statistics to `summary`.
  void writeUsage(JobSummary& summary) const {
    summary.cpuSeconds = double(std::clock() - initialClock_) / CLOCKS_PER_SEC;
    summary.upstreamCallCount = countUpstreamCalls() - initialCallCount_;
    summary.hostMemory = devices_.getMemoryStatistics(kHost);
    summary.deviceMemory = devices_.getMemoryStatistics(kDevice);
    rusage usage{};
    getrusage(RUSAGE_SELF, &usage);
    summary.peakResidentBytes = std::int64_t(usage.ru_maxrss) * 1024;
  }

 private:
  std::uint64_t countUpstreamCalls() const {
    const AllocatorStatistics host = devices_.getMemoryStatistics(kHost),
                              device = devices_.getMemoryStatistics(kDevice);
    return host.missCount + host.releaseCount + device.missCount + device.releaseCount;
  }

  const DevicePool& devices_;
  std::uint64_t initialCallCount_;
  std::clock_t initialClock_ = std::clock();
};

}  // namespace quadrille
