#include "plot.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <optional>

#include "support/axis_scale.h"
#include "support/svg.h"

namespace quadrille::report {

using support::AxisScale;
using support::SvgWriter;

namespace {

// In SVG user units.
constexpr double kWidth = 420, kLeft = 52, kRight = 408;
constexpr double kTop = 10, kBottom = 220, kRatioTop = 234, kRatioBottom = 304, kBottomMargin = 38;
constexpr int kMaxXStepCount = 8;

/// One element for each bin; empty if the bin is not drawn.
using Points = std::vector<std::optional<Measurement>>;

/// The style sheet defines the classes s0 to s5.
std::string getSeriesClass(int seriesIndex) { return fmt::format("s{}", seriesIndex % 6); }

Points selectPoints(const Metric* metric) {
  constexpr int kMinEntryCount = 5;  // a bin with fewer is noise, and would dominate the scale
  Points points;
  if (metric == nullptr) return points;
  for (const Measurement& bin : metric->bins) {
    points.push_back(bin.entryCount >= kMinEntryCount ? std::optional(bin) : std::nullopt);
  }
  return points;
}

Points dividePoints(Points points, const Points& reference) {
  for (std::size_t bin = 0; bin < points.size(); ++bin) {
    auto& point = points[bin];
    const auto& divisor = reference[bin];
    if (point && divisor && divisor->value > 0) {
      point = {point->value / divisor->value, point->error / divisor->value, point->entryCount};
    } else {
      point.reset();
    }
  }
  return points;
}

/// Returns the smallest range that contains [`minValue`, `maxValue`] and all values of `series`.
std::pair<double, double> extendRange(const std::vector<Points>& series, double minValue, double maxValue) {
  for (const Points& points : series) {
    for (const auto& point : points) {
      if (!point) continue;
      minValue = std::min(minValue, point->value);
      maxValue = std::max(maxValue, point->value);
    }
  }
  return {minValue, maxValue};
}

/// Draws the marker of a series, centred on (`x`, `y`).
void drawMarker(SvgWriter& svg, int seriesIndex, double x, double y) {
  // A circle, a square, a triangle, a diamond and an inverted triangle.
  constexpr std::array kShapes{"m-2.3 0a2.3 2.3 0 0 0 4.6 0a2.3 2.3 0 0 0-4.6 0z", "m-2-2h4v4h-4z",
                               "m0-3l2.6 4.6h-5.2z", "m0-3l3 3-3 3-3-3z", "m0 3l2.6-4.6h-5.2z"};
  svg.addPath(fmt::format("M{:.1f} {:.1f}{}", x, y, kShapes[seriesIndex % kShapes.size()]));
}

/// Draws a marker with bars and the tooltip `title`. `xPositions` are those of the horizontal bar's left end, the
/// marker and the right end, in page coordinates.
void drawPoint(SvgWriter& svg, int seriesIndex, const std::string& title, const std::array<double, 3>& xPositions,
               const Measurement& measurement, const AxisScale& yScale) {
  const auto [left, x, right] = xPositions;
  const double y = yScale.getPosition(measurement.value);
  svg.beginGroup();
  svg.addElement("title", {}, title);
  svg.addPath(fmt::format("M{:.1f} {:.1f}H{:.1f}M{:.1f} {:.1f}V{:.1f}", left, y, right, x,
                          yScale.getPosition(measurement.value - measurement.error),
                          yScale.getPosition(measurement.value + measurement.error)));
  drawMarker(svg, seriesIndex, x, y);
  svg.endGroup();
}

/// `bottom` is the page coordinate of the x axis.
SvgWriter beginPlot(double bottom, const std::string& description) {
  return SvgWriter({{"viewBox", fmt::format("0 0 {} {}", kWidth, bottom + kBottomMargin)},
                    {"role", "img"},
                    {"aria-label", description}});
}

void drawXAxis(SvgWriter& svg, const AxisScale& xScale, double bottom, const std::string& label) {
  for (const double tick : xScale.getTicks(kMaxXStepCount))
    svg.addText(xScale.getPosition(tick), bottom + 14, fmt::format("{:g}", tick));
  svg.addText((kLeft + kRight) / 2, bottom + 31, label);
}

void drawFrame(SvgWriter& svg, const AxisScale& xScale, const AxisScale& yScale, int maxYStepCount,
               const std::string& yLabel) {
  for (const double tick : xScale.getTicks(kMaxXStepCount)) {
    svg.addPath(fmt::format("M{:.1f} {}V{}", xScale.getPosition(tick), yScale.start, yScale.end), {{"class", "grid"}});
  }
  for (const double tick : yScale.getTicks(maxYStepCount)) {
    const double y = yScale.getPosition(tick);
    svg.addPath(fmt::format("M{} {:.1f}H{}", kLeft, y, kRight), {{"class", "grid"}});
    svg.addText(kLeft - 5, y, fmt::format("{:g}", tick), {{"class", "y"}});
  }
  svg.addPath(fmt::format("M{0} {1}H{2}V{3}H{0}Z", kLeft, yScale.start, kRight, yScale.end), {{"class", "frame"}});
  svg.addText(0, 0, yLabel,
              {{"transform", fmt::format("translate(11 {}) rotate(-90)", (yScale.start + yScale.end) / 2)}});
}

void drawSeries(SvgWriter& svg, const std::vector<Points>& series, const Axis& axis, const AxisScale& xScale,
                const AxisScale& yScale) {
  for (int index = 0; index < std::ssize(series); ++index) {
    svg.beginGroup({{"class", getSeriesClass(index)}});
    for (std::size_t bin = 0; bin < series[index].size(); ++bin) {
      const auto& point = series[index][bin];
      if (!point) continue;
      const double left = xScale.getPosition(axis.edges[bin]), right = xScale.getPosition(axis.edges[bin + 1]);
      // The series are offset within the bin, so that equal values do not overlap.
      const double x = left + (right - left) * (index + 1) / double(series.size() + 1);
      drawPoint(svg, index, toString(*point), {left, x, right}, *point, yScale);
    }
    svg.endGroup();
  }
}

void drawRatioPanel(SvgWriter& svg, const std::vector<Points>& series, const Axis& axis, const AxisScale& xScale) {
  constexpr double kMaxShownRatio = 3;
  std::vector<Points> ratios;
  ratios.reserve(series.size());
  for (const Points& points : series) ratios.push_back(dividePoints(points, series.front()));
  const auto [minRatio, maxRatio] = extendRange(ratios, 0.95, 1.05);
  const double top = std::min(maxRatio, kMaxShownRatio);
  const double margin = (top - minRatio) / 8;
  const AxisScale yScale{
      .minValue = std::max(0., minRatio - margin), .maxValue = top + margin, .start = kRatioBottom, .end = kRatioTop};
  drawFrame(svg, xScale, yScale, 4, "ratio");
  drawSeries(svg, ratios, axis, xScale, yScale);
}

}  // namespace

std::string plotMetric(const std::vector<const Metric*>& series) {
  const Metric& first = *series.front();
  const Axis& axis = first.axis;
  std::vector<Points> points(series.size());
  std::ranges::transform(series, points.begin(), selectPoints);

  const bool hasRatios = series.size() > 1;
  const double bottom = hasRatios ? kRatioBottom : kBottom;
  SvgWriter svg = beginPlot(bottom, first.title + " against " + axis.label);

  const double maxValue = extendRange(points, 0, 0).second;
  const AxisScale xScale{.minValue = axis.edges.front(),
                         .maxValue = axis.edges.back(),
                         .start = kLeft,
                         .end = kRight,
                         .isLogarithmic = axis.isLogarithmic};
  const AxisScale yScale{.minValue = 0, .maxValue = maxValue > 0 ? 1.08 * maxValue : 1, .start = kBottom, .end = kTop};
  drawFrame(svg, xScale, yScale, 7, first.unit);
  drawSeries(svg, points, axis, xScale, yScale);
  if (hasRatios) drawRatioPanel(svg, points, axis, xScale);

  drawXAxis(svg, xScale, bottom, axis.label);
  return svg.toString();
}

std::string plotEfficiencyAgainstFakeRate(const std::vector<WorkingPoint>& points) {
  constexpr double kMinMargin = 0.1;  // percentage points
  double maxFakeRate = 0, minEfficiency = 100, maxEfficiency = 0;
  for (const WorkingPoint& point : points) {
    maxFakeRate = std::max(maxFakeRate, point.fakeRate.value + point.fakeRate.error);
    minEfficiency = std::min(minEfficiency, point.efficiency.value - point.efficiency.error);
    maxEfficiency = std::max(maxEfficiency, point.efficiency.value + point.efficiency.error);
    for (const auto& [fakeRate, efficiency] : point.curve) {
      maxFakeRate = std::max(maxFakeRate, fakeRate);
      minEfficiency = std::min(minEfficiency, efficiency);
    }
  }
  const double margin = std::max(kMinMargin, (maxEfficiency - minEfficiency) / 8);
  const AxisScale xScale{.minValue = 0, .maxValue = 1.08 * maxFakeRate + kMinMargin, .start = kLeft, .end = kRight};
  const AxisScale yScale{
      .minValue = minEfficiency - margin, .maxValue = maxEfficiency + margin, .start = kBottom, .end = kTop};

  SvgWriter svg = beginPlot(kBottom, "Efficiency against fake rate");
  drawFrame(svg, xScale, yScale, 7, "efficiency (%)");
  for (const auto& [seriesIndex, name, fakeRate, efficiency, curve] : points) {
    svg.beginGroup({{"class", getSeriesClass(seriesIndex)}});
    std::string commands;
    for (const auto& [x, y] : curve)
      commands +=
          fmt::format("{}{:.1f} {:.1f}", commands.empty() ? 'M' : 'L', xScale.getPosition(x), yScale.getPosition(y));
    svg.addPath(commands, {{"fill", "none"}});
    drawPoint(svg, seriesIndex,
              fmt::format("{}: efficiency {}, fake rate {}", name, toString(efficiency), toString(fakeRate)),
              {xScale.getPosition(fakeRate.value - fakeRate.error), xScale.getPosition(fakeRate.value),
               xScale.getPosition(fakeRate.value + fakeRate.error)},
              efficiency, yScale);
    svg.endGroup();
  }
  drawXAxis(svg, xScale, kBottom, "fake rate (%)");
  return svg.toString();
}

std::string drawLegendMarker(int seriesIndex) {
  SvgWriter svg(support::SvgAttributes{{"viewBox", "-4 -4 8 8"}});
  svg.beginGroup({{"class", getSeriesClass(seriesIndex)}});
  drawMarker(svg, seriesIndex, 0, 0);
  svg.endGroup();
  return svg.toString();
}

}  // namespace quadrille::report
