// Jobs of several ranks, without MPI.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <random>

#include "framework/small_workflows.h"
#include "local_ranks.h"
#include "quadrille/pixel/products.h"
#include "support/files.h"

namespace quadrille::testing {
namespace {

using Catch::Contains;

/// Returns one to four ranks with random backends, stream counts and batch sizes.
std::vector<RankSetup> makeRandomRanks(std::mt19937& random, const Workflow& workflow, const JobOptions& common) {
  std::vector<RankSetup> ranks;
  for (int count = 1 + int(random() % 4); count > 0; --count) {
    const JobOptions backendOptions = makeOptions(getBackends()[random() % getBackends().size()], random());
    JobOptions& options = ranks.emplace_back(RankSetup{workflow, common}).options;
    options.backend = backendOptions.backend;
    options.device = backendOptions.device;
    options.threadCount = 2;
    options.streamCount = 1 + random() % 3;
    options.batch = 1 + random() % 5;
    options.warmupEventCount = std::int64_t(random() % 2) * 7;
  }
  return ranks;
}

JobOptions makeTimedOptions(double seconds) {
  JobOptions options = makeOptions("cpu");
  options.maxSeconds = seconds;
  options.threadCount = 1;
  options.streamCount = 1;
  return options;
}

auto formatSummary(const JobSummary& summary) {
  std::string text = fmt::format("{} {} {} {} {}", summary.eventCount, summary.digest.value_or(0), summary.rows,
                                 summary.passed, summary.failedEventCount);
  for (const auto& failed : summary.firstFailures) text += fmt::format(" {}:{}", failed.inputIndex, failed.status);
  for (const Total& total : summary.totals) text += fmt::format("\n{} {}", total.getFullName(), total.counts);
  return text + summary.report;
}

TEST_CASE("Ranks give the summary of one process, and its sinks receive the same events") {
  std::mt19937 random(GENERATE(range(0U, 30U)));
  Workflow workflow = parseWorkflow(kDiamond + R"(
[limit]
type = "testing/Limit"
inputs.numbers = "reverse"
[thirds]
type = "testing/HostMultiples"
[draw]
type = "authoring/Draw"
inputs.numbers = "source"
)");
  std::vector<std::string> records;
  if (random() % 2 == 0) {
    addCallbackSink<Numbers, Totals>(workflow, [&](const Event& event, const auto& rows, const auto& totals) {
      records.push_back(fmt::format("{} {} {} {}", event.inputIndex(), event.status(), copyValues(rows, rows->value),
                                    event.status() == 0 ? *totals->total : 0));
    });
    workflow.set("callback.inputs.numbers=limit");
    if (random() % 2 == 0) workflow.set("callback.when=thirds");
  }
  JobOptions options = makeOptions("cpu");
  options.digest = true;
  options.skipEvents = std::int64_t(random() % 50);
  if (random() % 2 == 0) options.maxEvents = random() % 200;

  const JobSummary reference = runJob(workflow, options);
  const std::vector<std::string> referenceRecords = std::exchange(records, {});
  const JobSummary distributed = runRanks(makeRandomRanks(random, workflow, options));
  CHECK(formatSummary(distributed) == formatSummary(reference));
  CHECK(records == referenceRecords);
  std::int64_t eventCount = 0;
  for (const auto& rank : distributed.ranks) eventCount += rank.eventCount;
  CHECK(eventCount == reference.eventCount);
}

/// Files of events that have one fragment. Large events make the index contain several entries per file.
struct RawInput {
  explicit RawInput(unsigned seed) : random(seed) {
    const int maxBytes = drawBelow(2) == 0 ? 100 : 700'000;
    for (int file = 0, files = 1 + drawBelow(5); file < files; ++file) {
      eventCounts.push_back(drawBelow(8) + (file == 0 ? 1 : 0));
      std::string& content = contents.emplace_back();
      for (int event = 0; event < eventCounts.back(); ++event, ++size) {
        const std::array<int, 3> header{1, 1200, 8 + drawBelow(maxBytes) / 8 * 8};
        content.append(reinterpret_cast<const char*>(header.data()), sizeof header).append(header[2], char(size + 1));
      }
      options.inputs.push_back(directory.write(std::to_string(file), content));
    }
    workflow.set(fmt::format("source.block_bytes={}", 1 + maxBytes / (1 + drawBelow(5)) * (1 + drawBelow(5))));
    workflow.set(drawBelow(5) == 0 ? "source.hold_mib=100" : "source.hold_mib=0");
    if (drawBelow(3) == 0) workflow.set(fmt::format("source.max_event_bytes={}", maxBytes * 3 / 4));
    addCallbackSink<pixel::RawBytes>(workflow, [&](const Event& event, const auto& raw) {
      records.push_back({event.inputIndex(), raw.size(), raw.size() > 0 ? raw->bytes[raw.size() - 1] : -1});
    });
  }

  int drawBelow(int end) { return int(random() % end); }

  std::mt19937 random;
  TemporaryDirectory directory;
  std::vector<int> eventCounts;
  std::vector<std::string> contents;
  int size = 0;
  Workflow workflow = parseWorkflow("source.type = 'source/RawFiles'");
  JobOptions options = makeOptions("cpu");
  std::vector<std::array<std::int64_t, 3>> records;
};

TEST_CASE("Ranks read the same events as one process, for any files, skip and repeats") {
  RawInput input(GENERATE(range(0U, 60U)));
  if (input.drawBelow(2) == 0) input.workflow.set(fmt::format("source.file_events={}", input.eventCounts));
  input.options.skipEvents = input.drawBelow(input.size);
  if (input.drawBelow(3) > 0)
    input.options.maxEvents = 1 + input.drawBelow(input.size * (input.drawBelow(2) == 0 ? 1 : 3));
  runJob(input.workflow, input.options);
  const auto reference = std::exchange(input.records, {});
  runRanks(makeRandomRanks(input.random, input.workflow, input.options));
  CHECK(!reference.empty());
  CHECK(input.records == reference);
}

TEST_CASE("A truncated file fails ranks and one process with the same error, after the same events") {
  RawInput input(GENERATE(range(0U, 30U)));
  int file = input.drawBelow(int(input.eventCounts.size()));
  while (input.eventCounts[file] == 0) --file;
  const std::string& content = input.contents[file];
  input.directory.write(std::to_string(file), content.substr(0, 1 + input.drawBelow(int(content.size()) / 4) * 4));
  input.workflow.set("source.hold_mib=0");
  input.options.skipEvents = input.drawBelow(3);
  if (input.drawBelow(2) == 0) input.options.maxEvents = 3 * input.size;
  std::string cause = "no error";
  try {
    runJob(input.workflow, input.options);
  } catch (const Error& error) {
    cause = error.what();
  }
  const auto reference = std::exchange(input.records, {});
  CHECK_THROWS_WITH(runRanks(makeRandomRanks(input.random, input.workflow, input.options)), Contains(cause));
  CHECK(input.records == reference);
}

TEST_CASE("Ranks do not read the files that the job does not need") {
  RawInput input(1);
  input.workflow.set("source.hold_mib=0");
  input.options.inputs = {input.directory.write("junk", "not raw data"), input.directory / "0",
                          input.directory / "junk"};
  input.workflow.set(fmt::format("source.file_events=[5, {}, 5]", input.eventCounts[0]));
  input.options.skipEvents = 5;
  input.options.maxEvents = input.eventCounts[0];
  CHECK(runRanks({2, {input.workflow, input.options}}).eventCount == input.eventCounts[0]);
}

TEST_CASE("An error on any rank, at any stage, ends the job with its cause") {
  const int failingRank = GENERATE(0, 2);
  const bool hasSink = GENERATE(false, true);
  Workflow workflow = parseWorkflow(kDiamond);
  std::vector<std::int64_t> totals;
  if (hasSink) collectTotals(workflow, totals);
  std::vector<RankSetup> ranks(3, {workflow, makeTimedOptions(600)});

  SECTION("in its workflow") {
    ranks[failingRank].workflow.set("left.time=1");
    CHECK_THROWS_AS(runRanks(ranks), ConfigurationError);
    CHECK_THROWS_WITH(runRanks(ranks), Contains("did you mean 'times'"));
  }
  SECTION("in a module") {
    struct ThrowingAnalyser : Analyser {
      explicit ThrowingAnalyser(bool shouldThrow) : shouldThrow(shouldThrow) {}
      void analyse(const Event& event) const override {
        if (shouldThrow && event.inputIndex() > 20) throw Error("injected error");
      }
      bool shouldThrow;
    };
    for (int rank = 0; rank < 3; ++rank) {
      ranks[rank].workflow.add("throwing", [=] { return std::make_unique<ThrowingAnalyser>(rank == failingRank); });
    }
    ranks[failingRank].options.warmupEventCount = GENERATE(0, 30);
    CHECK_THROWS_WITH(runRanks(ranks), Contains(fmt::format("rank {} on ", failingRank)) && Contains("injected error"));
  }
  SECTION("by a stop request") {
    std::stop_source stopSource;
    stopSource.request_stop();
    ranks[failingRank].options.stopToken = stopSource.get_token();
    CHECK_THROWS_WITH(runRanks(ranks), Contains("stopped"));
  }
  SECTION("in the progress callback") {
    ranks[failingRank].options.onProgress = [](const Progress&) { throw Error("stopped"); };
    CHECK_THROWS_WITH(runRanks(ranks), Contains("stopped"));
  }
  CHECK(totals == computeDiamondTotals(0, std::ssize(totals)));
}

TEST_CASE("Ranks with different workflows, options or conditions are rejected") {
  std::vector<RankSetup> ranks(2, {parseWorkflow(kDiamond), makeOptions("cpu")});
  SECTION("another setting") {
    ranks[1].workflow.set("left.times=3");
    CHECK_THROWS_WITH(runRanks(ranks), "ranks 0 and 1 differ in their configuration: 'times = 1' and 'times = 3'");
  }
  SECTION("another range") {
    ranks[1].options.maxEvents = 5;
    CHECK_THROWS_WITH(runRanks(ranks), Contains("differ in their JobOptions::maxEvents"));
  }
  SECTION("other conditions") {
    struct OffsetSource : ConditionsSource {
      explicit OffsetSource(int by) : by(by) {}
      void load(const JobContext& /*job*/, Event& conditions) const override { *conditions.make(offset, 0)->by = by; }
      Output<Offset> offset{this};
      int by;
    };
    for (const int rank : {0, 1}) {
      ranks[rank].workflow = parseWorkflow(kSourceOnly);
      ranks[rank].workflow.add("offset", [=] { return std::make_unique<OffsetSource>(rank); });
    }
    CHECK_THROWS_WITH(runRanks(ranks), Contains("differ in their tables or conditions"));
  }
  SECTION("a pipe") {
    ranks[0].options.inputs = {"/dev/null"};
    ranks[0].workflow = parseWorkflow("source.type = 'source/RawFiles'");
    CHECK_THROWS_WITH(runRanks({2, ranks[0]}), Contains("it needs files, unlike /dev/null"));
  }
}

TEST_CASE("Ranks stop at the time limit") {
  const double maxSeconds = GENERATE(0.0, 0.2);
  const JobSummary summary = runRanks({2, {parseWorkflow(kSourceOnly), makeTimedOptions(maxSeconds)}});
  CHECK(summary.hasReachedTimeLimit);
  CHECK(summary.seconds >= maxSeconds);
}

}  // namespace
}  // namespace quadrille::testing
