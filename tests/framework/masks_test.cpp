#include <algorithm>

#include "small_workflows.h"

namespace quadrille::testing {
namespace {

const std::string kFilters = R"(
[even]
type = "testing/Multiples"
[thirds]
type = "testing/HostMultiples"
)";

std::int64_t getCount(const JobSummary::Counts& counts, const std::string& name) {
  return std::ranges::find_if(counts, [&](const auto& count) { return count.first == name; })->second;
}

TEST_CASE("A filter hides events from the modules that name it, and from all downstream modules") {
  JobOptions options = makeOptions(GENERATE(from_range(getBackends())));
  options.batch = GENERATE(1, 16);
  Workflow workflow = parseWorkflow(kDiamond + kFilters, {"shift.when=even", "left.when=thirds"});
  std::vector<std::int64_t> inputIndices, totals, expectedInputIndices, expectedTotals, unfiltered;
  addCallbackSink<Totals>(workflow, [&](const Event& event, const auto& rows) {
    inputIndices.push_back(event.inputIndex());
    totals.push_back(*rows->total);
  });
  addCallbackSink<Numbers>(
      workflow, [&](const Event&, const auto& rows) { unfiltered.push_back(*rows->inputIndex); }, "all");
  workflow.set("all.inputs.numbers=source");
  const JobSummary summary = runJob(workflow, options);

  std::int64_t evenRowCount = 0;
  for (int inputIndex = 0; inputIndex < 100; inputIndex += 2) evenRowCount += std::ssize(generateValues(inputIndex));
  for (int inputIndex = 0; inputIndex < 100; inputIndex += 6) {
    expectedInputIndices.push_back(inputIndex);
    expectedTotals.push_back(computeDiamondTotal(inputIndex));
  }
  CHECK(inputIndices == expectedInputIndices);
  CHECK(totals == expectedTotals);
  CHECK(unfiltered.size() == 100);
  CHECK(getCount(summary.passed, "even") == 50);
  CHECK(getCount(summary.passed, "thirds") == 34);
  CHECK(getCount(summary.rows, "right.numbers") == evenRowCount);
}

TEST_CASE("Filters can be chained") {
  const JobSummary summary = runJob(parseWorkflow(kSourceOnly + kFilters, {"even.when=thirds"}),
                                    makeOptions(GENERATE(from_range(getBackends()))));
  CHECK(getCount(summary.passed, "even") == 17);
}

TEST_CASE("A failed event keeps its position, has its status and no rows, and does not affect other events") {
  JobOptions options = makeOptions(GENERATE(from_range(getBackends())));
  options.batch = GENERATE(1, 13);
  Workflow workflow = parseWorkflow(kSourceOnly, {"limit.type=testing/Limit", "limit.inputs.numbers=source",
                                                  "reverse.type=testing/Reverse", "reverse.inputs.numbers=limit"});
  std::int64_t nextInputIndex = 0, failedCount = 0;
  addCallbackSink<Numbers>(workflow, [&](const Event& event, const auto& rows) {
    std::vector<int> expected = generateValues(nextInputIndex);
    const bool isTooLong = expected.size() > 15;
    CHECK(event.inputIndex() == nextInputIndex++);
    CHECK(event.status() == (isTooLong ? expected.size() : 0));
    std::erase_if(expected, [&](int value) { return isTooLong || value % 2 != 0; });
    CHECK(copyValues(rows, rows->value) == std::vector(expected.rbegin(), expected.rend()));
    failedCount += int(isTooLong);
  });
  workflow.set("callback.inputs.numbers=reverse");

  const JobSummary summary = runJob(workflow, options);
  CHECK(nextInputIndex == 100);
  REQUIRE(failedCount > 5);
  CHECK(summary.failedEventCount == failedCount);
  CHECK(summary.firstFailures.at(0).module == "limit");
  CHECK(summary.firstFailures.at(0).status == generateValues(summary.firstFailures.at(0).inputIndex).size());
}

}  // namespace
}  // namespace quadrille::testing
