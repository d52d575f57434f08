#include "small_workflows.h"

namespace quadrille::testing {
namespace {

using Catch::Contains;

/// Called with the name of each stage that a module reaches.
using Hook = std::function<void(const std::string&)>;

template <class Base>
struct Hooked : Base {
  void beginJob(const JobContext& /*job*/) override { onStage("begin"); }
  std::string endJob() override {
    onStage("end");
    return {};
  }
  Hook onStage;
};

struct HookedSource : Hooked<Source> {
  std::optional<std::int64_t> size() const override { return 20; }
  Reservation reserve(std::int64_t /*inputIndex*/, int maxEventCount) override {
    onStage("reserve");
    return {maxEventCount};
  }
  void produce(Batch& /*batch*/) const override { onStage("read"); }
};

struct HookedConditions : Hooked<ConditionsSource> {
  void load(const JobContext& /*job*/, Event& /*conditions*/) const override { onStage("load"); }
};

struct HookedProducer : Hooked<Producer> {
  void produce(Batch& batch) const override {
    onStage("produce");
    batch.then([this](Batch&) { onStage("resume"); });
  }
};

struct HookedFilter : Hooked<HostFilter> {
  bool passes(const Event& /*event*/) const override {
    onStage("filter");
    return true;
  }
};

struct HookedSink : Hooked<Sink> {
  void consume(const Event& /*event*/) override { onStage("consume"); }
  std::string endEarly(const std::string& /*cause*/) override { throw Error("a later cause"); }
};

template <class Kind>
void addHooked(Workflow& workflow, const std::string& label, const Hook& onStage) {
  workflow.add(label, [=] {
    onStage("construct");
    auto module = std::make_unique<Kind>();
    module->onStage = onStage;
    return module;
  });
}

TEST_CASE("An exception names its module and event, and the job drains") {
  JobOptions options = makeOptions(GENERATE(from_range(getBackends())));
  options.batch = 8;
  options.streamCount = 5;
  CHECK_THROWS_WITH(runJob(parseWorkflow(kDiamond, {"reverse.throws_at=43"}), options),
                    "module 'reverse', event 43: injected module failure");
}

TEST_CASE("An exception in a sink names the sink, and no later event reaches the sink") {
  Workflow workflow = parseWorkflow(kDiamond);
  std::int64_t lastInputIndex = -1;
  addCallbackSink<Totals>(workflow, [&](const Event& event, const auto&) {
    lastInputIndex = event.inputIndex();
    if (lastInputIndex == 17) throw std::logic_error("full");
  });
  CHECK_THROWS_WITH(runJob(workflow, makeOptions(GENERATE(from_range(getBackends())))),
                    "module 'callback', event 17: full");
  CHECK(lastInputIndex == 17);
}

TEST_CASE("The events before a corrupt one are all committed") {
  JobOptions options = makeOptions(GENERATE(from_range(getBackends())));
  options.batch = 8;
  options.warmupEventCount = GENERATE(0, 200);
  Workflow workflow = parseWorkflow(kDiamond, {"source.fails_at=53"});
  std::vector<std::int64_t> totals;
  collectTotals(workflow, totals);
  CHECK_THROWS_WITH(runJob(workflow, options), "module 'source': the input is corrupt");
  CHECK(totals == computeDiamondTotals(0, 53));
}

TEST_CASE("The description of a failed event names its module, limit and status") {
  const JobSummary summary{
      .eventCount = 9,
      .failedEventCount = 2,
      .firstFailures = {{.inputIndex = 4, .status = 3, .module = "candidates", .limit = "candidates.max_triplets = 10"},
                        {.inputIndex = 7, .status = 5, .module = "hits"}}};
  CHECK(describeFailedEvents(summary) ==
        "2 of 9 events failed\n"
        "  event 4: module 'candidates' exceeded max_triplets = 10 (status 3)\n"
        "  event 7: module 'hits' reported a failure (status 5)");
}

TEST_CASE("An input with no events is a failure") {
  CHECK_THROWS_WITH(runJob(parseWorkflow(kSourceOnly, {"source.events=0"}), makeOptions("cpu")),
                    "the input has no events");
}

TEST_CASE("The error for a missing output names the producer") {
  struct NoOutputProducer : Producer {
    void produce(Batch& /*batch*/) const override {}
    Output<Totals> totals{this};
  };
  Workflow workflow = parseWorkflow(kSourceOnly);
  workflow.add("no_output", [] { return std::make_unique<NoOutputProducer>(); });
  CHECK_THROWS_WITH(runJob(workflow, makeOptions("cpu")),
                    Contains("module 'no_output'") && Contains("did not make 'totals'"));
}

TEST_CASE("An exception at any stage of any kind of module ends the job with that cause") {
  const std::string stage =
      GENERATE("construct", "begin", "load", "reserve", "read", "produce", "resume", "filter", "consume", "end");
  const bool isStandard = GENERATE(true, false);
  const Hook onStage = [=](const std::string& currentStage) {
    if (currentStage == stage && isStandard) throw std::logic_error("the first cause");
    if (currentStage == stage) throw 42;  // NOLINT(hicpp-exception-baseclass)
  };
  Workflow workflow = parseWorkflow("");
  addHooked<HookedSource>(workflow, "source", onStage);
  addHooked<HookedConditions>(workflow, "conditions", onStage);
  addHooked<HookedProducer>(workflow, "producer", onStage);
  addHooked<HookedFilter>(workflow, "filter", onStage);
  addHooked<HookedSink>(workflow, "sink", onStage);
  JobOptions options = makeOptions(GENERATE(from_range(getBackends())));
  options.batch = 2;
  options.streamCount = 4;
  INFO(stage);
  CHECK_THROWS_WITH(runJob(workflow, options),
                    Contains("module '") && Contains(isStandard ? "the first cause" : "not a std::exception"));
}

}  // namespace
}  // namespace quadrille::testing
