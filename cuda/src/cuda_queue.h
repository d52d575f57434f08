#pragma once

#include <cuda_runtime_api.h>

#include <condition_variable>
#include <deque>
#include <mutex>
#include <thread>
#include <vector>

#include "quadrille/backend/device.h"

namespace quadrille::cuda {

class CudaEvent : public DeviceEvent {
 public:
  explicit CudaEvent(unsigned flags = 0);
  CudaEvent(const CudaEvent&) = delete;
  CudaEvent& operator=(const CudaEvent&) = delete;
  ~CudaEvent() override;

  cudaEvent_t getHandle() const { return event_; }

 private:
  cudaEvent_t event_ = nullptr;
};

/// A CUDA stream. A dedicated thread blocks on events to report completions, because CUDA never calls a host function
/// that follows a kernel fault.
class CudaQueue : public Queue {
 public:
  explicit CudaQueue(int device);
  CudaQueue(const CudaQueue&) = delete;
  CudaQueue& operator=(const CudaQueue&) = delete;
  ~CudaQueue() override;

  void copy(void* to, const void* from, std::size_t bytes) override;
  void fill(void* to, std::uint8_t byte, std::size_t bytes) override;
  void run(const char* name, std::function<void()> kernel) override;
  void download(const TableLayout& to, const TableLayout& from, const int* overflow) override;
  void digest(const TableLayout& table, std::uint64_t* sums, const int* overflow) override;
  void mergeMask(std::uint32_t* to, const std::uint32_t* from, int eventCount) override;
  void record(DeviceEvent& event) override;
  void waitFor(const DeviceEvent& event) override;
  void allowSpinWait() override { isSpinWaitAllowed_ = true; }
  void* getNativeHandle() const override { return stream_; }

 private:
  struct PendingCompletion {
    std::unique_ptr<CudaEvent> event;
    std::exception_ptr error;  // if the event could not be recorded
    Completion completion;
  };

  void enqueueCompletion(Completion completion) override;
  /// Polls the stream for a short time, and returns whether its work has completed.
  bool spinUntilIdle();
  void runCompletions(const std::stop_token& stopToken);

  int device_;
  cudaStream_t stream_ = nullptr;
  bool isSpinWaitAllowed_ = false;
  int spinSkipCount_ = 0;
  std::atomic<int> pendingCount_ = 0;
  std::mutex mutex_;
  std::condition_variable_any completionAdded_;
  std::deque<PendingCompletion> pendingCompletions_;
  std::vector<std::unique_ptr<CudaEvent>> freeEvents_;
  std::jthread completionThread_;
};

}  // namespace quadrille::cuda
