#pragma once

#include <cstdint>
#include <vector>

#include "batch_consumer.h"
#include "conditions_store.h"
#include "quadrille/job/job_summary.h"

namespace quadrille {

/// Commits finished batches: calls the sinks, and accumulates the totals and the digest. Not thread-safe.
class BatchCommitter : public BatchConsumer {
 public:
  /// Each commit updates `runState`. The sinks of `graph` read `conditions` and log to `onLog`.
  BatchCommitter(const Graph& graph, const ConditionsStore& conditions, RunState& runState, const LogCallback& onLog,
                 bool computesDigest);

  bool hasSinks() const { return !sinks_.empty(); }
  bool requiresInputOrder() const override { return hasSinks(); }
  void consume(std::unique_ptr<BatchData> batch) override;

  /// Returns the number of committed events.
  std::int64_t getEventCount() const { return summary_.eventCount; }
  /// Returns the counts of the committed events, without measurements of time and memory.
  JobSummary makeSummary() const;

 private:
  void commit(const BatchData& batch);
  void countPassedEvents(const BatchData& batch);
  void recordFailures(std::vector<JobSummary::FailedEvent> failures);

  const Graph& graph_;
  const ConditionsStore& conditions_;
  RunState& runState_;
  const LogCallback& onLog_;
  std::vector<const GraphModule*> sinks_;
  JobSummary summary_;
  std::vector<std::int64_t> productTotals_;  // by product: its rows, or the events that its filter accepted
};

}  // namespace quadrille
