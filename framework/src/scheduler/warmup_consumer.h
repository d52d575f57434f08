#pragma once

#include <deque>

#include "batch_consumer.h"
#include "memory/memory_backoff.h"

namespace quadrille {

/// Discards the batches of a warm-up. Pinning memory is slow, so it retains the latest ones: the warm-up then allocates
/// as much pinned memory as the batches that wait for the sinks will need.
class WarmupConsumer : public BatchConsumer {
 public:
  /// Retains at most `maxRetainedCount` batches, and none while `backoff` limits the job.
  WarmupConsumer(int maxRetainedCount, const MemoryBackoff& backoff)
      : maxRetainedCount_(maxRetainedCount), backoff_(backoff) {}

  bool requiresInputOrder() const override { return false; }
  void consume(std::unique_ptr<BatchData> batch) override {
    if (backoff_.getLimits() != MemoryBackoff::Limits{}) return;
    retainedBatches_.push_back(std::move(batch));
    if (std::ssize(retainedBatches_) > maxRetainedCount_) retainedBatches_.pop_front();
  }
  void releaseRetainedBatches() override { retainedBatches_.clear(); }

 private:
  int maxRetainedCount_;
  const MemoryBackoff& backoff_;
  std::deque<std::unique_ptr<BatchData>> retainedBatches_;
};

}  // namespace quadrille
