#include "report.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "plot.h"
#include "support/svg.h"

namespace quadrille::report {

using support::escapeXml;

namespace {

constexpr auto kHead = R"(<!DOCTYPE html>
<html lang="en"><head><meta charset="utf-8"><meta name="viewport" content="width=device-width, initial-scale=1">
<title>Quadrille validation</title><style>
:root { color-scheme: light dark; --rule: #8884; }
body { font: 15px/1.45 system-ui, sans-serif; margin: 0 auto; max-width: 1360px; padding: 0 16px 48px; }
header { position: sticky; top: 0; background: Canvas; border-bottom: 1px solid var(--rule); padding: 8px 0; }
header span, nav a { display: inline-block; margin-right: 18px; overflow-wrap: anywhere; }
header svg { width: 16px; height: 16px; vertical-align: -3px; }
h2 { scroll-margin-top: 72px; }
.table { overflow-x: auto; }
table { border-collapse: collapse; font-variant-numeric: tabular-nums; }
th, td { border-bottom: 1px solid var(--rule); padding: 3px 14px; text-align: right; }
td { white-space: nowrap; }
tr > :first-child { padding-left: 0; text-align: left; }
.verdict { border-left: 4px solid #009e73; padding-left: 12px; }
.verdict.loss { border-color: #d55e00; }
.plots { display: grid; gap: 12px 20px; grid-template-columns: repeat(auto-fill, minmax(min(380px, 100%), 1fr)); }
figure { margin: 0; break-inside: avoid; }
figcaption { font-weight: 600; text-align: center; }
svg text { fill: CanvasText; font-size: 12px; text-anchor: middle; }
svg text.y { dominant-baseline: central; text-anchor: end; }
svg g { fill: currentColor; stroke: currentColor; }
.grid { stroke: var(--rule); stroke-width: 0.6; }
.frame { fill: none; stroke: #888; }
.s0 { color: #0072b2; } .s1 { color: #d55e00; } .s2 { color: #009e73; }
.s3 { color: #cc79a7; } .s4 { color: #c79000; } .s5 { color: #888; }
</style></head><body>
)";

/// Describes `matching/TrackMatcher` and `matching/VertexMatcher`. Keep it consistent with docs/validation.md.
constexpr std::array<std::string_view, 10> kMatchingRules{
    "These are the defaults. The description of the sample lists the settings that replace them.",
    "A hit belongs to each particle whose path through that sensor comes within half a pixel of the cluster's extent, "
    "or to the particle that a truth file names.",
    "A track matches a particle that owns more than 75 % of its hits. A track that matches none is a fake, and each "
    "further track of one particle is a duplicate.",
    "With the rule double_majority, as for a module table, the particle must own more than half of the track's hits, "
    "and they must be more than half of the particle's. Every other track is a fake.",
    "Efficiency counts the charged particles produced in any collision with |η| < 2.5, whether or not they reach a "
    "sensor. Except against pT, it counts those above 0.9 GeV, as do the fake and duplicate rates.",
    "In a detector from a module table, it counts the particles in at least 3 layers with |η| < 4, secondaries "
    "included, and the limit is 1 GeV.",
    "A resolution or pull width is the half-width around 0 that contains 68.3 % of the matched tracks of such "
    "particles.",
    "A vertex matches the collision that contributes the most tracks, if that is within 1 mm in z. Otherwise it is a "
    "fake. It is merged if a second collision contributes at least 2 tracks and at least 25 % of all.",
    "Vertex efficiency counts the collisions with at least 3 findable particles: above 0.9 GeV and in 4 layers.",
    "Errors are statistical. The error of a ratio ignores that the configurations process the same events.",
};

/// Returns `metric` in each configuration of `results`; null where it is missing or has different bins.
std::vector<const Metric*> collectSeries(const Results& results, const Metric& metric) {
  std::vector<const Metric*> series;
  for (const auto& configuration : results.configurations) {
    const Metric* candidate = configuration.findMetric(metric.id);
    series.push_back(candidate != nullptr && candidate->axis.edges == metric.axis.edges ? candidate : nullptr);
  }
  return series;
}

/// Returns the header rows, and one row for each scalar metric that has entries in any configuration.
std::vector<std::vector<std::string>> makeSummaryRows(const Results& results) {
  std::vector<std::vector<std::string>> rows{{""}, {"Events"}};
  for (const auto& configuration : results.configurations) {
    rows[0].push_back(configuration.name);
    rows[1].push_back(std::to_string(configuration.eventCount));
  }
  for (const Metric& metric : results.configurations.front().metrics) {
    if (!metric.isScalar()) continue;
    std::vector<std::string> row{metric.unit.empty() ? metric.title
                                                     : fmt::format("{} ({})", metric.title, metric.unit)};
    bool isMeasured = false;
    for (const Metric* seriesMetric : collectSeries(results, metric)) {
      const Measurement measurement = seriesMetric == nullptr ? Measurement{} : seriesMetric->bins.front();
      isMeasured = isMeasured || measurement.entryCount > 0;
      row.push_back(toString(measurement));
    }
    if (isMeasured) rows.push_back(std::move(row));
  }
  return rows;
}

std::string formatSummaryTable(const Results& results) {
  std::string html = R"(<h2>Summary</h2><div class="table"><table>)";
  const char* cellTag = "th";
  for (const auto& row : makeSummaryRows(results)) {
    html += "<tr>";
    for (const std::string& text : row) html += fmt::format("<{0}>{1}</{0}>", cellTag, escapeXml(text));
    html += "</tr>\n";
    cellTag = "td";
  }
  return html + "</table></div>\n";
}

template <class Texts>
std::string formatList(const Texts& texts) {
  std::string html = "<ul>";
  for (const auto& text : texts) html += fmt::format("<li>{}</li>\n", escapeXml(text));
  return html + "</ul>";
}

std::string formatRegressions(const std::vector<std::string>& regressions) {
  if (regressions.empty()) return R"(<p class="verdict">No significant loss against the baseline.</p>)";
  return fmt::format(R"(<details class="verdict loss"{}><summary>Significant losses against the baseline: {}</summary>)"
                     "{}</details>\n",
                     regressions.size() <= 20 ? " open" : "", regressions.size(), formatList(regressions));
}

/// Returns the binned metrics that have entries in any configuration of `results`.
std::vector<const Metric*> listPlottedMetrics(const Results& results) {
  const auto hasEntries = [](const Metric* metric) {
    return metric != nullptr &&
           std::ranges::any_of(metric->bins, [](const Measurement& bin) { return bin.entryCount > 0; });
  };
  std::vector<const Metric*> metrics;
  for (const Metric& metric : results.configurations.front().metrics) {
    if (!metric.isScalar() && std::ranges::any_of(collectSeries(results, metric), hasEntries))
      metrics.push_back(&metric);
  }
  return metrics;
}

std::vector<std::string> listSections(const Results& results) {
  std::vector<std::string> sections;
  for (const Metric* metric : listPlottedMetrics(results)) {
    if (!std::ranges::contains(sections, metric->section)) sections.push_back(metric->section);
  }
  return sections;
}

/// Returns the fake rate and the efficiency of `configuration` for each minimum score that any track passes.
std::vector<std::pair<double, double>> getScoreCurve(const ConfigurationResult& configuration) {
  const Metric *fakeRate = configuration.findMetric("fake_rate_by_min_score"),
               *efficiency = configuration.findMetric("efficiency_by_min_score");
  std::vector<std::pair<double, double>> curve;
  if (fakeRate == nullptr || efficiency == nullptr) return curve;
  for (std::size_t bin = 0; bin < std::min(fakeRate->bins.size(), efficiency->bins.size()); ++bin) {
    if (fakeRate->bins[bin].entryCount > 0) curve.emplace_back(fakeRate->bins[bin].value, efficiency->bins[bin].value);
  }
  return curve;
}

/// Returns the plot of efficiency against fake rate, or nothing if it would have fewer than two points.
std::string formatWorkingPoints(const Results& results) {
  std::vector<WorkingPoint> points;
  for (int index = 0; index < std::ssize(results.configurations); ++index) {
    const ConfigurationResult& configuration = results.configurations[index];
    const auto getMeasurement = [&](const char* id) {
      const Metric* metric = configuration.findMetric(id);
      return metric != nullptr ? metric->bins.front() : Measurement{};
    };
    const WorkingPoint point{.seriesIndex = index,
                             .name = configuration.name,
                             .fakeRate = getMeasurement("fake_rate"),
                             .efficiency = getMeasurement("efficiency"),
                             .curve = getScoreCurve(configuration)};
    if (point.fakeRate.entryCount > 0 && point.efficiency.entryCount > 0) points.push_back(point);
  }
  if (points.empty() || (points.size() == 1 && points.front().curve.empty())) return {};
  return fmt::format(R"(<h2>Efficiency against fake rate</h2><div class="plots"><figure>{}</figure></div>)",
                     plotEfficiencyAgainstFakeRate(points));
}

std::string formatHeader(const Results& results, const std::vector<std::string>& sections) {
  std::string html = "<header>";
  for (int index = 0; index < int(results.configurations.size()); ++index) {
    html += fmt::format("<span>{} {}</span>", drawLegendMarker(index), escapeXml(results.configurations[index].name));
  }
  html += "<nav>";
  for (std::size_t index = 0; index < sections.size(); ++index) {
    html += fmt::format(R"(<a href="#section{}">{}</a>)", index, escapeXml(sections[index]));
  }
  return html + "<a href=\"#rules\">Matching rules</a></nav></header>\n";
}

std::string formatPlots(const Results& results, const std::string& section) {
  std::string html = R"(<div class="plots">)";
  for (const Metric* metric : listPlottedMetrics(results)) {
    if (metric->section != section) continue;
    html += fmt::format("<figure><figcaption>{}</figcaption>{}</figure>\n", escapeXml(metric->title),
                        plotMetric(collectSeries(results, *metric)));
  }
  return html + "</div>\n";
}

}  // namespace

std::string formatHtmlReport(const Results& results, const std::optional<std::vector<std::string>>& regressions) {
  const ConfigurationResult& first = results.configurations.front();
  const std::vector<std::string> sections = listSections(results);
  std::string html = fmt::format("{}<h1>Quadrille validation</h1><p>Sample: {}.", kHead, escapeXml(results.sample));
  if (results.configurations.size() > 1) html += fmt::format(" Ratios are to {}.", escapeXml(first.name));
  html += "</p>\n" + formatHeader(results, sections);
  if (regressions) html += formatRegressions(*regressions);
  html += formatSummaryTable(results) + formatWorkingPoints(results);
  for (std::size_t index = 0; index < sections.size(); ++index) {
    html += fmt::format(R"(<h2 id="section{}">{}</h2>)", index, escapeXml(sections[index]));
    html += formatPlots(results, sections[index]);
  }
  return html + R"(<h2 id="rules">Matching rules</h2>)" + formatList(kMatchingRules) + "</body></html>\n";
}

std::string formatTextReport(const Results& results) {
  constexpr std::size_t kTitleWidth = 48, kMinColumnWidth = 16;
  const auto rows = makeSummaryRows(results);
  std::string text;
  for (const auto& row : rows) {
    text += fmt::format("{:<{}}", row.front(), kTitleWidth);
    for (std::size_t column = 1; column < row.size(); ++column) {
      text += fmt::format("  {:>{}}", row[column], std::max(kMinColumnWidth, rows.front()[column].size()));
    }
    text += '\n';
  }
  return text;
}

}  // namespace quadrille::report
