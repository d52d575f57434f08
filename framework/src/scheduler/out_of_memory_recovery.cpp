#include "out_of_memory_recovery.h"

#include <algorithm>
#include <utility>

namespace quadrille {

void OutOfMemoryRecovery::recordSuccess() {
  if (!isDraining_) backoff_.recordSuccess();
}

void OutOfMemoryRecovery::defer(std::unique_ptr<BatchData> batch, int inFlightCount) {
  const int maxPartCount = batch->canBeSplit() ? batch->getEventCount() : 1;
  if (maxPartCount == 1 && admittedSinceRestartCount_ == 1) std::rethrow_exception(batch->outOfMemoryError);
  // Batches that started before a reduction of the limits must not cause another.
  if (!std::exchange(isDraining_, true)) backoff_.recordOutOfMemory(maxPartCount, inFlightCount);
  ++batch->outOfMemoryCount;
  deferPart(*batch, 0);
}

void OutOfMemoryRecovery::restart(BatchesBySequence finishedBatches) {
  for (const auto& [sequence, batch] : finishedBatches) deferPart(*batch, 0);
  finishedBatches.clear();
  // With the estimates of larger batches, the smaller ones would allocate as much.
  for (CapacityEstimator& estimator : estimators_) estimator.reset();
  devices_.releaseIdleMemory();
  isDraining_ = false;
  admittedSinceRestartCount_ = 0;
}

std::unique_ptr<BatchData> OutOfMemoryRecovery::takeDeferredBatch() {
  return std::move(deferredBatches_.extract(deferredBatches_.begin()).mapped());
}

std::unique_ptr<BatchData> OutOfMemoryRecovery::admit(std::unique_ptr<BatchData> batch) {
  const int maxBatchSize = backoff_.getLimits().maxBatchSize;
  if (batch->getEventCount() > maxBatchSize && batch->canBeSplit()) {
    deferPart(*batch, maxBatchSize);
    batch = batch->makePart(0, maxBatchSize);
  }
  admittedSinceRestartCount_ = std::min(admittedSinceRestartCount_ + 1, 2);
  return batch;
}

/// Defers the events of `batch` from `firstEvent` on, without their results.
void OutOfMemoryRecovery::deferPart(const BatchData& batch, int firstEvent) {
  deferredBatches_[batch.sequence + firstEvent] = batch.makePart(firstEvent, batch.getEventCount() - firstEvent);
}

}  // namespace quadrille
