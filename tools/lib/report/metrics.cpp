#include "metrics.h"

#include <fmt/core.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <istream>
#include <nlohmann/json.hpp>

#include "quadrille/core/error.h"

namespace quadrille::report {

namespace {

using Json = nlohmann::ordered_json;

constexpr int kFormatVersion = 1;
/// Indexed by `Polarity`.
constexpr std::array<std::string_view, 4> kPolarityNames{"neither", "higher", "lower", "nearer_one"};

Json writeMetric(const Metric& metric) {
  Json json{{"section", metric.section},
            {"title", metric.title},
            {"unit", metric.unit},
            {"better", kPolarityNames.at(std::size_t(metric.polarity))}};
  if (!metric.isScalar()) {
    json["axis"] = {{"label", metric.axis.label}, {"edges", metric.axis.edges}, {"log", metric.axis.isLogarithmic}};
  }
  for (const auto& bin : metric.bins) {
    json["bins"].push_back({{"value", bin.value}, {"error", bin.error}, {"entries", bin.entryCount}});
  }
  return json;
}

Metric readMetric(const std::string& id, const Json& json) {
  const auto* polarity = std::ranges::find(kPolarityNames, json.at("better").get<std::string>());
  if (polarity == kPolarityNames.end())
    throw Error(
        fmt::format("metric {} has 'better' = {}, expected one of {}", id, json.at("better").dump(), kPolarityNames));
  Metric metric{.id = id,
                .section = json.at("section"),
                .title = json.at("title"),
                .unit = json.at("unit"),
                .polarity = Polarity(polarity - kPolarityNames.begin())};
  if (json.contains("axis")) {
    const Json& axis = json.at("axis");
    metric.axis = {axis.at("label"), axis.at("edges"), axis.at("log")};
  }
  for (const Json& bin : json.at("bins")) metric.bins.push_back({bin.at("value"), bin.at("error"), bin.at("entries")});
  const std::size_t expectedBinCount = metric.isScalar() ? 1 : metric.axis.edges.size() - 1;
  if (metric.bins.size() != expectedBinCount) {
    throw Error(fmt::format("metric {} has {} bins, expected {}", id, metric.bins.size(), expectedBinCount));
  }
  return metric;
}

Results readResults(const Json& json) {
  if (json.at("format_version") != kFormatVersion) {
    throw Error(fmt::format("format_version is {}, expected {}", json.at("format_version").dump(), kFormatVersion));
  }
  Results results{json.at("sample"), {}};
  for (const Json& configuration : json.at("configurations")) {
    ConfigurationResult result{configuration.at("name"), configuration.at("events"), {}};
    for (const auto& item : configuration.at("figures").items()) {
      result.metrics.push_back(readMetric(item.key(), item.value()));
    }
    if (result.metrics.empty()) throw Error(fmt::format("configuration {} has no metrics", result.name));
    results.configurations.push_back(std::move(result));
  }
  return results;
}

}  // namespace

const Metric* ConfigurationResult::findMetric(const std::string& id) const {
  const auto position = std::ranges::find_if(metrics, [&](const Metric& metric) { return metric.id == id; });
  return position == metrics.end() ? nullptr : &*position;
}

std::string toJson(const Results& results) {
  Json json{{"format_version", kFormatVersion}, {"sample", results.sample}, {"configurations", Json::array()}};
  for (const auto& configuration : results.configurations) {
    Json metrics = Json::object();
    for (const auto& metric : configuration.metrics) metrics[metric.id] = writeMetric(metric);
    json["configurations"].push_back(
        {{"name", configuration.name}, {"events", configuration.eventCount}, {"figures", std::move(metrics)}});
  }
  return json.dump(1, ' ', false, Json::error_handler_t::replace) + "\n";
}

Results fromJson(std::istream& json, const std::string& origin) {
  try {
    return readResults(Json::parse(json));
  } catch (const std::exception& error) {
    throw Error(fmt::format("{}: is not a JSON file of quadrille validate: {}", origin, error.what()));
  }
}

std::string toString(const Measurement& measurement) {
  if (measurement.entryCount == 0) return "–";
  const double resolution = measurement.error > 0 ? measurement.error : 1e-2;
  const int decimalCount = int(std::clamp(-std::floor(std::log10(resolution / 2)), 0., 9.));
  return fmt::format("{0:.{2}f} ± {1:.{2}f}", measurement.value, measurement.error, decimalCount);
}

}  // namespace quadrille::report
