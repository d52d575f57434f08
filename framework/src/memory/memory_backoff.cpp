#include "memory_backoff.h"

#include <algorithm>
#include <utility>

namespace quadrille {

void MemoryBackoff::recordSuccess() {
  if (previousLimits_.empty() || ++successCount_ < requiredSuccessCount_) return;
  limits_ = previousLimits_.back();
  previousLimits_.pop_back();
  successCount_ = 0;
  hasReverted_ = true;
}

void MemoryBackoff::recordOutOfMemory(int maxPartCount, int inFlightCount) {
  Limits reduced = limits_;
  if (maxPartCount > 1) {
    reduced.maxBatchSize = (maxPartCount + 1) / 2;
  } else {
    reduced.maxInFlightCount = std::max(inFlightCount / 2, 1);
  }
  if (reduced != limits_) previousLimits_.push_back(std::exchange(limits_, reduced));
  if (std::exchange(hasReverted_, false)) requiredSuccessCount_ *= 2;
  successCount_ = 0;
}

}  // namespace quadrille
