#include "summary_sum.h"

#include <algorithm>

namespace quadrille {
namespace {

void addCounts(JobSummary::Counts& sum, const JobSummary::Counts& addend) {
  for (std::size_t entry = 0; entry < addend.size(); ++entry) sum.at(entry).second += addend[entry].second;
}

}  // namespace

AllocatorStatistics& operator+=(AllocatorStatistics& sum, const AllocatorStatistics& addend) {
  sum.liveBytes += addend.liveBytes;
  sum.cachedBytes += addend.cachedBytes;
  sum.peakBytes += addend.peakBytes;
  sum.peakRoundingBytes += addend.peakRoundingBytes;
  sum.hitCount += addend.hitCount;
  sum.missCount += addend.missCount;
  sum.releaseCount += addend.releaseCount;
  return sum;
}

JobSummary& operator+=(JobSummary& sum, const JobSummary& addend) {
  sum.eventCount += addend.eventCount;
  sum.cpuSeconds += addend.cpuSeconds;
  if (sum.digest) *sum.digest += addend.digest.value_or(0);
  addCounts(sum.rows, addend.rows);
  addCounts(sum.passed, addend.passed);
  sum.failedEventCount += addend.failedEventCount;
  sum.firstFailures.insert(sum.firstFailures.end(), addend.firstFailures.begin(), addend.firstFailures.end());
  std::ranges::sort(sum.firstFailures, {}, &JobSummary::FailedEvent::inputIndex);
  sum.firstFailures.resize(std::min(sum.firstFailures.size(), JobSummary::kMaxListedFailures));
  sum.rerunCount += addend.rerunCount;
  sum.outOfMemoryCount += addend.outOfMemoryCount;
  sum.hostMemory += addend.hostMemory;
  sum.deviceMemory += addend.deviceMemory;
  sum.upstreamCallCount += addend.upstreamCallCount;
  sum.peakResidentBytes += addend.peakResidentBytes;
  return sum;
}

}  // namespace quadrille
