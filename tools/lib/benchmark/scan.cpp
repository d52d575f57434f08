#include "scan.h"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>

#include "quadrille/core/error.h"

namespace quadrille::benchmark {
namespace {

constexpr std::size_t kMaxPointCount = 10000;

void checkPointCount(std::size_t count) {
  if (count > kMaxPointCount)
    throw ConfigurationError(
        fmt::format("the scan has at least {} points, expected at most {}", count, kMaxPointCount));
}

bool consumePrefix(std::string_view& text, std::string_view prefix) {
  if (!text.starts_with(prefix)) return false;
  text.remove_prefix(prefix.size());
  return true;
}

/// Returns -1, which is outside every valid range, if `text` does not start with an integer.
long consumeInteger(std::string_view& text) {
  int number = -1;
  text.remove_prefix(std::from_chars(text.data(), text.data() + text.size(), number).ptr - text.data());
  return number;
}

}  // namespace

std::string ScanPoint::describe() const {
  std::string text;
  for (std::size_t axis = 0; axis < kAxisCount; ++axis) {
    if (values[axis]) text += fmt::format("{}{} {}", text.empty() ? "" : ", ", kAxisNames[axis], *values[axis]);
  }
  return mps ? text + ", MPS" : text;
}

std::vector<int> parseValueList(const std::string& option, const std::string& text, int minValue, int maxValue) {
  const auto requireValid = [&](bool condition) {
    if (condition) return;
    throw ConfigurationError(
        fmt::format("--{} takes integers from {} to {}, such as 4, 1,2,4, 1-4, 2-16+2 or 2-16x2, not '{}'", option,
                    minValue, maxValue, text));
  };
  std::vector<int> values;
  std::string_view remaining = text;
  do {
    const long first = consumeInteger(remaining);
    const bool isRange = consumePrefix(remaining, "-") || consumePrefix(remaining, "..");
    const long last = isRange ? consumeInteger(remaining) : first;
    const bool isGeometric = isRange && consumePrefix(remaining, "x");
    const long step = isGeometric || (isRange && consumePrefix(remaining, "+")) ? consumeInteger(remaining) : 1;
    requireValid(minValue <= first && first <= last && last <= maxValue &&
                 (isGeometric ? step >= 2 && first > 0 : step >= 1));
    for (long value = first; value <= last; value = isGeometric ? value * step : value + step) {
      if (!std::ranges::contains(values, value)) values.push_back(int(value));
      checkPointCount(values.size());
    }
  } while (consumePrefix(remaining, ","));
  requireValid(remaining.empty());
  return values;
}

std::vector<ScanPoint> makeScanPoints(const std::array<std::vector<int>, kAxisCount>& axes,
                                      const std::vector<bool>& mpsModes) {
  std::vector<ScanPoint> points;
  points.reserve(mpsModes.size());
  for (const bool usesMps : mpsModes) points.push_back({.mps = usesMps});
  for (std::size_t axis = 0; axis < kAxisCount; ++axis) {
    if (axes[axis].empty()) continue;
    checkPointCount(points.size() * axes[axis].size());
    std::vector<ScanPoint> expanded;
    for (const ScanPoint& point : points) {
      for (const int value : axes[axis]) expanded.emplace_back(point).values[axis] = value;
    }
    points = std::move(expanded);
  }
  return points;
}

}  // namespace quadrille::benchmark
