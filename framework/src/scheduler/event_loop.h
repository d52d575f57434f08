#pragma once

#include <atomic>
#include <condition_variable>
#include <deque>
#include <functional>
#include <mutex>

#include "batch_consumer.h"
#include "batch_supplier.h"
#include "out_of_memory_recovery.h"
#include "progress_reporter.h"
#include "reorder_buffer.h"
#include "stream.h"

namespace quadrille {

/// Dispatches the batches of a `BatchSupplier` to the streams, and passes the finished ones to a `BatchConsumer`.
/// Thread-safe: `mutex_` guards its state and that of the supplier.
class EventLoop : public BatchExchange {
 public:
  /// With a consumer that requires input order, at most this many batches per stream run or wait for it. This bounds
  /// their memory.
  static constexpr int kMaxInFlightPerStream = 3;

  /// All references must outlive the loop. `onBatch` is `JobControl::onBatch`.
  EventLoop(std::deque<Stream>& streams, BatchSupplier& supplier, BatchConsumer& consumer, OutOfMemoryRecovery recovery,
            const std::function<void(int, double)>& onBatch);

  /// Runs until the input has ended and all streams are idle. Returns the first error of a stream or of the consumer,
  /// or null. Call it once. An ordered consumer and `progress` are called on this thread.
  std::exception_ptr run(ProgressReporter progress);

  /// If the loop is waiting for input, calls `addToSupplier` under the mutex and starts the idle streams.
  void addInput(const std::function<void()>& addToSupplier);
  /// Calls `closeSupplier` under the mutex. The loop ends after the input that the supplier already has.
  void closeInput(const std::function<void()>& closeSupplier);
  /// Ends the loop after the batches in flight.
  void stop();

  std::unique_ptr<BatchData> exchangeBatch(Stream& stream, std::unique_ptr<BatchData> finished) override;
  void recordError(std::exception_ptr error) override;
  bool hasFailed() const override { return hasFailed_; }

 private:
  // All of these require that `mutex_` is locked.
  void acceptFinishedBatch(std::unique_ptr<BatchData> batch);
  std::unique_ptr<BatchData> dispatchBatch();
  void startIdleStream();
  void restartAfterDraining();
  void consumeNextBatch(std::unique_lock<std::mutex>& lock);
  void reportProgress(ProgressReporter& progress, std::unique_lock<std::mutex>& lock);
  bool canDispatch() const;
  bool isNextBatchFinished() const { return !hasFailed_ && reorderBuffer_.contains(consumedEventCount_); }
  bool isWaitingForInput() const { return supplier_.isOpen() && !supplier_.hasEnded() && !hasFailed_; }
  bool areAllStreamsIdle() const { return idleStreams_.size() == streams_.size(); }

  std::deque<Stream>& streams_;
  BatchSupplier& supplier_;
  BatchConsumer& consumer_;
  const std::function<void(int, double)>& onBatch_;
  const bool isOrdered_;

  std::mutex mutex_;
  std::condition_variable stateChanged_;
  OutOfMemoryRecovery recovery_;
  ReorderBuffer reorderBuffer_;
  std::vector<Stream*> idleStreams_;
  std::int64_t consumedEventCount_ = 0;
  int inFlightCount_ = 0;  // batches that are dispatched and not yet consumed
  std::exception_ptr error_;
  std::atomic<bool> hasFailed_ = false;
};

}  // namespace quadrille
