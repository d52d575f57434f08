// Several jobs in one process: each has its own threads, stop token and log callback.
#include <future>
#include <latch>
#include <set>

#include "small_workflows.h"

namespace quadrille::testing {
namespace {

/// Logs `text` from `beginJob` and from each batch.
class LoggingProducer : public Producer {
 public:
  explicit LoggingProducer(std::string text) : text_(std::move(text)) {}
  Placement placement() const override { return Placement::host; }
  void beginJob(const JobContext& job) override { job.log(text_); }
  void produce(Batch& batch) const override { batch.log(text_); }

 private:
  std::string text_;
};

class CallbackAnalyser : public Analyser {
 public:
  explicit CallbackAnalyser(std::function<void(const Event&)> callback) : callback_(std::move(callback)) {}
  void analyse(const Event& event) const override { callback_(event); }

 private:
  std::function<void(const Event&)> callback_;
};

void addAnalyser(Workflow& workflow, const std::function<void(const Event&)>& callback) {
  workflow.add("analyser", [=] { return std::make_unique<CallbackAnalyser>(callback); });
}

JobOptions makeSerialOptions() {
  JobOptions options = makeOptions("cpu");
  options.threadCount = options.streamCount = options.batch = 1;
  options.initialCapacity = 1000;  // no batch is rerun
  return options;
}

TEST_CASE("Stopping one of two concurrent jobs does not affect the other") {
  constexpr int kRendezvousEvent = 10;
  std::stop_source stopSource;
  // Both workers must arrive, so each job must have a thread of its own.
  std::latch bothRunning(2), firstJobEnded(1);
  std::vector<std::int64_t> stoppedTotals, completeTotals;

  Workflow stoppedWorkflow = parseWorkflow(kDiamond), completeWorkflow = parseWorkflow(kDiamond);
  collectTotals(stoppedWorkflow, stoppedTotals);
  collectTotals(completeWorkflow, completeTotals);
  addAnalyser(stoppedWorkflow, [&](const Event& event) {
    if (event.inputIndex() != kRendezvousEvent) return;
    bothRunning.arrive_and_wait();
    stopSource.request_stop();
  });
  addAnalyser(completeWorkflow, [&](const Event& event) {
    if (event.inputIndex() != kRendezvousEvent) return;
    bothRunning.arrive_and_wait();
    firstJobEnded.wait();
  });
  JobOptions stoppedOptions = makeSerialOptions();
  stoppedOptions.stopToken = stopSource.get_token();
  Job stoppedJob(stoppedWorkflow, stoppedOptions), completeJob(completeWorkflow, makeSerialOptions());

  std::future<JobSummary> completeRun = std::async(std::launch::async, [&] { return completeJob.run(); });
  CHECK_THROWS_WITH(stoppedJob.run(), Catch::Contains("stopped") && Catch::Contains("after 11 events"));
  firstJobEnded.count_down();
  CHECK(completeRun.get().eventCount == 100);
  CHECK(stoppedTotals == computeDiamondTotals(0, kRendezvousEvent + 1));
  CHECK(completeTotals == computeDiamondTotals(0, 100));
}

TEST_CASE("The thread count of one job does not limit another job") {
  constexpr int kThreadCount = 4;
  const Job serialJob(parseWorkflow(kSourceOnly), makeSerialOptions());
  JobOptions options = makeSerialOptions();
  options.maxEvents = options.threadCount = options.streamCount = kThreadCount;
  std::latch allRunning(kThreadCount);
  Workflow workflow = parseWorkflow(kSourceOnly);
  addAnalyser(workflow, [&](const Event& /*event*/) { allRunning.arrive_and_wait(); });
  CHECK(runJob(workflow, options).eventCount == kThreadCount);
}

TEST_CASE("A module gets the job's stop token through JobContext") {
  struct TokenProbe : Analyser {
    explicit TokenProbe(std::stop_token& token) : token(token) {}
    void beginJob(const JobContext& job) override { token = job.stopToken; }
    void analyse(const Event& /*event*/) const override {}
    std::stop_token& token;
  };
  const std::stop_source stopSource;
  JobOptions options = makeSerialOptions();
  options.stopToken = stopSource.get_token();
  std::stop_token token;
  Workflow workflow = parseWorkflow(kSourceOnly);
  workflow.add("probe", [&] { return std::make_unique<TokenProbe>(token); });
  const Job job(workflow, options);
  CHECK((token == stopSource.get_token()));
}

TEST_CASE("Each job sends the log lines of its modules to its own callback") {
  using Lines = std::multiset<std::string>;
  const auto makeJob = [](const std::string& text, Lines& lines) {
    Workflow workflow = parseWorkflow(kSourceOnly);
    workflow.add("producer", [=] { return std::make_unique<LoggingProducer>(text); });
    addAnalyser(workflow, [=](const Event& event) { event.log(text); });
    addCallbackSink<Numbers>(workflow, [=](const Event& event, const auto& /*numbers*/) { event.log(text); });
    JobOptions options = makeSerialOptions();
    options.maxEvents = 1;
    options.onLog = [&lines](const std::string& origin, const std::string& message) {
      lines.insert(origin + ": " + message);
    };
    return Job(workflow, options);
  };
  const auto getExpectedLines = [](const std::string& text) {
    return Lines{"module 'producer': " + text, "module 'producer', event 0: " + text,
                 "module 'analyser', event 0: " + text, "module 'callback', event 0: " + text};
  };
  Lines firstLines, secondLines;
  Job firstJob = makeJob("first", firstLines), secondJob = makeJob("second", secondLines);
  firstJob.run();
  secondJob.run();
  CHECK(firstLines == getExpectedLines("first"));
  CHECK(secondLines == getExpectedLines("second"));
}

}  // namespace

}  // namespace quadrille::testing
