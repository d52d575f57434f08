// The plots of the HTML report. They take their styles from the style sheet of the page.
#pragma once

#include <string>
#include <vector>

#include "metrics.h"

namespace quadrille::report {

/// Returns an SVG element that overlays `series`, the same metric in several configurations. With two or more series, a
/// second panel shows the ratios to the first. Requires that the first is neither null nor scalar, and that each of the
/// others is null or has the same bins.
std::string plotMetric(const std::vector<const Metric*>& series);

/// The overall rates of one configuration, in per cent.
struct WorkingPoint {
  int seriesIndex;
  std::string name;
  Measurement fakeRate, efficiency;
  std::vector<std::pair<double, double>> curve;  ///< (fake rate, efficiency) for ascending cuts on the score
};

/// Returns an SVG element with a marker and a curve for each of `points`, which must not be empty.
std::string plotEfficiencyAgainstFakeRate(const std::vector<WorkingPoint>& points);

/// Returns an SVG element with the marker of the series at `seriesIndex`, for a legend.
std::string drawLegendMarker(int seriesIndex);

}  // namespace quadrille::report
