#include <atomic>
#include <mutex>
#include <random>
#include <set>
#include <thread>

#include "small_workflows.h"
#include "support/simulated_device.h"

namespace quadrille::testing {
namespace {

using namespace std::chrono_literals;

/// Adds a host module that calls `callback` for each event.
void addCallback(Workflow& workflow, const std::string& label, const std::function<void(const Event&)>& callback) {
  struct CallbackProducer : HostProducer {
    explicit CallbackProducer(std::function<void(const Event&)> function) : function(std::move(function)) {}
    void produceEvent(Event& event) const override { function(event); }
    std::function<void(const Event&)> function;
  };
  workflow.add(label, [=] { return std::make_unique<CallbackProducer>(callback); });
}

/// For tests that count calls: with this initial capacity, no batch is rerun.
JobOptions makeOptionsWithoutReruns(const std::string& backend) {
  JobOptions options = makeOptions(backend);
  options.initialCapacity = 1000;
  return options;
}

/// Returns whether `condition` became true. The timeout of at least 20 s only prevents a failing test from hanging.
bool waitUntil(const std::function<bool()>& condition) {
  for (int attempt = 0; attempt < 20000 && !condition(); ++attempt) std::this_thread::sleep_for(1ms);
  return condition();
}

TEST_CASE("Results and their order do not depend on the execution options") {
  const std::string backend = GENERATE(from_range(getBackends()));
  std::set<std::uint64_t> digests;
  std::minstd_rand random(1);
  for (unsigned trial = 0; trial < 25; ++trial) {
    JobOptions options = makeOptions(backend, trial);
    options.threadCount = 1 + random() % 16;
    options.streamCount = 1 + random() % 16;
    options.batch = 1 + random() % 30;
    options.digest = true;
    if (random() % 2 == 0) options.initialCapacity = 1;
    if (random() % 4 == 0) options.allocator.cacheLimit = 0;
    Workflow workflow = parseWorkflow(kDiamond);
    for (const std::string label : {"source", "left", "shift", "right", "combine"}) {
      if (random() % 4 == 0) workflow.set(label + ".backend=cpu");
    }
    std::vector<std::int64_t> totals;
    collectTotals(workflow, totals);

    INFO(backend << ", trial " << trial);
    const JobSummary summary = runJob(workflow, options);
    REQUIRE(totals == computeDiamondTotals(0, 100));
    REQUIRE(summary.eventCount == 100);
    if (options.initialCapacity) REQUIRE(summary.rerunCount > 0);
    digests.insert(*summary.digest);
  }
  JobOptions referenceOptions = makeOptions("cpu");
  referenceOptions.digest = true;
  CHECK(digests == std::set{*runJob(parseWorkflow(kDiamond), referenceOptions).digest});
}

TEST_CASE("A source on the host gets small batches, so that all threads can run it") {
  const JobOptions options = makeOptions("simulated");
  CHECK(Job(parseWorkflow(kSourceOnly), options).getBatchSize() == 64);
  CHECK(Job(parseWorkflow(kSourceOnly, {"source.backend=cpu"}), options).getBatchSize() == 4);
}

TEST_CASE("defaultDeviceBatchSize applies with a device, and not on the CPU") {
  for (const auto& [backend, expected] : {std::pair{"simulated", 16}, {"cpu", 1}}) {
    JobOptions options = makeOptions(backend);
    options.defaultDeviceBatchSize = 16;
    CHECK(Job(parseWorkflow(kSourceOnly), options).getBatchSize() == expected);
  }
}

TEST_CASE("The simulated device completes work out of order") {
  JobOptions options = makeOptions("simulated");
  options.batch = 5;
  runJob(parseWorkflow(kDiamond), options);
  CHECK(dynamic_cast<SimulatedDevice&>(*options.device).getReorderingCount() > 100);
}

TEST_CASE("The digests of the parts of a run add up, and differ between different runs") {
  const auto computeDigest = [](std::int64_t skipCount, std::int64_t eventCount,
                                const std::vector<std::string>& settings = {}) {
    JobOptions options = makeOptions("cpu");
    options.digest = true;
    options.skipEvents = skipCount;
    options.maxEvents = eventCount;
    return *runJob(parseWorkflow(kDiamond, settings), options).digest;
  };
  CHECK(computeDigest(0, 30) + computeDigest(30, 70) == computeDigest(0, 100));
  CHECK(computeDigest(0, 99) != computeDigest(0, 100));
  CHECK(computeDigest(0, 100, {"left.times=2"}) != computeDigest(0, 100));
}

TEST_CASE("The warm-up consumes no input and reaches no sink") {
  JobOptions options = makeOptionsWithoutReruns("cpu");
  options.warmupEventCount = 250;
  options.skipEvents = 10;
  options.batch = 7;
  Workflow workflow = parseWorkflow(kDiamond);
  std::vector<std::int64_t> totals;
  collectTotals(workflow, totals);
  std::atomic<int> producedCount = 0;
  addCallback(workflow, "count", [&](const Event&) { ++producedCount; });

  CHECK(runJob(workflow, options).eventCount == 90);
  CHECK(totals == computeDiamondTotals(10, 90));
  CHECK(producedCount == 250 + 90);
}

TEST_CASE("With one thread, no two modules run concurrently for any number of streams") {
  JobOptions options = makeOptions(GENERATE(from_range(getBackends())));
  options.threadCount = 1;
  options.streamCount = 8;
  options.batch = 2;
  Workflow workflow = parseWorkflow(kDiamond);
  std::atomic<int> runningCount = 0, overlapCount = 0;
  for (const char* label : {"first", "second"}) {
    addCallback(workflow, label, [&](const Event&) {
      overlapCount += int(++runningCount > 1);
      std::this_thread::sleep_for(100us);
      --runningCount;
    });
  }
  runJob(workflow, options);
  CHECK(overlapCount == 0);
}

TEST_CASE("Streams, and independent modules of one batch, run concurrently") {
  const int streamCount = GENERATE(1, 2);
  JobOptions options = makeOptionsWithoutReruns("cpu");
  options.threadCount = 2 * streamCount;
  options.streamCount = streamCount;
  options.maxEvents = streamCount;
  Workflow workflow = parseWorkflow(kSourceOnly);
  std::atomic<int> arrivedCount = 0, concurrentCount = 0;
  for (const char* label : {"first", "second"}) {
    addCallback(workflow, label, [&](const Event&) {
      ++arrivedCount;
      concurrentCount += int(waitUntil([&] { return arrivedCount == 2 * streamCount; }));
    });
  }
  runJob(workflow, options);
  CHECK(concurrentCount == 2 * streamCount);
}

TEST_CASE("A graph with more branches than queues gives the same digest as on the host") {
  std::string text = kDiamond, digested = "workflow.digest=['totals'";
  for (int branch = 0; branch < 20; ++branch) {
    const std::string label = "branch" + std::to_string(branch);
    text += "[" + label + "]\ntype = 'testing/Shift'\ntimes = " + std::to_string(branch) + "\ninputs.numbers = '" +
            (branch % 3 == 0 ? "reverse" : "source") + "'\n";
    digested += ", '" + label + ".numbers'";
  }
  std::set<std::uint64_t> digests;
  for (const std::string& backend : getBackends()) {
    JobOptions options = makeOptionsWithoutReruns(backend);
    options.digest = true;
    digests.insert(*runJob(parseWorkflow(text, {digested + "]"}), options).digest);
  }
  CHECK(digests.size() == 1);
}

TEST_CASE("No worker waits for the device") {
  JobOptions options = makeOptionsWithoutReruns("simulated");
  options.threadCount = 1;
  options.streamCount = 6;
  options.batch = 1;
  Workflow workflow = parseWorkflow(kDiamond);
  auto& device = dynamic_cast<SimulatedDevice&>(*options.device);
  std::atomic<int> startedCount = 0;
  addCallback(workflow, "count", [&](const Event&) { ++startedCount; });

  Job job(workflow, options);
  device.setPaused(true);
  bool allStarted = false;
  const std::jthread watcher([&] {
    allStarted = waitUntil([&] { return startedCount == 6; });
    device.setPaused(false);
  });
  job.run();
  CHECK(allStarted);
}

TEST_CASE("A slow sink throttles the source") {
  JobOptions options = makeOptionsWithoutReruns("cpu");
  options.streamCount = 2;
  Workflow workflow = parseWorkflow(kSourceOnly);
  std::atomic<std::int64_t> producedCount = 0;
  std::int64_t maxLeadCount = 0;
  addCallback(workflow, "count", [&](const Event&) { ++producedCount; });
  addCallbackSink<Numbers>(workflow, [&](const Event& event, const auto&) {
    if (event.inputIndex() == 0) waitUntil([&] { return producedCount >= 6; });
    std::this_thread::sleep_for(200us);
    maxLeadCount = std::max(maxLeadCount, producedCount - event.inputIndex());
  });
  CHECK(runJob(workflow, options).eventCount == 100);
  CHECK(maxLeadCount == 6);
}

TEST_CASE("A module can keep state, fork queues and wait in a loop") {
  JobOptions options = makeOptions(GENERATE(from_range(getBackends())));
  options.threadCount = 1;
  options.streamCount = 3;
  options.batch = 8;
  options.maxEvents = 40;
  Workflow workflow = parseWorkflow(kSourceOnly, {"collatz.type=testing/Collatz"});
  std::vector<std::int64_t> steps, expected;
  collectTotals(workflow, steps);
  runJob(workflow, options);

  for (int start = 1; start <= 40; ++start) {
    expected.push_back(0);
    for (int n = start; n != 1; n = n % 2 == 0 ? n / 2 : 3 * n + 1) ++expected.back();
  }
  CHECK(steps == expected);
}

TEST_CASE("A batch can contain a million events") {
  JobOptions options = makeOptions(GENERATE(from_range(getBackends())));
  options.batch = 1000000;
  options.streamCount = 1;
  const JobSummary summary = runJob(
      parseWorkflow(kSourceOnly, {"source.events=1e6", "source.max_rows=1", "even.type=testing/Multiples"}), options);
  std::int64_t rowCount = 0;
  for (int inputIndex = 0; inputIndex < 1000000; ++inputIndex) rowCount += getGeneratedRowCount(inputIndex, 1);
  CHECK(summary.rows == JobSummary::Counts{{"numbers", rowCount}});
  CHECK(summary.passed == JobSummary::Counts{{"even", 500000}});
}

}  // namespace
}  // namespace quadrille::testing
