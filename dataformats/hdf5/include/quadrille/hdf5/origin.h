/// @file
/// The root attributes that record the provenance of an output file.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <sstream>
#include <string>
#include <vector>

namespace quadrille::hdf5 {

inline constexpr auto kConfigAttribute = "config", kConditionsAttribute = "conditions_sha256",
                      kIncompleteAttribute = "incomplete", kFingerprintsAttribute = "input_fingerprints",
                      kRangeAttribute = "input_range", kFailuresAttribute = "failures",
                      kDependenciesAttribute = "dependencies";
/// Present only in a truth file.
inline constexpr auto kDescriptionAttribute = "description";

/// The range of input events that a run has processed, including those that a filter has rejected.
struct InputRange {
  /// Returns nothing unless `text` is a result of `toString`.
  static std::optional<InputRange> parse(const std::string& text) {
    constexpr std::uint64_t kMaxEvents = std::uint64_t(1) << 60U;
    InputRange range{.hasEndedEarly = text.ends_with(kEndedEarly)};
    std::string word;
    std::istringstream(text) >> range.count >> word >> word >> range.first;
    const bool isValid = std::uint64_t(range.count) < kMaxEvents && std::uint64_t(range.first) < kMaxEvents;
    return isValid && range.toString() == text ? std::optional(range) : std::nullopt;
  }

  std::string toString() const {
    return std::to_string(count) + " events from " + std::to_string(first) + (hasEndedEarly ? kEndedEarly : "");
  }
  std::int64_t end() const { return first + count; }

  static constexpr auto kEndedEarly = ", ended early";

  std::int64_t first = 0, count = 0;
  bool hasEndedEarly = false;  ///< because of a signal, a time limit or an error
};

/// Splits `text` at line breaks. An empty `text` gives one empty line.
inline std::vector<std::string> splitLines(const std::string& text) {
  std::vector<std::string> lines;
  std::istringstream stream(text + '\n');
  for (std::string line; std::getline(stream, line);) lines.push_back(line);
  return lines;
}

/// Returns the name under which an output file stores `attribute` of its input file `inputIndex`.
inline std::string getInputAttributeName(std::size_t inputIndex, const std::string& attribute) {
  return "input" + std::to_string(inputIndex) + "." + attribute;
}

}  // namespace quadrille::hdf5
