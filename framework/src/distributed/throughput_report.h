#pragma once

#include <chrono>
#include <cstdint>
#include <mutex>

namespace quadrille {

/// The measurements that a rank sends with each request for a chunk.
struct ThroughputReport {
  std::int64_t completedEventCount = 0;
  double busySeconds = 0;      // the total time with events in flight
  double responseSeconds = 0;  // the latency of the previous request
};

/// Measures a rank's `ThroughputReport`. Thread-safe: `mutex_` guards every member function.
class ThroughputMeter {
 public:
  /// Records the time of a request for a chunk, and returns the report to send with it.
  ThroughputReport recordRequest() {
    const std::scoped_lock lock(mutex_);
    requestTime_ = updateBusyTime();
    return report_;
  }
  void recordChunk(std::int64_t eventCount) {
    const std::scoped_lock lock(mutex_);
    const Clock::time_point now = updateBusyTime();
    if (receivedEventCount_ > 0) report_.responseSeconds = Seconds(now - requestTime_).count();
    receivedEventCount_ += eventCount;
  }
  void recordCompletion(int eventCount) {
    const std::scoped_lock lock(mutex_);
    updateBusyTime();
    report_.completedEventCount += eventCount;
  }

 private:
  using Clock = std::chrono::steady_clock;
  using Seconds = std::chrono::duration<double>;

  Clock::time_point updateBusyTime() {
    const Clock::time_point now = Clock::now();
    if (report_.completedEventCount < receivedEventCount_) report_.busySeconds += Seconds(now - updateTime_).count();
    return updateTime_ = now;
  }

  std::mutex mutex_;
  ThroughputReport report_;
  std::int64_t receivedEventCount_ = 0;
  Clock::time_point updateTime_, requestTime_;
};

}  // namespace quadrille
