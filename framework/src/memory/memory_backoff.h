#pragma once

#include <cstdint>
#include <limits>
#include <vector>

namespace quadrille {

/// Limits the work in flight to the available memory. When a batch runs out of memory, it halves the batch size or, at
/// size 1, the number of batches in flight. After enough successful batches it reverts the last reduction.
/// Not thread-safe.
class MemoryBackoff {
 public:
  struct Limits {
    bool operator==(const Limits&) const = default;

    int maxBatchSize = std::numeric_limits<int>::max();
    int maxInFlightCount = std::numeric_limits<int>::max();  // batches that run or wait for the sinks
  };

  const Limits& getLimits() const { return limits_; }
  void recordSuccess();
  /// Reduces the limits for a batch that can be split into `maxPartCount` parts, and that ran out of memory while
  /// `inFlightCount` batches were in flight.
  void recordOutOfMemory(int maxPartCount, int inFlightCount);

 private:
  Limits limits_;
  std::vector<Limits> previousLimits_;  // a stack, with the limits before each reduction
  bool hasReverted_ = false;            // since the last out-of-memory error
  std::int64_t successCount_ = 0, requiredSuccessCount_ = 64;
};

}  // namespace quadrille
