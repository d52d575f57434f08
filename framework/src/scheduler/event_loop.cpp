#include "event_loop.h"

#include <utility>

namespace quadrille {

EventLoop::EventLoop(std::deque<Stream>& streams, BatchSupplier& supplier, BatchConsumer& consumer,
                     OutOfMemoryRecovery recovery, const std::function<void(int, double)>& onBatch)
    : streams_(streams),
      supplier_(supplier),
      consumer_(consumer),
      onBatch_(onBatch),
      isOrdered_(consumer.requiresInputOrder()),
      recovery_(std::move(recovery)) {}

std::exception_ptr EventLoop::run(ProgressReporter progress) {
  for (Stream& stream : streams_) stream.start(*this);

  std::unique_lock lock(mutex_);
  while (!areAllStreamsIdle() || isNextBatchFinished() || isWaitingForInput() ||
         (recovery_.isDraining() && !hasFailed_)) {
    if (isNextBatchFinished()) {
      consumeNextBatch(lock);
    } else if (recovery_.isDraining() && areAllStreamsIdle()) {
      restartAfterDraining();
    } else {
      stateChanged_.wait_until(lock, progress.getNextReportTime());
    }
    if (progress.isDue()) reportProgress(progress, lock);
  }
  return error_;
}

void EventLoop::addInput(const std::function<void()>& addToSupplier) {
  const std::scoped_lock lock(mutex_);
  if (!isWaitingForInput()) return;
  addToSupplier();
  for (Stream* stream : std::exchange(idleStreams_, {})) stream->start(*this);
}

void EventLoop::closeInput(const std::function<void()>& closeSupplier) {
  const std::scoped_lock lock(mutex_);
  closeSupplier();
  stateChanged_.notify_one();
}

void EventLoop::stop() {
  closeInput([this] { supplier_.endInput(); });
}

std::unique_ptr<BatchData> EventLoop::exchangeBatch(Stream& stream, std::unique_ptr<BatchData> finished) {
  const std::scoped_lock lock(mutex_);
  std::unique_ptr<BatchData> next;
  try {
    if (finished && !hasFailed_) acceptFinishedBatch(std::move(finished));
    finished.reset();
    next = dispatchBatch();
  } catch (...) {
    if (!error_) error_ = std::current_exception();
    hasFailed_ = true;
  }
  if (next) {
    startIdleStream();
  } else {
    idleStreams_.push_back(&stream);
  }
  if (!next || isNextBatchFinished()) stateChanged_.notify_one();
  return next;
}

void EventLoop::recordError(std::exception_ptr error) {
  const std::scoped_lock lock(mutex_);
  if (!error_) error_ = std::move(error);
  hasFailed_ = true;
}

void EventLoop::acceptFinishedBatch(std::unique_ptr<BatchData> batch) {
  if (batch->outOfMemoryError) {
    recovery_.defer(std::move(batch), inFlightCount_);
    --inFlightCount_;
    return;
  }
  if (onBatch_ && !batch->wasFinished) onBatch_(batch->getEventCount(), batch->sinceReservation.getSeconds());
  batch->wasFinished = true;
  recovery_.recordSuccess();
  if (isOrdered_) return reorderBuffer_.insert(std::move(batch));
  batch->reservation.data.reset();
  --inFlightCount_;
  consumedEventCount_ += batch->getEventCount();
  consumer_.consume(std::move(batch));
}

bool EventLoop::canDispatch() const {
  if (hasFailed_ || recovery_.isDraining()) return false;
  if (supplier_.hasEnded() && !recovery_.hasDeferredBatches()) return false;
  // The limits do not apply to the batch that all batches in flight may be waiting for.
  if (isOrdered_ && recovery_.isDeferred(consumedEventCount_)) return true;
  return inFlightCount_ < recovery_.getMaxInFlightCount() &&
         (!isOrdered_ || inFlightCount_ < kMaxInFlightPerStream * std::ssize(streams_));
}

std::unique_ptr<BatchData> EventLoop::dispatchBatch() {
  if (!canDispatch()) return nullptr;
  std::unique_ptr<BatchData> batch =
      recovery_.hasDeferredBatches() ? recovery_.takeDeferredBatch() : supplier_.reserveBatch();
  if (!batch) return nullptr;
  ++inFlightCount_;
  return recovery_.admit(std::move(batch));
}

void EventLoop::startIdleStream() {
  if (idleStreams_.empty() || !canDispatch()) return;
  idleStreams_.back()->start(*this);
  idleStreams_.pop_back();
}

void EventLoop::restartAfterDraining() {
  consumer_.releaseRetainedBatches();
  // These wait for a deferred batch, and hold memory that it may need.
  BatchesBySequence finishedBatches = reorderBuffer_.takeAll();
  inFlightCount_ -= int(finishedBatches.size());
  recovery_.restart(std::move(finishedBatches));
  startIdleStream();
}

void EventLoop::consumeNextBatch(std::unique_lock<std::mutex>& lock) {
  std::unique_ptr<BatchData> batch = reorderBuffer_.take(consumedEventCount_);
  const int eventCount = batch->getEventCount();
  lock.unlock();
  try {
    consumer_.consume(std::move(batch));
  } catch (...) {
    recordError(std::current_exception());
  }
  lock.lock();
  consumedEventCount_ += eventCount;
  --inFlightCount_;
  startIdleStream();
}

void EventLoop::reportProgress(ProgressReporter& progress, std::unique_lock<std::mutex>& lock) {
  const std::int64_t completedEventCount = consumedEventCount_;
  lock.unlock();
  try {
    progress.report(completedEventCount);
    lock.lock();
  } catch (...) {
    lock.lock();
    supplier_.interrupt(std::current_exception());  // the batches in flight are still consumed
  }
}

}  // namespace quadrille
