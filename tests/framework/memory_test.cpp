// Jobs that run out of memory.
#include <atomic>
#include <thread>

#include "quadrille/histogram.h"
#include "small_workflows.h"
#include "support/simulated_device.h"

namespace quadrille::testing {
namespace {

using Catch::Contains;

/// Adds a host producer that counts its events and calls `body` for each batch.
void addProducer(Workflow& workflow, const std::function<void(Batch&)>& body) {
  struct CallbackProducer : Producer {
    explicit CallbackProducer(std::function<void(Batch&)> function) : function(std::move(function)) {}
    Placement placement() const override { return Placement::host; }
    void produce(Batch& batch) const override {
      batch[events].add(batch.events());
      function(batch);
    }
    std::function<void(Batch&)> function;
    Count events{this, "events", "events processed"};
  };
  workflow.add("producer", [=] { return std::make_unique<CallbackProducer>(body); });
}

std::uint64_t computeDiamondDigest(std::int64_t eventCount, const std::vector<std::string>& settings = {}) {
  JobOptions options = makeOptions("cpu");
  options.digest = true;
  options.maxEvents = eventCount;
  return *runJob(parseWorkflow(kDiamond, settings), options).digest;
}

TEST_CASE("A job gives the same results within any memory that holds one event, and names the event otherwise") {
  const std::vector<std::string> settings{"source.max_rows=2000"};
  const bool onDevice = GENERATE(true, false), hasSink = GENERATE(false, true);
  int splitRunCount = 0, failedRunCount = 0;
  for (std::size_t availableBytes = 8 << 20; availableBytes >= 2048; availableBytes /= 2) {
    JobOptions options = makeOptions("simulated", unsigned(availableBytes));
    options.batch = 16;
    options.maxEvents = 50;
    options.digest = true;
    Workflow workflow = parseWorkflow(kDiamond, settings);
    if (hasSink) {
      addCallbackSink<Numbers>(workflow, [](const Event& event, const auto& numbers) {
        CHECK(copyValues(numbers, numbers->value) == generateValues(event.inputIndex(), 2000));
      });
      workflow.set("callback.inputs.numbers=source");
    }
    Job job(workflow, options);
    auto& device = dynamic_cast<SimulatedDevice&>(*options.device);
    CountingMemory& memory = onDevice ? device.getDeviceMemory() : device.getHostMemory();
    memory.limit = memory.allocatedBytes + availableBytes;
    INFO(availableBytes << " bytes, on the device: " << onDevice << ", with a sink: " << hasSink);
    try {
      const JobSummary summary = job.run();
      CHECK(summary.digest == computeDiamondDigest(50, settings));
      splitRunCount += int(summary.outOfMemoryCount > 0);
    } catch (const Error& error) {
      CHECK_THAT(error.what(), Contains("module '") && Contains(", event ") && Contains("out of simulated memory"));
      INFO(error.what());
      CHECK(availableBytes <= 65536);
      ++failedRunCount;
    }
  }
  CHECK(splitRunCount >= 3);
  CHECK(failedRunCount >= 1);
}

TEST_CASE("Finished batches release their memory for an earlier batch that has run out of memory") {
  std::atomic<bool> hasReachedLast = false, hasRunOutOfMemory = false, hasRerunMiddle = false;
  Workflow workflow = parseWorkflow(kDiamond);
  addProducer(workflow, [&](Batch& batch) {
    if (batch.firstInputIndex() == 2) hasReachedLast = true;
    if (batch.firstInputIndex() == 1 && hasRunOutOfMemory) hasRerunMiddle = true;
    if (batch.firstInputIndex() != 0 || hasRunOutOfMemory) return;
    // Once the other stream has reached event 2, it has finished event 1.
    while (!hasReachedLast) std::this_thread::yield();
    hasRunOutOfMemory = true;
    throw std::bad_alloc();
  });
  std::vector<std::int64_t> inputIndices;
  addCallbackSink<Numbers>(
      workflow, [&](const Event& event, const auto& /*numbers*/) { inputIndices.push_back(event.inputIndex()); });
  workflow.set("callback.inputs.numbers=source");
  JobOptions options = makeOptions("cpu");
  options.threadCount = options.streamCount = 2;
  options.batch = 1;
  options.maxEvents = 3;
  options.digest = true;
  int completedEventCount = 0;
  options.onBatch = [&](int eventCount, double /*latency*/) { completedEventCount += eventCount; };
  CHECK(runJob(workflow, options).digest == computeDiamondDigest(3));
  CHECK(completedEventCount == 3);
  CHECK(inputIndices == std::vector<std::int64_t>{0, 1, 2});
  CHECK(hasRerunMiddle);
}

TEST_CASE("A batch that is too large is split, and each of its events is committed once and in order") {
  const std::string failureKind = GENERATE("buffer", "list", "host code");
  Workflow workflow = parseWorkflow(kDiamond);
  addProducer(workflow, [&](Batch& batch) {
    if (batch.events() <= 3) return;
    if (failureKind == "host code") throw std::bad_alloc();
    if (failureKind == "buffer") throw OutOfMemory("allocation failed");
    const Counter list = batch.counter("list", 1);
    *list.count = 1ULL << 31U;
    __atomic_store_n(list.overflow, 1, __ATOMIC_RELAXED);
  });
  std::vector<std::int64_t> totals;
  collectTotals(workflow, totals);
  JobOptions options = makeOptions(GENERATE(from_range(getBackends())));
  options.batch = 23;
  options.streamCount = GENERATE(1, 3);
  options.digest = true;

  const JobSummary summary = runJob(workflow, options);
  CHECK(summary.outOfMemoryCount >= 3);
  CHECK(totals == computeDiamondTotals(0, 100));
  CHECK(summary.digest == computeDiamondDigest(100));
  CHECK(summary.totals.at(0).counts == std::vector<std::int64_t>{100});
}

TEST_CASE("Batches grow again after enough batches without an out-of-memory error") {
  Workflow workflow = parseWorkflow(kSourceOnly, {"source.events=2000"});
  std::vector<int> batchSizes;
  addProducer(workflow, [&](Batch& batch) {
    if (batch.firstInputIndex() == 0 && batch.events() > 1) throw OutOfMemory("allocation failed");
    batchSizes.push_back(batch.events());
  });
  JobOptions options = makeOptions("cpu");
  options.batch = 8;
  options.streamCount = 1;
  runJob(workflow, options);
  CHECK(batchSizes.front() == 1);
  CHECK(batchSizes.back() == 8);
}

TEST_CASE("A batch whose reserved data cannot be divided is never split") {
  struct IndivisibleSource : Source {
    std::optional<std::int64_t> size() const override { return 8; }
    Reservation reserve(std::int64_t /*inputIndex*/, int maxEventCount) override {
      return {maxEventCount, std::make_shared<int>()};
    }
    void produce(Batch& batch) const override {
      if (batch.events() > 1) throw OutOfMemory("allocation failed");
    }
  };
  Workflow workflow = parseWorkflow("");
  workflow.add("source", [] { return std::make_unique<IndivisibleSource>(); });
  JobOptions options = makeOptions("cpu");
  options.batch = 8;
  CHECK_THROWS_WITH(runJob(workflow, options), "module 'source', events 0 to 7: allocation failed");
}

}  // namespace
}  // namespace quadrille::testing
