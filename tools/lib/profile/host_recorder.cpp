#include "host_recorder.h"

#include <unistd.h>

#include "quadrille/backend/gpu_recorder.h"

namespace quadrille::profile {
namespace {

std::atomic<int> recorderCount = 0;

}  // namespace

HostRecorder::HostRecorder(std::size_t maxRangeCount) : maxRangeCount_(maxRangeCount), id_(++recorderCount) {}

HostRecorder::ThreadState& HostRecorder::getThreadState() {
  thread_local int recorderId = 0;
  thread_local ThreadState* state = nullptr;
  if (recorderId != id_) {
    const std::scoped_lock lock(mutex_);
    state = &threads_.emplace_back();
    state->threadId = gettid();
    recorderId = id_;
  }
  return *state;
}

void HostRecorder::begin(trace::Kind kind, const char* name, trace::Number number) {
  ThreadState& thread = getThreadState();
  if (rangeCount_++ >= maxRangeCount_) {
    ++thread.droppedDepth;
    return;
  }
  thread.ranges.push_back(
      {.kind = kind, .name = thread.names.internName(name), .parent = thread.innermostRange, .number = number});
  thread.innermostRange = int(thread.ranges.size()) - 1;
  thread.ranges.back().start = trace::getTimeInNanoseconds();
}

void HostRecorder::end() noexcept {
  const std::int64_t now = trace::getTimeInNanoseconds();
  ThreadState& thread = getThreadState();
  if (thread.droppedDepth > 0) {
    --thread.droppedDepth;
    return;
  }
  thread.ranges[thread.innermostRange].end = now;
  thread.innermostRange = thread.ranges[thread.innermostRange].parent;
}

std::vector<ThreadRanges> HostRecorder::finish() {
  trace::listen(nullptr);
  return {std::make_move_iterator(threads_.begin()), std::make_move_iterator(threads_.end())};
}

}  // namespace quadrille::profile
