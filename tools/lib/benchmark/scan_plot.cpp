#include "scan_plot.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <set>

#include "support/axis_scale.h"
#include "support/svg.h"

namespace quadrille::benchmark {

using support::SvgWriter;

namespace {

// In pixels. A panel consists of a plot area and its margins.
constexpr double kHeaderHeight = 50, kPanelWidth = 330, kPanelHeight = 230;
constexpr double kLeftMargin = 62, kTopMargin = 30, kPlotWidth = 250, kPlotHeight = 160;
constexpr double kBytesPerMib = 1 << 20;

struct SeriesStyle {
  const char *name, *colour, *dashes;
};

/// Indexed by `ScanPoint::mps`. The dashes distinguish the series in greyscale.
constexpr std::array kSeriesStyles{SeriesStyle{"without MPS", "#0072b2", "none"},
                                   SeriesStyle{"with MPS", "#d55e00", "6 3"}};

using Curve = std::map<int, Estimate>;

struct Panel {
  std::string xLabel, yLabel;
  std::array<Curve, kSeriesStyles.size()> curves;
};

void drawLine(SvgWriter& svg, const std::string& commands, const char* colour, const char* dashes = "none") {
  svg.addPath(commands, {{"fill", "none"}, {"stroke", colour}, {"stroke-dasharray", dashes}});
}

/// Draws the grid and the labels of a y axis that covers [0, `maxValue`], and returns its scale.
support::AxisScale drawYAxis(SvgWriter& svg, double maxValue) {
  constexpr int kMaxStepCount = 5;
  const double step = support::roundUpToTickValue(maxValue / kMaxStepCount);
  const int stepCount = int(std::ceil(maxValue / step));
  const support::AxisScale scale{.minValue = 0, .maxValue = stepCount * step, .start = kPlotHeight, .end = 0};
  for (int tick = 0; tick <= stepCount; ++tick) {
    const double y = scale.getPosition(tick * step);
    drawLine(svg, fmt::format("M0 {:.1f}H{}", y, kPlotWidth), tick == 0 ? "#444" : "#ddd");
    svg.addText(-6, y + 4, fmt::format("{:.7g}", tick * step), {{"text-anchor", "end"}});
  }
  return scale;
}

/// The x values are spaced evenly, because scans are often geometric.
void drawPanel(SvgWriter& svg, const Panel& panel, int column, int row) {
  std::set<int> xValues;
  double maxY = 1;
  for (const Curve& curve : panel.curves) {
    for (const auto& [value, estimate] : curve) {
      xValues.insert(value);
      maxY = std::max(maxY, estimate.value + estimate.error.value_or(0));
    }
  }
  const auto getIndex = [&](int value) { return int(std::distance(xValues.begin(), xValues.find(value))); };
  const auto getX = [&](int value) { return kPlotWidth * (getIndex(value) + 0.5) / double(xValues.size()); };

  svg.beginGroup({{"transform", fmt::format("translate({} {})", column * kPanelWidth + kLeftMargin,
                                            kHeaderHeight + row * kPanelHeight + kTopMargin)}});
  svg.addText(0, -12, panel.yLabel);
  svg.addText(kPlotWidth / 2, kPlotHeight + 32, panel.xLabel, {{"text-anchor", "middle"}});
  const support::AxisScale yScale = drawYAxis(svg, maxY);
  const int labelPeriod = int(xValues.size()) / 10 + 1;
  for (const int value : xValues) {
    if (getIndex(value) % labelPeriod != 0) continue;
    svg.addText(getX(value), kPlotHeight + 16, std::to_string(value), {{"text-anchor", "middle"}});
  }
  for (std::size_t series = 0; series < panel.curves.size(); ++series) {
    const SeriesStyle& style = kSeriesStyles[series];
    std::string commands;
    for (const auto& [value, estimate] : panel.curves[series]) {
      const double x = getX(value), y = yScale.getPosition(estimate.value);
      commands += fmt::format("{}{:.1f} {:.1f}", commands.empty() ? 'M' : 'L', x, y);
      svg.addElement("circle", {{"cx", x}, {"cy", y}, {"r", 3}, {"fill", style.colour}});
      if (!estimate.error) continue;
      const double bottom = yScale.getPosition(estimate.value - *estimate.error);
      const double top = yScale.getPosition(estimate.value + *estimate.error);
      drawLine(svg, fmt::format("M{:.1f} {:.1f}V{:.1f}", x, bottom, top), style.colour);
    }
    drawLine(svg, commands, style.colour, style.dashes);
  }
  svg.endGroup();
}

void drawLegend(SvgWriter& svg, const std::set<bool>& mpsModes) {
  for (const bool usesMps : mpsModes) {
    const SeriesStyle& style = kSeriesStyles[int(usesMps)];
    const int x = 10 + 130 * int(usesMps);
    drawLine(svg, fmt::format("M{} 36h24", x), style.colour, style.dashes);
    svg.addText(x + 30, 40, style.name);
  }
}

/// Returns the axes on which `results` differ, or `kJobs` if there is none.
std::vector<Axis> findScannedAxes(const std::vector<PointResult>& results) {
  std::vector<Axis> axes;
  for (const Axis axis : {kJobs, kStreams, kThreads, kBatch}) {
    const auto differs = [&](const PointResult& result) {
      return result.point.values[axis] != results[0].point.values[axis];
    };
    if (std::ranges::any_of(results, differs)) axes.push_back(axis);
  }
  return axes.empty() ? std::vector{kJobs} : axes;
}

/// Returns the name of `axis`, followed by the values of the other axes at `best`.
std::string makeAxisLabel(Axis axis, const ScanPoint& best) {
  ScanPoint fixedAxes{.values = best.values};
  fixedAxes.values[axis].reset();
  const std::string fixedValues = fixedAxes.describe();
  return kAxisNames[axis] + (fixedValues.empty() ? "" : " (" + fixedValues + ")");
}

}  // namespace

std::string plotScan(const std::vector<PointResult>& results, const std::string& caption) {
  const PointResult& best = *findBestResult(results);
  const bool showsGpuMemory = best.jobParameters->gpuCount > 0 && best.computeCandidateMetrics()->gpuBytes;
  const std::vector<Axis> axes = findScannedAxes(results);
  const double width = kPanelWidth * double(axes.size()), height = kHeaderHeight + 2 * kPanelHeight;
  auto svg = SvgWriter::beginDocument(width, height, {{"width", width}, {"height", height}, {"font-size", 12}});
  svg.addText(10, 18, caption);

  std::set<bool> mpsModes;
  for (int column = 0; column < std::ssize(axes); ++column) {
    const Axis axis = axes[column];
    const std::string xLabel = makeAxisLabel(axis, best.point);
    Panel throughput{.xLabel = xLabel, .yLabel = "Throughput, events/s"};
    Panel memory{.xLabel = xLabel, .yLabel = showsGpuMemory ? "Peak GPU memory, MiB" : "Peak host memory, MiB"};
    for (const PointResult& result : results) {
      auto projected = result.point.values;
      projected[axis] = best.point.values[axis];
      const auto metrics = result.computeCandidateMetrics();
      if (!metrics || projected != best.point.values) continue;
      const int value = *result.resolvePoint().values[axis];
      throughput.curves[int(result.point.mps)][value] = metrics->rate;
      const std::optional<double> bytes = showsGpuMemory ? metrics->gpuBytes : metrics->hostBytes;
      if (bytes) memory.curves[int(result.point.mps)][value] = {*bytes / kBytesPerMib};
      mpsModes.insert(result.point.mps);
    }
    drawPanel(svg, throughput, column, 0);
    drawPanel(svg, memory, column, 1);
  }
  if (mpsModes.contains(true)) drawLegend(svg, mpsModes);
  return svg.toString();
}

}  // namespace quadrille::benchmark
