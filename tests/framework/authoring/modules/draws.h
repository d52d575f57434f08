#pragma once

#include "quadrille/table.h"

namespace quadrille::testing {

struct Draws {
  static constexpr auto kName = "draws";
  Column<float, "normal"> normal;
  Column<double, "uniform"> uniform;
  Column<float, "child_exponential"> childExponential;
};

}  // namespace quadrille::testing
