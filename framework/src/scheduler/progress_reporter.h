#pragma once

#include <chrono>
#include <functional>

#include "quadrille/job/job_options.h"
#include "stopwatch.h"

namespace quadrille {

/// Limits the rate of progress reports, and adds the total and the elapsed time to each. Not thread-safe.
class ProgressReporter {
 public:
  using Clock = std::chrono::steady_clock;

  /// Reports go to `onProgress`, if it is not empty. `totalEventCount` is empty if it is unknown.
  explicit ProgressReporter(std::function<void(const Progress&)> onProgress = {},
                            std::optional<std::int64_t> totalEventCount = {})
      : onProgress_(std::move(onProgress)), totalEventCount_(totalEventCount) {}

  Clock::time_point getNextReportTime() const { return nextReportTime_; }
  bool isDue() const { return Clock::now() >= nextReportTime_; }

  /// Reports `completedEventCount`, and schedules the next report. Propagates an exception of the callback.
  void report(std::int64_t completedEventCount) {
    nextReportTime_ = Clock::now() + kInterval;
    if (onProgress_) onProgress_({completedEventCount, totalEventCount_, stopwatch_.getSeconds()});
  }

 private:
  static constexpr std::chrono::milliseconds kInterval{200};

  std::function<void(const Progress&)> onProgress_;
  std::optional<std::int64_t> totalEventCount_;
  Stopwatch stopwatch_;
  Clock::time_point nextReportTime_ = Clock::now() + kInterval;
};

}  // namespace quadrille
