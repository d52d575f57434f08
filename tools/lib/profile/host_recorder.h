// Recording of the trace ranges of all host threads.
#pragma once

#include <atomic>
#include <deque>
#include <mutex>
#include <vector>

#include "quadrille/core/name_table.h"
#include "quadrille/trace.h"

namespace quadrille::profile {

struct HostRange {
  trace::Kind kind;
  int name;                 ///< An index into `ThreadRanges::names`.
  int parent;               ///< The index of the enclosing range, or -1.
  std::int64_t start, end;  ///< In nanoseconds.
  trace::Number number;
};

struct ThreadRanges {
  std::uint32_t threadId;  ///< As returned by `gettid`.
  NameTable names;
  std::vector<HostRange> ranges;  ///< Sorted by `start`.
};

/// Records the ranges of all threads between `start` and `finish`. `begin` and `end` are thread-safe.
class HostRecorder : public trace::Listener {
 public:
  /// Ranges after the first `maxRangeCount` are dropped.
  explicit HostRecorder(std::size_t maxRangeCount);
  HostRecorder(const HostRecorder&) = delete;
  HostRecorder& operator=(const HostRecorder&) = delete;
  ~HostRecorder() override { trace::listen(nullptr); }

  void start() { trace::listen(this); }
  /// Stops recording and returns the ranges. Requires that no range is open.
  std::vector<ThreadRanges> finish();
  /// Returns whether no range was dropped.
  bool isComplete() const { return rangeCount_ <= maxRangeCount_; }

  void begin(trace::Kind kind, const char* name, trace::Number number) override;
  void end() noexcept override;

 private:
  struct ThreadState : ThreadRanges {
    int innermostRange = -1;
    int droppedDepth = 0;  // the number of open ranges that were dropped
  };

  ThreadState& getThreadState();

  std::size_t maxRangeCount_;
  int id_;  // unique in the process, unlike the address, which a later recorder can reuse
  std::atomic<std::size_t> rangeCount_ = 0;
  std::mutex mutex_;  // guards insertion into `threads_`
  std::deque<ThreadState> threads_;
};

}  // namespace quadrille::profile
