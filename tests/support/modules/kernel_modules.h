// The tables of the modules that test `reduce` and `copyRow`.
#pragma once

#include <array>
#include <cstdint>

#include "quadrille/table.h"

namespace quadrille::testing {

using MinAndMax = std::array<int, 2>;

/// Reductions over the `Numbers` of an event, and over the floats that they hash to.
struct Reductions {
  static constexpr auto kName = "reductions";
  EventColumn<float, "float_sum"> floatSum;
  /// The sum of the squared differences between each float and `floatSum`.
  EventColumn<double, "square_sum"> squareSum;
  EventColumn<std::int64_t, "integer_sum"> integerSum;
  EventColumn<MinAndMax, "min_and_max"> minAndMax;
};

/// Row columns of four element sizes, with a per-event column between them.
struct MixedRows {
  static constexpr auto kName = "mixed_rows";
  Column<int, "key"> key;
  Column<std::uint8_t, "byte"> byte;
  EventColumn<int, "marker"> marker;
  Column<std::array<float, 3>, "triple"> triple;
  Column<double, "quotient"> quotient;
};

}  // namespace quadrille::testing
