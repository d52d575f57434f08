// A device that runs on the CPU, and exposes missing synchronisation as a GPU would.
#pragma once

#include <atomic>
#include <condition_variable>
#include <map>
#include <mutex>
#include <random>
#include <thread>
#include <vector>

#include "quadrille/backend/host_device.h"

namespace quadrille::testing {

/// Fills new blocks with a pattern, counts calls, and rejects allocations beyond `limit` bytes.
class CountingMemory : public PageableMemory {
 public:
  void* allocate(std::size_t bytes) override;
  void release(void* block) noexcept override;
  std::string getName() const override { return "simulated memory"; }

  std::size_t limit = std::size_t(1) << 40U;
  /// The half-open range of request indices, counted from 0, for which `allocate` returns null.
  std::pair<std::size_t, std::size_t> rejectedRequests;
  std::atomic<std::size_t> requestCount = 0, allocatedBytes = 0, allocationCount = 0, releaseCount = 0;

 private:
  std::mutex mutex_;
  std::map<void*, std::size_t> sizes_;
};

/// Runs host kernels on its own thread, after random delays and in a random order that respects only the guarantees of
/// queues and events.
class SimulatedDevice : public Device {
 public:
  explicit SimulatedDevice(unsigned seed = 1);
  SimulatedDevice(const SimulatedDevice&) = delete;
  SimulatedDevice& operator=(const SimulatedDevice&) = delete;
  ~SimulatedDevice() override = default;

  std::string getBackend() const override { return "simulated"; }
  std::string getDescription() const override { return "a simulated device"; }
  CountingMemory& getDeviceMemory() override { return memory_; }
  CountingMemory& getHostMemory() override { return hostMemory_; }
  std::unique_ptr<Queue> makeQueue() override;
  std::unique_ptr<DeviceEvent> makeEvent() override;

  /// While `isPaused`, no operation runs.
  void setPaused(bool isPaused);
  /// Makes the kernel or copy with index `operation` fail and, like a CUDA fault, every later one.
  void failAt(long operation) { failingOperation_ = operation; }
  /// Makes the call that enqueues the kernel or copy with index `operation` throw `error`. The device stays usable.
  void rejectAt(long operation, std::exception_ptr error) { rejection_ = {operation, std::move(error)}; }
  long getOperationCount() const { return operationCount_; }
  /// Returns how often an operation ran before one that was enqueued earlier on another queue.
  long getReorderingCount() const { return reorderingCount_; }

 private:
  class SimulatedQueue;
  struct SimulatedEvent;
  struct Operation;

  void runOperations(const std::stop_token& stopToken);
  std::vector<SimulatedQueue*> findReadyQueues() const;

  CountingMemory memory_, hostMemory_;
  std::mutex mutex_;
  std::condition_variable_any changed_;
  std::vector<SimulatedQueue*> queues_;
  std::minstd_rand random_;
  bool isPaused_ = false;
  long submittedCount_ = 0, launchCount_ = 0;
  std::pair<long, std::exception_ptr> rejection_{-1, nullptr};
  std::atomic<long> operationCount_ = 0, reorderingCount_ = 0, failingOperation_ = -1;
  std::jthread deviceThread_;
};

}  // namespace quadrille::testing
