#include <algorithm>
#include <climits>
#include <cmath>
#include <map>
#include <numeric>
#include <set>

#include "small_workflows.h"
#include "support/modules/kernel_modules.h"

namespace quadrille::testing {
namespace {

/// Returns the smallest node of the set of each node, by relabelling until a fixed point.
std::vector<int> computeExpectedRoots(const std::vector<int>& values) {
  const int size = int(values.size());
  std::vector<int> roots(size);
  std::ranges::iota(roots, 0);
  for (std::vector<int> previous; previous != roots;) {
    previous = roots;
    for (int i = 0; i < size / 2; ++i) {
      int &a = roots[values[i] % size], &b = roots[values[size - 1 - i] % size];
      a = b = std::min(a, b);
    }
  }
  return roots;
}

/// Returns the rank of each value among the distinct values.
std::vector<int> computeRanks(std::vector<int> values) {
  const std::set set(values.begin(), values.end());
  const std::vector distinct(set.begin(), set.end());
  for (int& value : values) value = int(std::lower_bound(distinct.begin(), distinct.end(), value) - distinct.begin());
  return values;
}

/// Runs `workflow` on every backend and level with each of `batchSizes`, and returns the distinct digests.
std::set<std::uint64_t> collectDigests(const Workflow& workflow, const std::vector<int>& batchSizes = {1, 7}) {
  std::set<std::uint64_t> digests;
  for (const std::string& backend : getBackends()) {
    for (const std::string& level : getBuiltLevels()) {
      for (const int batchSize : batchSizes) {
        JobOptions options = makeOptions(backend);
        options.level = level;
        options.batch = batchSize;
        options.digest = true;
        digests.insert(*runJob(workflow, options).digest);
      }
    }
  }
  return digests;
}

/// Sums `terms` in the order that the manual specifies for `reduce`.
template <class T>
T sumInReduceOrder(std::vector<T> terms) {
  constexpr std::size_t kPartialCount = 256;
  for (std::size_t i = kPartialCount; i < terms.size(); ++i) terms[i % kPartialCount] += terms[i];
  for (std::size_t stride = kPartialCount / 2; stride > 0; stride /= 2) {
    for (std::size_t p = 0; p < stride && p + stride < terms.size(); ++p) terms[p] += terms[p + stride];
  }
  return terms.empty() ? T(0) : terms.front();
}

TEST_CASE("Block steps sort, rank and label correctly in shared and in spilled memory") {
  const JobOptions options = makeOptions(GENERATE(from_range(getBackends())));
  const auto [maxRowCount, range] =
      GENERATE(table<int, int>({{3, 5}, {200, 64}, {900, 1000000}, {2000, 2090000}, {3000, 1000000}}));
  const std::string rangeSetting = ".range=" + std::to_string(range);
  Workflow workflow =
      parseWorkflow(kSourceOnly, {"source.events=20", "source.max_rows=" + std::to_string(maxRowCount),
                                  "source" + rangeSetting, "steps.type=testing/BlockSteps", "steps" + rangeSetting});
  addCallbackSink<Numbers, BlockResults>(workflow, [](const Event&, const auto& numbers, const auto& results) {
    const std::vector<int> values = copyValues(numbers, numbers->value);
    std::vector<int> sorted = values;
    std::ranges::sort(sorted);
    CHECK(copyValues(results, results->sorted) == sorted);
    CHECK(copyValues(results, results->rank) == computeRanks(values));
    CHECK(copyValues(results, results->label) == computeRanks(computeExpectedRoots(values)));

    std::multimap<int, int> evens;
    for (int row = 0; row < std::ssize(values); ++row) {
      if (values[row] % 2 == 0) evens.emplace(values[row], row);
    }
    std::vector<int> order(values.size(), -1), belowCounts = order;
    if (std::ranges::none_of(evens, [&](const auto& even) { return evens.count(even.first) > 1; })) {
      std::transform(evens.begin(), evens.end(), order.begin(), [](const auto& even) { return even.second; });
      std::transform(values.begin(), values.end(), belowCounts.begin(),
                     [&](int value) { return int(std::distance(evens.begin(), evens.lower_bound(value))); });
    }
    CHECK(copyValues(results, results->evenOrder) == order);
    CHECK(copyValues(results, results->evensBelow) == belowCounts);

    std::vector<int> oddRows, lesserBefore;
    for (int row = 0; row < std::ssize(values); ++row) {
      if (values[row] % 2 != 0) oddRows.push_back(row);
      lesserBefore.push_back(
          int(std::count_if(values.begin(), values.begin() + row, [&](int value) { return value < values[row]; })));
    }
    oddRows.resize(values.size(), -1);
    CHECK(copyValues(results, results->oddRows) == oddRows);
    CHECK(copyValues(results, results->lesserBefore) == lesserBefore);
  });
  CHECK(runJob(workflow, options).eventCount == 20);
}

TEST_CASE("forEachWalk runs every step of a walk and finishes it once") {
  const JobOptions options = makeOptions(GENERATE(from_range(getBackends())));
  Workflow workflow = parseWorkflow(
      kSourceOnly,
      {"source.events=20", GENERATE("source.max_rows=3", "source.max_rows=2000"), "walks.type=testing/Walks"});
  addCallbackSink<Numbers, Walked>(workflow, [](const Event&, const auto& numbers, const auto& walked) {
    std::vector<std::array<int, 3>> expected(numbers.size());
    for (int row = 0; row < numbers.size(); ++row) {
      const int value = numbers->value[row];
      for (int part = 0; part < value % 4 && value % 5 != 0; ++part)
        expected[row][part] = Walked::getStepCount(value, part) + 1;
    }
    CHECK((copyValues(walked, walked->steps) == expected));
  });
  CHECK(runJob(workflow, options).eventCount == 20);
}

TEST_CASE("A search finds every accepted match for any match count of an item") {
  const JobOptions options = makeOptions(GENERATE(from_range(getBackends())));
  const auto [maxRowCount, maxDifference] = GENERATE(table<int, int>({{40, 0}, {40, 1000}, {2500, 30}}));
  Workflow workflow = parseWorkflow(
      kSourceOnly,
      {"source.events=6", "source.max_rows=" + std::to_string(maxRowCount), "pairs.type=testing/ClosePairs",
       "pairs.max_difference=" + std::to_string(maxDifference), "pairs.rejected_event=2",
       GENERATE("pairs.method=plain", "pairs.method=in_teams", "pairs.method=among_matches")});
  addCallbackSink<Numbers, Pairs>(
      workflow, [maxDifference = maxDifference](const Event& event, const auto& numbers, const auto& pairs) {
        std::vector<std::array<int, 2>> expected;
        for (int a = 0; a < numbers.size() && event.inputIndex() != 2; ++a) {
          for (int b = a + 1; b < numbers.size(); ++b) {
            if (std::abs(numbers->value[a] - numbers->value[b]) <= maxDifference) expected.push_back({a, b});
          }
        }
        CHECK((copyValues(pairs, pairs->rows) == expected));
      });
  CHECK(runJob(workflow, options).eventCount == 6);
}

TEST_CASE("The portable math functions are accurate and bitwise identical on all backends and levels") {
  double maxError = 0;
  Workflow workflow = parseWorkflow(kSourceOnly, {"source.max_rows=2000", "source.range=1e9",
                                                  "functions.type=testing/Functions", "workflow.digest=math_results"});
  addCallbackSink<Numbers, MathResults>(workflow, [&](const Event&, const auto& numbers, const auto& rows) {
    const auto recordError = [&](float actual, double expected) {
      maxError = std::max(maxError, std::isnan(actual) ? 1 : std::abs(actual / expected - 1));
    };
    for (int row = 0; row < rows.size(); ++row) {
      const double x = rows->arguments[row][0], y = rows->arguments[row][1];
      recordError(float(x), hashToFloat(numbers->value[row], 3));
      recordError(rows->atan2[row], std::atan2(y, x));
      recordError(rows->log[row], std::log(std::abs(x)));
      recordError(rows->asinh[row], std::asinh(x));
    }
  });

  CHECK(collectDigests(workflow).size() == 1);
  CHECK(maxError > 0);
  CHECK(maxError < 5e-7);
}

TEST_CASE("reduce uses the documented order and gives one digest on all backends, levels and block sizes") {
  const int seed = GENERATE(1, 2, 3);
  // These give empty events, fewer values than partial results, and several values for each partial result.
  const int maxRowCount = GENERATE(2, 300, 3000);
  CAPTURE(seed, maxRowCount);
  int orderSensitiveCount = 0;
  std::set<std::uint64_t> digests;
  for (const std::string sharedMemory : {"true", "false"}) {
    Workflow workflow = parseWorkflow(
        kSourceOnly, {"source.events=30", "source.max_rows=" + std::to_string(maxRowCount), "source.range=1e9",
                      "reduce.type=testing/Reduce", "reduce.seed=" + std::to_string(seed),
                      "reduce.shared_memory=" + sharedMemory, "workflow.digest=reductions"});
    addCallbackSink<Numbers, Reductions>(workflow, [&](const Event&, const auto& numbers, const auto& reductions) {
      const std::vector<int> values = copyValues(numbers, numbers->value);
      std::vector<float> floats;
      MinAndMax minAndMax{INT_MAX, INT_MIN};
      for (const int value : values) {
        floats.push_back(hashToFloat(value, seed));
        minAndMax = {std::min(minAndMax[0], value), std::max(minAndMax[1], value)};
      }
      const float floatSum = sumInReduceOrder(floats);
      std::vector<double> squares;
      squares.reserve(floats.size());
      for (const float term : floats) squares.push_back(math::square(double(term) - floatSum));

      CHECK(*reductions->floatSum == floatSum);
      CHECK(*reductions->squareSum == sumInReduceOrder(squares));
      CHECK(*reductions->integerSum == std::accumulate(values.begin(), values.end(), std::int64_t(0)));
      CHECK(*reductions->minAndMax == minAndMax);
      orderSensitiveCount += int(floatSum != std::accumulate(floats.begin(), floats.end(), 0.0F));
    });
    digests.merge(collectDigests(workflow));
  }
  CHECK(digests.size() == 1);
  // The input must distinguish the documented order from a sequential sum.
  CHECK((orderSensitiveCount > 0) == (maxRowCount > 2));
}

TEST_CASE("copyRow copies every row column and no event column, and gives one digest on all backends and levels") {
  const int seed = GENERATE(1, 2);
  // On a GPU, a batch of 1100 events also passes through the staging table of makeByBlocks.
  const auto [eventCount, maxRowCount] = GENERATE(table<int, int>({{1100, 3}, {10, 3000}}));
  CAPTURE(seed, eventCount);
  Workflow workflow = parseWorkflow(
      kSourceOnly,
      {"source.events=" + std::to_string(eventCount), "source.max_rows=" + std::to_string(maxRowCount),
       "original.type=testing/MakeMixedRows", "original.seed=" + std::to_string(seed), "copy.type=testing/CopyOddRows",
       "copy.inputs.mixed_rows=original", "workflow.digest=copy.mixed_rows"});
  int copiedRowCount = 0;
  const auto checkCopy = [&](const Event&, const auto& numbers, const auto& copy) {
    std::vector<int> keys = copyValues(numbers, numbers->value);
    std::erase_if(keys, [](int key) { return key % 2 == 0; });
    REQUIRE(copyValues(copy, copy->key) == keys);
    int errorCount = int(*copy->marker != 0);
    for (int row = 0; row < copy.size(); ++row) {
      const int key = keys[row];
      const std::array triple{hashToFloat(key, seed), hashToFloat(key, seed + 1), hashToFloat(key, seed + 2)};
      errorCount += int(copy->byte[row] != std::uint8_t(key + seed) || copy->triple[row] != triple ||
                        copy->quotient[row] != double(key) / (seed + 2));
    }
    CHECK(errorCount == 0);
    copiedRowCount += copy.size();
  };
  addCallbackSink<Numbers, MixedRows>(workflow, checkCopy, "check");
  workflow.set("check.inputs.mixed_rows=copy");
  CHECK(collectDigests(workflow, {7, eventCount}).size() == 1);
  CHECK(copiedRowCount > 0);
}

}  // namespace
}  // namespace quadrille::testing
