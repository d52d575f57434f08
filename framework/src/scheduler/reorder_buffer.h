#pragma once

#include <utility>

#include "batch_data.h"

namespace quadrille {

/// Holds finished batches until all earlier ones are consumed. Not thread-safe.
class ReorderBuffer {
 public:
  /// Stores `batch`. A batch keeps its input until all earlier batches are finished: one of those may yet run out of
  /// memory, and then this batch is dropped and rerun.
  void insert(std::unique_ptr<BatchData> batch) {
    const std::int64_t sequence = batch->sequence;
    batches_[sequence] = std::move(batch);
    while (batches_.contains(firstUnfinishedSequence_)) {
      BatchData& finished = *batches_[firstUnfinishedSequence_];
      finished.reservation.data.reset();
      firstUnfinishedSequence_ += finished.getEventCount();
    }
  }

  bool contains(std::int64_t sequence) const { return batches_.contains(sequence); }
  /// Removes and returns the batch that starts at `sequence`. Requires `contains(sequence)`.
  std::unique_ptr<BatchData> take(std::int64_t sequence) { return std::move(batches_.extract(sequence).mapped()); }
  BatchesBySequence takeAll() { return std::exchange(batches_, {}); }

 private:
  BatchesBySequence batches_;
  std::int64_t firstUnfinishedSequence_ = 0;
};

}  // namespace quadrille
