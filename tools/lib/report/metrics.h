// The results of `quadrille validate`, and their JSON format.
#pragma once

#include <cstdint>
#include <iosfwd>
#include <string>
#include <vector>

namespace quadrille::report {

struct Measurement {
  double value = 0, error = 0;
  std::int64_t entryCount = 0;  ///< If 0, `value` and `error` are meaningless.
};

/// The direction in which a metric improves.
enum class Polarity { neutral, higherIsBetter, lowerIsBetter, oneIsBest };

struct Axis {
  std::string label;
  std::vector<double> edges;
  bool isLogarithmic = false;
};

/// One measurement for each bin of `axis`. A scalar metric has no axis edges and one measurement.
struct Metric {
  bool isScalar() const { return axis.edges.empty(); }

  std::string id, section, title, unit;
  Polarity polarity = Polarity::neutral;
  Axis axis;
  std::vector<Measurement> bins;
};

struct ConfigurationResult {
  /// Returns the metric with `id`, or null.
  const Metric* findMetric(const std::string& id) const;

  std::string name;
  std::int64_t eventCount = 0;
  std::vector<Metric> metrics;
};

struct Results {
  std::string sample;  ///< Describes the kind of events. Metrics of different samples are not comparable.
  std::vector<ConfigurationResult> configurations;
};

/// Serialises `results` in the format that `fromJson` reads.
std::string toJson(const Results& results);
/// Parses `json`. Throws an `Error` that names `origin` if it is not in the format of `toJson`.
Results fromJson(std::istream& json, const std::string& origin);

/// Formats `measurement` as "91.2 ± 0.3", with a precision that follows from its error; "–" if it has no entries.
std::string toString(const Measurement& measurement);

}  // namespace quadrille::report
