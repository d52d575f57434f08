#pragma once

#include <atomic>
#include <exception>
#include <memory>
#include <optional>
#include <vector>

#include "module_call.h"
#include "worker_pool.h"

namespace quadrille {

class Stream;

/// A stream's view of the event loop. Thread-safe.
class BatchExchange {
 public:
  virtual ~BatchExchange() = default;
  /// Takes the `finished` batch of `stream`, which may be null, and returns its next batch. After a null result, the
  /// stream is idle until `Stream::start`.
  virtual std::unique_ptr<BatchData> exchangeBatch(Stream& stream, std::unique_ptr<BatchData> finished) = 0;
  /// Fails the loop. Only the first `error` is kept.
  virtual void recordError(std::exception_ptr error) = 0;
  virtual bool hasFailed() const = 0;
};

/// Executes the plan for one batch at a time. A step that waits for the device occupies no thread.
class Stream {
 public:
  /// The steps of stream `index` run on `workers`.
  Stream(const StreamContext& context, WorkerPool& workers, int index);

  /// Processes batches from `exchange` asynchronously, until it returns null. Requires that the stream is idle.
  void start(BatchExchange& exchange);

 private:
  static constexpr int kNoStep = -1;

  struct StepState {
    std::atomic<int> pendingPrerequisiteCount = 0;
    HostQueue hostQueue;
    Queue* queue = nullptr;
    std::unique_ptr<DeviceEvent> event;
    std::optional<ModuleCall> call;
  };

  /// Each of these returns a ready step that the caller must run, or `kNoStep`.
  int runStep(int step);
  int continueStep(int step);
  int releaseSuccessors(const std::vector<int>& steps);
  int finishBatch();
  int finalizeBatch();
  int takeNextBatch(std::unique_ptr<BatchData> finished);

  template <class Task>
  void submit(Task task);
  void runSteps(int step);
  void beginAttempt();
  void dropProducts();
  void uploadStatuses();
  bool recordOverflows();
  void upload(int product, Queue& queue);
  template <class Action>
  void runGuarded(Action action);
  template <class Action>
  void runGuardedOnDevice(Action action);
  template <class Action>
  void runUnlessAbandoned(Action action);
  template <class Next>
  void awaitStep(int step, Next next);
  void recordDeviceError(const std::exception_ptr& error);
  bool isAbandoned() const;

  StreamContext context_;
  const Graph& graph_;
  const Plan& plan_;
  WorkerPool& workers_;
  int index_;
  std::vector<Queue*> queues_;
  std::vector<std::unique_ptr<DeviceEvent>> queueEndEvents_;
  PerMemorySpace<std::optional<BatchCounters>> counters_;
  std::vector<StepState> steps_;
  Buffer overflowFlags_;  // by step: the device's overflow flag after the step's work

  BatchExchange* exchange_ = nullptr;
  std::unique_ptr<BatchData> batch_;
  Buffer statusesOnDevice_;
  std::atomic<bool> hasOverflowed_ = false, isOutOfMemory_ = false;
  std::atomic<int> busyQueueCount_ = 0;
};

}  // namespace quadrille
