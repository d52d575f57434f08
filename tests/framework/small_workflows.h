// Workflows of the test modules, and their expected results.
#pragma once

#include <catch2/catch.hpp>

#include "support/jobs.h"
#include "support/modules/tables.h"

namespace quadrille::testing {

inline const std::string kSourceOnly = R"(
[source]
type = "testing/Generate"
)";

/// Two branches from the source that join again. One of them runs a module on the host.
inline const std::string kDiamond = kSourceOnly + R"(
[workflow]
digest = ["totals", "left.numbers", "right.numbers"]
[offset]
type = "testing/LoadOffset"
[combine]
type = "testing/Combine"
inputs = { a = "left", b = "right" }
[left]
type = "testing/Shift"
inputs.numbers = "source"
[reverse]
type = "testing/Reverse"
inputs.numbers = "shift"
[shift]
type = "testing/Shift"
inputs.numbers = "source"
times = 2
[right]
type = "testing/Shift"
inputs.numbers = "reverse"
)";

/// Returns the values that `Generate` makes for the event `inputIndex`.
inline std::vector<int> generateValues(std::int64_t inputIndex, int maxRowCount = 20, int range = 1000) {
  std::vector<int> values(getGeneratedRowCount(inputIndex, maxRowCount));
  for (int row = 0; row < int(values.size()); ++row) values[row] = getGeneratedValue(inputIndex, row, range);
  return values;
}

/// Returns the total that `kDiamond` computes for the event `inputIndex`.
inline std::int64_t computeDiamondTotal(std::int64_t inputIndex) {
  const std::vector<int> values = generateValues(inputIndex);
  std::int64_t total = 0;
  for (std::size_t row = 0; row < values.size(); ++row)
    total += std::int64_t(values[row] + 7) * (values[values.size() - 1 - row] + 21);
  return total;
}

/// Adds a sink to `workflow` that appends each event's total to `totals`.
inline void collectTotals(Workflow& workflow, std::vector<std::int64_t>& totals) {
  addCallbackSink<Totals>(workflow,
                          [&totals](const Event& /*event*/, const auto& rows) { totals.push_back(*rows->total); });
}

inline std::vector<std::int64_t> computeDiamondTotals(std::int64_t firstInputIndex, std::int64_t eventCount) {
  std::vector<std::int64_t> totals;
  for (std::int64_t inputIndex = firstInputIndex; inputIndex < firstInputIndex + eventCount; ++inputIndex)
    totals.push_back(computeDiamondTotal(inputIndex));
  return totals;
}

}  // namespace quadrille::testing
