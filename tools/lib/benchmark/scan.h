// The parameter combinations of a benchmark scan.
#pragma once

#include <array>
#include <optional>
#include <string>
#include <vector>

namespace quadrille::benchmark {

enum Axis : std::size_t { kJobs, kThreads, kStreams, kBatch, kAxisCount };

inline constexpr std::array<const char*, kAxisCount> kAxisNames{"jobs", "threads", "streams", "batch"};

struct ScanPoint {
  /// Returns a text such as "jobs 2, batch 64, MPS".
  std::string describe() const;

  std::array<std::optional<int>, kAxisCount> values;  ///< By `Axis`. An empty value selects the job's default.
  bool mps = false;
};

/// Parses `text`, a list such as "1,2,4" whose entries may be ranges: "1-4", "2-16+2" or "16-256x2". Drops duplicates.
/// Throws a `ConfigurationError` that names `option` if `text` is malformed or a value is outside [`minValue`,
/// `maxValue`].
std::vector<int> parseValueList(const std::string& option, const std::string& text, int minValue, int maxValue);

/// Returns the Cartesian product of `mpsModes` and `axes`, with `mpsModes` varying slowest. An axis without values is
/// left empty in every point. Throws a `ConfigurationError` if the product has more than 10,000 points.
std::vector<ScanPoint> makeScanPoints(const std::array<std::vector<int>, kAxisCount>& axes,
                                      const std::vector<bool>& mpsModes);

}  // namespace quadrille::benchmark
