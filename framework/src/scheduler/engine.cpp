#include "engine.h"

#include <sys/utsname.h>

#include <algorithm>

#include "range_supplier.h"
#include "warmup_consumer.h"

namespace quadrille {

Engine::Engine(const Workflow& workflow, JobOptions options)
    : setup_(workflow, std::move(options)), estimators_(setup_.getGraph().modules().size()) {
  const NumaDomains& domains = setup_.getDevices().getNumaDomains();
  const std::vector<int> threadCounts = domains.distributeThreads(*getOptions().threadCount);
  for (std::size_t domain = 0; domain < threadCounts.size(); ++domain) {
    workerPools_.emplace_back(threadCounts[domain], domains[domain].cpus);
  }
  if (threadCounts.empty()) workerPools_.emplace_back(*getOptions().threadCount);

  const StreamContext context{.options = getOptions(),
                              .workflow = setup_.getWorkflow(),
                              .conditions = setup_.getConditions(),
                              .devices = setup_.getDevices(),
                              .estimators = estimators_,
                              .onLog = getOptions().onLog};
  for (int index = 0; index < *getOptions().streamCount; ++index) {
    const int domain = domains.getDomainIndex(index);
    const ScopedBinding binding(domains[domain].cpus);  // the completion threads of the queues inherit it
    streams_.emplace_back(context, workerPools_[threadCounts.empty() ? 0 : domain], index);
  }
}

JobSummary::Rank Engine::describeRank() const {
  utsname system{};
  uname(&system);
  const DevicePool& devices = setup_.getDevices();
  return {.machine = system.nodename,
          .backend = devices.hasDevice() ? devices.getPrimaryDevice()->getBackend() : "cpu",
          .device = devices.describeDevices(),
          .threadCount = *getOptions().threadCount,
          .streamCount = *getOptions().streamCount,
          .batchSize = *getOptions().batch};
}

void Engine::runWithSourceContext(const std::function<void()>& action) const {
  runWithModuleContext(setup_.getWorkflow().getSourceModule().label, action);
}

StreamedSource::Use Engine::getSourceUse() const {
  const InputRange& range = getOptions();
  return {range.skipEvents, range.maxEvents,
          range.mayRepeat && !setup_.getGraph().forbidsRepeats() && (range.maxEvents || range.maxSeconds)};
}

EventRange Engine::prepareRange() const {
  const InputRange& requested = getOptions();
  EventRange range{requested.skipEvents, requested.maxEvents, requested.maxSeconds};
  const StreamedSource::Use use = getSourceUse();
  if (auto* streamed = getSourceAs<StreamedSource>()) {
    const ScopedBinding binding(setup_.getDevices().getNumaDomains().front().cpus);  // the reader threads inherit it
    runWithSourceContext([&] { streamed->prepare(use); });
  }
  const auto size = getSourceAs<Source>()->size();
  if (!size || use.repeats) return range;
  if (*size > 0 && range.firstInputIndex >= *size) throw makeSkippedAllError(range.firstInputIndex, *size);
  range.eventCount =
      std::min(range.eventCount.value_or(*size), std::max<std::int64_t>(*size - range.firstInputIndex, 0));
  return range;
}

void Engine::warmUp(const std::function<void(EventLoop&)>& runWarmupLoop) {
  const JobOptions& options = getOptions();
  const std::int64_t eventCount = std::max(
      options.warmupEventCount, std::int64_t(options.warmupBatchesPerStream) * *options.streamCount * *options.batch);
  if (eventCount > 0) {
    // An error in the input only ends the warm-up. The timed run reports it, after the events before it.
    RangeSupplier supplier(setup_.getWorkflow(), {.firstInputIndex = options.skipEvents, .eventCount = eventCount},
                           *options.batch, options, RangeSupplier::StopPolicy::anyTime);
    const bool queuesPinnedMemory = setup_.getGraph().hasSinks() && setup_.getDevices().hasDevice();
    WarmupConsumer consumer(queuesPinnedMemory ? EventLoop::kMaxInFlightPerStream * *options.streamCount - 1 : 0,
                            backoff_);
    EventLoop loop = makeLoop(supplier, consumer);
    runWarmupLoop(loop);
  }
  if (auto* streamed = getSourceAs<StreamedSource>()) streamed->endWarmup();
}

BatchCommitter Engine::makeCommitter() {
  return {setup_.getGraph(), setup_.getConditions(), setup_.getRunState(), getOptions().onLog, getOptions().digest};
}

EventLoop Engine::makeLoop(BatchSupplier& supplier, BatchConsumer& consumer) {
  return {streams_, supplier, consumer, OutOfMemoryRecovery(backoff_, estimators_, setup_.getDevices()),
          getOptions().onBatch};
}

void Engine::runLoop(EventLoop& loop, ProgressReporter progress) {
  const std::exception_ptr error = loop.run(std::move(progress));
  for (const WorkerPool& pool : workerPools_) pool.waitUntilIdle();
  if (error) std::rethrow_exception(error);
}

}  // namespace quadrille
