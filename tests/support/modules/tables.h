// The tables of the test modules, and the events that their source makes.
#pragma once

#include <array>
#include <cstdint>

#include "quadrille/math.h"
#include "quadrille/table/table_layout.h"

namespace quadrille::testing {

struct Numbers {
  static constexpr auto kName = "numbers";
  EventColumn<std::int64_t, "input_index"> inputIndex;
  Column<int, "value"> value;
};

struct Totals {
  static constexpr auto kName = "totals";
  EventColumn<std::int64_t, "total"> total;
};

struct Offset {
  static constexpr auto kName = "offset";
  EventColumn<int, "by"> by;
};

/// The results of the block algorithms, for each row of `Numbers`.
struct BlockResults {
  static constexpr auto kName = "block_results";
  Column<int, "sorted"> sorted;
  Column<int, "rank"> rank;
  Column<int, "label"> label;
  /// The rows of the even numbers in ascending order of value, and the count of even numbers below each number. Both
  /// are -1 if two are equal.
  Column<int, "even_order"> evenOrder;
  Column<int, "evens_below"> evensBelow;
  /// The rows of the odd numbers, and then −1.
  Column<int, "odd_rows"> oddRows;
  Column<int, "lesser_before"> lesserBefore;
};

/// A number that is not a multiple of 5 has a walk for each `part` below its remainder modulo 4.
struct Walked {
  static constexpr auto kName = "walked";
  QD_PORTABLE static int getStepCount(int value, int part) { return (value / 4 + part) % 13; }

  /// For each walk, its step count plus 1.
  Column<std::array<int, 3>, "steps"> steps;
};

/// Pairs of row indices of `Numbers`.
struct Pairs {
  static constexpr auto kName = "pairs";
  Column<std::array<int, 2>, "rows"> rows;
};

struct MathResults {
  static constexpr auto kName = "math_results";
  Column<std::array<float, 2>, "arguments"> arguments;
  Column<float, "atan2"> atan2;
  Column<float, "log"> log;
  Column<float, "asinh"> asinh;
  Column<std::array<float, 5>, "trigonometry"> trigonometry;
};

/// Returns the row count in [0, `maxRowCount`] that `Generate` gives the event `inputIndex`.
QD_PORTABLE int getGeneratedRowCount(std::int64_t inputIndex, int maxRowCount) {
  return int(computeDigestTerm(1, inputIndex, 0) % (maxRowCount + 1));
}

/// Returns the value in [0, `range`) that `Generate` gives `row` of the event `inputIndex`.
QD_PORTABLE int getGeneratedValue(std::int64_t inputIndex, int row, int range) {
  return int(computeDigestTerm(2, inputIndex, row) % range);
}

/// Hashes `value` and `salt` to a float of either sign, with a magnitude from 2⁻¹⁶ to 2¹⁶.
QD_PORTABLE float hashToFloat(int value, int salt) {
  const auto bits = std::uint32_t(computeDigestTerm(salt, value, 0));
  return math::bitCast<float>((bits & 0x807fffffU) | (111U + (bits >> 23U & 31U)) << 23U);
}

}  // namespace quadrille::testing
