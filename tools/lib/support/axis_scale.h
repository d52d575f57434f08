// The mapping from data values to page coordinates in a plot.
#pragma once

#include <vector>

namespace quadrille::support {

/// Returns the smallest of 1, 2 or 5 times a power of ten that is at least `minimum`. Requires a finite `minimum` > 0.
double roundUpToTickValue(double minimum);

/// Requires `minValue` < `maxValue` and, if `isLogarithmic`, `minValue` > 0.
struct AxisScale {
  /// Returns the page coordinate of `value`, clamped to the axis.
  double getPosition(double value) const;
  /// Returns the tick values. A linear axis has at most `maxStepCount` equal steps; a logarithmic one has 1, 2, 5, 10…
  std::vector<double> getTicks(int maxStepCount) const;

  double minValue, maxValue;
  double start, end;  ///< The page coordinates of `minValue` and `maxValue`.
  bool isLogarithmic = false;
};

}  // namespace quadrille::support
