#include "stream.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "error_context.h"

namespace quadrille {

Stream::Stream(const StreamContext& context, WorkerPool& workers, int index)
    : context_(context),
      graph_(context.workflow.getGraph()),
      plan_(context.workflow.getPlan()),
      workers_(workers),
      index_(index),
      steps_(plan_.steps.size()) {
  counters_[kHost].emplace(graph_, context_.devices, kHost, index, *context_.options.batch);
  if (context_.devices.hasDevice()) {
    counters_[kDevice].emplace(graph_, context_.devices, kDevice, index, *context_.options.batch);
    overflowFlags_ = context_.devices.getAllocator(kHost, index).allocateExact(steps_.size() * sizeof(int));
  }
  for (int q = 0; q < plan_.queueCount; ++q) {
    queues_.push_back(&context_.devices.makeQueue(index));
    queueEndEvents_.push_back(context_.devices.getDevice(index).makeEvent());
  }
  for (std::size_t s = 0; s < steps_.size(); ++s) {
    const Step& step = plan_.steps[s];
    StepState& state = steps_[s];
    state.queue = step.getMemorySpace() == kHost ? &state.hostQueue : queues_[step.queue];
    if (step.isWaitedFor) state.event = context_.devices.getDevice(index).makeEvent();
    if (step.kind == Step::Kind::produce) {
      state.call.emplace(context, step.subject, index, *state.queue, *counters_[step.getMemorySpace()]);
    }
  }
}

/// Each task selects its device, because a worker serves the streams of all devices.
template <class Task>
void Stream::submit(Task task) {
  workers_.submit([this, task] {
    if (context_.devices.hasDevice()) selectDevice(context_.devices.getDevice(index_));
    task();
  });
}

void Stream::start(BatchExchange& exchange) {
  exchange_ = &exchange;
  submit([this] { runSteps(takeNextBatch(nullptr)); });
}

void Stream::runSteps(int step) {
  while (step != kNoStep) step = runStep(step);
}

bool Stream::isAbandoned() const {
  return hasOverflowed_ || isOutOfMemory_ ||
         __atomic_load_n(counters_[kHost]->getOverflowFlag(), __ATOMIC_RELAXED) != 0 || exchange_->hasFailed();
}

template <class Action>
void Stream::runGuarded(Action action) {
  try {
    action();
  } catch (const OutOfMemory&) {
    if (!isOutOfMemory_.exchange(true)) batch_->outOfMemoryError = std::current_exception();
  } catch (...) {
    exchange_->recordError(std::current_exception());
  }
}

/// For the stream's own device calls. They can fail because of earlier work of any device module, so the error lists
/// all.
template <class Action>
void Stream::runGuardedOnDevice(Action action) {
  const auto describeContext = [&] {
    std::vector<std::string> labels;
    for (const GraphModule& module : graph_.modules()) {
      if (module.onDevice) labels.push_back(module.label);
    }
    return describeWork(fmt::to_string(fmt::join(labels, "' or '")), batch_->firstInputIndex, batch_->getEventCount());
  };
  runGuarded([&] { runWithErrorContext(describeContext, action); });
}

/// The steps of an abandoned batch are still visited, so that it ends in the usual way.
template <class Action>
void Stream::runUnlessAbandoned(Action action) {
  if (!isAbandoned()) runGuarded(action);
}

int Stream::runStep(int step) {
  const Step& planned = plan_.steps[step];
  StepState& state = steps_[step];
  if (planned.kind == Step::Kind::finish) return finishBatch();
  if (planned.kind == Step::Kind::start) beginAttempt();

  if (planned.getMemorySpace() == kDevice && !isAbandoned()) {
    runGuardedOnDevice([&] {
      for (const int earlier : planned.waitsFor) state.queue->waitFor(*steps_[earlier].event);
      if (planned.kind == Step::Kind::upload) upload(planned.subject, *state.queue);
    });
  }
  if (state.call) runUnlessAbandoned([&] { state.call->start(*batch_); });
  return continueStep(step);
}

void Stream::beginAttempt() {
  hasOverflowed_ = isOutOfMemory_ = false;
  for (std::size_t s = 0; s < steps_.size(); ++s) steps_[s].pendingPrerequisiteCount = plan_.steps[s].prerequisiteCount;
  for (std::size_t p = 0; p < batch_->products.size(); ++p) {
    for (const MemorySpace space : {kHost, kDevice})
      batch_->products[p].referenceCounts[space] = plan_.referenceCounts[p][space];
  }
  counters_[kHost]->clear(steps_[0].hostQueue, batch_->getEventCount());
  if (counters_[kDevice]) runGuardedOnDevice([&] { counters_[kDevice]->clear(*queues_[0], batch_->getEventCount()); });
  if (batch_->reservation.statuses.empty()) return;
  batch_->sourceMask[kHost] = batch_->reservation.statuses.data();
  if (counters_[kDevice]) runGuardedOnDevice([&] { uploadStatuses(); });
}

void Stream::dropProducts() {
  for (BatchData::Slot& product : batch_->products) product.table = {};
}

void Stream::uploadStatuses() {
  const std::size_t bytes = batch_->getEventCount() * sizeof(std::uint32_t);
  statusesOnDevice_ = context_.devices.getAllocator(kDevice, index_).allocate(bytes, index_);
  queues_[0]->copy(statusesOnDevice_.data(), batch_->sourceMask[kHost], bytes);
  batch_->sourceMask[kDevice] = reinterpret_cast<const std::uint32_t*>(statusesOnDevice_.data());
}

void Stream::upload(int product, Queue& queue) {
  auto& [onHost, onDevice] = batch_->products[product].table;
  const std::size_t bytes = TableStorage::computeBufferBytes(onHost.type(), onHost.events(), onHost.capacity());
  onDevice = TableStorage(onHost.type(), onHost.events(), onHost.capacity(),
                          context_.devices.getAllocator(kDevice, index_).allocate(bytes, index_, &queue));
  onHost.buffer().recordUse(queue);
  onDevice.buffer().recordUse(queue);
  onHost.copyTo(onDevice, onHost.offsets()[onHost.events()], queue);
  batch_->release(product, kHost);
}

int Stream::continueStep(int step) {
  const Step& planned = plan_.steps[step];
  StepState& state = steps_[step];
  if (state.call) {
    if (state.call->isSuspended() && !isAbandoned()) {
      awaitStep(step, [this, step] {
        runUnlessAbandoned([&] { steps_[step].call->resume(); });
        return continueStep(step);
      });
      return kNoStep;
    }
    runUnlessAbandoned([&] { state.call->publish(); });
    state.call->release(*batch_);
  }
  if (state.event && !isAbandoned()) runGuardedOnDevice([&] { state.queue->record(*state.event); });
  if (!planned.afterDone.empty())
    awaitStep(step, [this, step] { return releaseSuccessors(plan_.steps[step].afterDone); });
  return releaseSuccessors(planned.afterQueued);
}

template <class Next>
void Stream::awaitStep(int step, Next next) {
  Queue& queue = *steps_[step].queue;
  int* overflow = nullptr;
  if (plan_.steps[step].getMemorySpace() == kDevice) {
    overflow = reinterpret_cast<int*>(overflowFlags_.data()) + step;
    runGuardedOnDevice([&] { queue.copy(overflow, counters_[kDevice]->getOverflowFlag(), sizeof(int)); });
  }
  queue.callWhenDone([this, overflow, next](const std::exception_ptr& error) {
    recordDeviceError(error);
    if (overflow != nullptr && !exchange_->hasFailed() && *overflow != 0) hasOverflowed_ = true;
    submit([this, next] { runSteps(next()); });
  });
}

int Stream::releaseSuccessors(const std::vector<int>& steps) {
  int nextStep = kNoStep;
  for (const int step : steps) {
    if (--steps_[step].pendingPrerequisiteCount > 0) continue;
    if (nextStep == kNoStep) {
      nextStep = step;
    } else {
      submit([this, step] { runSteps(step); });
    }
  }
  return nextStep;
}

int Stream::finishBatch() {
  if (queues_.empty()) return finalizeBatch();
  runGuardedOnDevice([&] {
    for (std::size_t q = 1; q < queues_.size(); ++q) {
      queues_[q]->record(*queueEndEvents_[q]);
      queues_[0]->waitFor(*queueEndEvents_[q]);
    }
    counters_[kDevice]->copyToHost(*queues_[0], batch_->getEventCount());
  });
  busyQueueCount_ = int(queues_.size());
  for (Queue* queue : queues_) {
    if (context_.options.streamCount == 1) queue->allowSpinWait();
    queue->callWhenDone([this](const std::exception_ptr& error) {
      recordDeviceError(error);
      if (--busyQueueCount_ == 0) submit([this] { runSteps(finalizeBatch()); });
    });
  }
  return kNoStep;
}

int Stream::finalizeBatch() {
  statusesOnDevice_ = {};
  if (recordOverflows()) {
    dropProducts();
    ++batch_->rerunCount;
    return 0;
  }
  runUnlessAbandoned([&] {
    for (const auto& counters : counters_) {
      if (counters) counters->addToBatch(*batch_);
    }
  });
  return takeNextBatch(std::move(batch_));
}

/// Returns whether the batch must be rerun with the increased capacities.
bool Stream::recordOverflows() {
  if (isOutOfMemory_ || exchange_->hasFailed()) return false;
  bool hasOverflow = false;
  runGuarded([&] {
    for (const auto& counters : counters_)
      hasOverflow = (counters && counters->recordOverflows(*batch_, context_.estimators)) || hasOverflow;
  });
  return hasOverflow && !isOutOfMemory_;
}

int Stream::takeNextBatch(std::unique_ptr<BatchData> finished) {
  // Once the stream is idle, another thread may start it, so no member may be accessed after a null result.
  std::unique_ptr<BatchData> next = exchange_->exchangeBatch(*this, std::move(finished));
  if (!next) return kNoStep;
  batch_ = std::move(next);
  return 0;
}

void Stream::recordDeviceError(const std::exception_ptr& error) {
  if (error) runGuardedOnDevice([&] { std::rethrow_exception(error); });
}

}  // namespace quadrille
