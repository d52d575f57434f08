#include "support/simulated_device.h"

#include <algorithm>
#include <cstring>
#include <deque>

#include "quadrille/core/error.h"

namespace quadrille::testing {

void* CountingMemory::allocate(std::size_t bytes) {
  const std::scoped_lock lock(mutex_);
  const std::size_t request = requestCount++;
  if (allocatedBytes + bytes > limit || (request >= rejectedRequests.first && request < rejectedRequests.second))
    return nullptr;
  void* block = std::memset(PageableMemory::allocate(bytes), 0xab, bytes);
  allocatedBytes += sizes_[block] = bytes;
  ++allocationCount;
  return block;
}

void CountingMemory::release(void* block) noexcept {
  const std::scoped_lock lock(mutex_);
  allocatedBytes -= sizes_.extract(block).mapped();
  ++releaseCount;
  PageableMemory::release(block);
}

/// Reached when a queue has completed `requiredCount` operations.
struct SimulatedDevice::SimulatedEvent : DeviceEvent {
  std::shared_ptr<const long> completedCount;
  long requiredCount = 0;

  bool isReached() const { return !completedCount || *completedCount >= requiredCount; }
};

struct SimulatedDevice::Operation {
  long sequence;
  SimulatedEvent prerequisite;
  std::function<void()> kernel;
  Queue::Completion completion;
};

class SimulatedDevice::SimulatedQueue : public HostQueue {
 public:
  explicit SimulatedQueue(SimulatedDevice& device) : device_(device) {
    const std::scoped_lock lock(device.mutex_);
    device.queues_.push_back(this);
  }
  SimulatedQueue(const SimulatedQueue&) = delete;
  SimulatedQueue& operator=(const SimulatedQueue&) = delete;
  ~SimulatedQueue() override {
    std::unique_lock lock(device_.mutex_);
    device_.changed_.wait(lock, [&] { return *completedCount == enqueuedCount; });
    std::erase(device_.queues_, this);
  }

  void run(const char* /*name*/, std::function<void()> kernel) override {
    enqueue({0, {}, std::move(kernel), nullptr});
  }
  void waitFor(const DeviceEvent& event) override {
    enqueue({0, dynamic_cast<const SimulatedEvent&>(event), nullptr, nullptr});
  }
  void record(DeviceEvent& event) override {
    auto& simulatedEvent = dynamic_cast<SimulatedEvent&>(event);
    simulatedEvent.completedCount = completedCount;
    simulatedEvent.requiredCount = enqueuedCount;
  }

  std::deque<Operation> pending;
  std::shared_ptr<long> completedCount = std::make_shared<long>(0);
  long enqueuedCount = 0;

 private:
  void enqueueCompletion(Completion completion) override { enqueue({0, {}, nullptr, std::move(completion)}); }

  void enqueue(Operation operation) {
    const std::scoped_lock lock(device_.mutex_);
    if (operation.kernel && device_.launchCount_++ == device_.rejection_.first)
      std::rethrow_exception(device_.rejection_.second);
    operation.sequence = device_.submittedCount_++;
    pending.push_back(std::move(operation));
    ++enqueuedCount;
    device_.changed_.notify_all();
  }

  SimulatedDevice& device_;
};

SimulatedDevice::SimulatedDevice(unsigned seed)
    : random_(seed), deviceThread_([this](const std::stop_token& stopToken) { runOperations(stopToken); }) {}

std::unique_ptr<Queue> SimulatedDevice::makeQueue() { return std::make_unique<SimulatedQueue>(*this); }

std::unique_ptr<DeviceEvent> SimulatedDevice::makeEvent() { return std::make_unique<SimulatedEvent>(); }

void SimulatedDevice::setPaused(bool isPaused) {
  const std::scoped_lock lock(mutex_);
  isPaused_ = isPaused;
  changed_.notify_all();
}

std::vector<SimulatedDevice::SimulatedQueue*> SimulatedDevice::findReadyQueues() const {
  std::vector<SimulatedQueue*> ready;
  std::copy_if(queues_.begin(), queues_.end(), std::back_inserter(ready), [&](const auto* queue) {
    return !isPaused_ && !queue->pending.empty() && queue->pending.front().prerequisite.isReached();
  });
  return ready;
}

void SimulatedDevice::runOperations(const std::stop_token& stopToken) {
  std::exception_ptr fault;
  std::unique_lock lock(mutex_);
  while (changed_.wait(lock, stopToken, [&] { return !findReadyQueues().empty(); })) {
    // Lets the host run ahead, and then favours one queue for a while, so that it gets far ahead of the others.
    lock.unlock();
    std::this_thread::sleep_for(std::chrono::microseconds(random_() % 100));
    lock.lock();
    const std::size_t preferredQueue = random_();
    for (auto burst = random_() % 30; burst > 0 && !findReadyQueues().empty(); --burst) {
      const std::vector<SimulatedQueue*> ready = findReadyQueues();
      SimulatedQueue& queue = *ready[preferredQueue % ready.size()];
      Operation operation = std::move(queue.pending.front());
      queue.pending.pop_front();
      reorderingCount_ += std::ranges::count_if(ready, [&](const auto* other) {
        return !other->pending.empty() && other->pending.front().sequence < operation.sequence;
      });

      lock.unlock();
      if (operation.kernel && operationCount_++ == failingOperation_)
        fault = std::make_exception_ptr(Error("the simulated device failed"));
      if (operation.kernel && !fault) operation.kernel();
      if (operation.completion) operation.completion(fault);
      operation = {};
      lock.lock();
      ++*queue.completedCount;
      changed_.notify_all();
    }
  }
}

}  // namespace quadrille::testing
