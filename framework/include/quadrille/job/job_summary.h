/// @file
/// The counts and measurements of a finished job.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "quadrille/backend/allocator.h"
#include "quadrille/module/total.h"

namespace quadrille {

struct JobSummary {
  using Counts = std::vector<std::pair<std::string, std::int64_t>>;
  struct FailedEvent {
    std::int64_t inputIndex;
    std::uint32_t status;
    std::string module;  ///< the label of the module that set the status
    std::string limit;   ///< "LABEL.KEY = VALUE", or empty if the module declares no limit for the status
  };
  struct Rank {
    std::string machine, backend, device;
    int threadCount = 0, streamCount = 0, batchSize = 0;
    std::int64_t eventCount = 0;
    double cpuSeconds = 0;
  };
  static constexpr std::size_t kMaxListedFailures = 20;

  std::int64_t eventCount = 0;
  double seconds = 0, cpuSeconds = 0;  ///< after the warm-up; the CPU time is that of the process
  std::optional<std::uint64_t> digest;
  Counts rows;                       ///< the row count of each product
  Counts passed;                     ///< the number of events that each filter accepted
  std::vector<Total> totals;         ///< the histograms and counts
  bool hasReachedTimeLimit = false;  ///< whether `maxSeconds` ended the run before the input did
  std::int64_t failedEventCount = 0;
  std::vector<FailedEvent> firstFailures;  ///< at most `kMaxListedFailures`, in input order
  std::int64_t rerunCount = 0;             ///< how often a batch overflowed and was rerun with larger capacities
  std::int64_t outOfMemoryCount = 0;       ///< how often a batch ran out of memory and was deferred
  AllocatorStatistics hostMemory, deviceMemory;
  std::uint64_t upstreamCallCount = 0;  ///< upstream allocations and releases after the warm-up
  std::int64_t peakResidentBytes = 0;   ///< of the process
  std::vector<Rank> ranks;              ///< empty without a network; the counts above are sums over the ranks
  std::string report;                   ///< the concatenated results of `Module::endJob`
};

/// Returns the number of failed events in `summary`, and a line for each of its `firstFailures`. Returns an empty
/// string if no event has failed.
QD_EXPORT std::string describeFailedEvents(const JobSummary& summary);

}  // namespace quadrille
