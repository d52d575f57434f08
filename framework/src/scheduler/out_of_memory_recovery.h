#pragma once

#include <deque>

#include "backend/device_pool.h"
#include "batch_data.h"
#include "memory/capacity_estimator.h"
#include "memory/memory_backoff.h"

namespace quadrille {

/// Defers the batches that run out of memory. The loop then drains and calls `restart`, and dispatches them again,
/// split or with fewer batches in flight. Not thread-safe: the loop's mutex guards it.
class OutOfMemoryRecovery {
 public:
  /// The arguments belong to the job, so that the limits and estimates of the warm-up apply to the run.
  OutOfMemoryRecovery(MemoryBackoff& backoff, std::deque<CapacityEstimator>& estimators, DevicePool& devices)
      : backoff_(backoff), estimators_(estimators), devices_(devices) {}

  /// Returns whether no batch may start until all streams are idle and `restart` is called.
  bool isDraining() const { return isDraining_; }
  int getMaxInFlightCount() const { return backoff_.getLimits().maxInFlightCount; }
  bool hasDeferredBatches() const { return !deferredBatches_.empty(); }
  bool isDeferred(std::int64_t sequence) const { return deferredBatches_.contains(sequence); }

  void recordSuccess();
  /// Defers `batch`, which ran out of memory as one of `inFlightCount` batches. Rethrows its error if it ran alone and
  /// cannot be split.
  void defer(std::unique_ptr<BatchData> batch, int inFlightCount);
  /// Ends the draining: defers `finishedBatches` to free their memory, and resets the estimates and the caches.
  /// Requires that all streams are idle.
  void restart(BatchesBySequence finishedBatches);

  /// Removes and returns the earliest deferred batch. Requires `hasDeferredBatches()`.
  std::unique_ptr<BatchData> takeDeferredBatch();
  /// Returns the first part of `batch` that is within the current size limit, and defers the rest. Every batch must
  /// pass through this function when it is dispatched.
  std::unique_ptr<BatchData> admit(std::unique_ptr<BatchData> batch);

 private:
  void deferPart(const BatchData& batch, int firstEvent);

  MemoryBackoff& backoff_;
  std::deque<CapacityEstimator>& estimators_;
  DevicePool& devices_;
  BatchesBySequence deferredBatches_;
  bool isDraining_ = false;
  int admittedSinceRestartCount_ = 2;  // saturates at 2; 1 means that a batch runs alone
};

}  // namespace quadrille
