#include "axis_scale.h"

#include <algorithm>
#include <cmath>

namespace quadrille::support {

double roundUpToTickValue(double minimum) {
  const double decade = std::pow(10, std::floor(std::log10(minimum)));
  for (const double factor : {1, 2, 5}) {
    if (factor * decade >= minimum) return factor * decade;
  }
  return 10 * decade;
}

double AxisScale::getPosition(double value) const {
  const double fraction = isLogarithmic ? std::log(value / minValue) / std::log(maxValue / minValue)
                                        : (value - minValue) / (maxValue - minValue);
  return start + std::clamp(fraction, 0., 1.) * (end - start);
}

std::vector<double> AxisScale::getTicks(int maxStepCount) const {
  std::vector<double> ticks;
  if (isLogarithmic) {
    // Consecutive ticks differ by a factor of at least 2, so 1.5 times a tick rounds up to the next.
    double tick = roundUpToTickValue(minValue);
    while (tick <= maxValue) {
      ticks.push_back(tick);
      tick = roundUpToTickValue(1.5 * tick);
    }
    return ticks;
  }
  const double step = roundUpToTickValue((maxValue - minValue) / maxStepCount);
  for (auto index = long(std::ceil(minValue / step)); double(index) <= maxValue / step + 1e-9; ++index) {
    ticks.push_back(double(index) * step);
  }
  return ticks;
}

}  // namespace quadrille::support
