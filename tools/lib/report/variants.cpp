#include "variants.h"

#include <fmt/core.h>

#include <charconv>
#include <cmath>
#include <ranges>

#include "quadrille/core/error.h"

namespace quadrille::report {

namespace {

constexpr std::size_t kMaxVariantCount = 100;

/// Whether `text` begins with MODULE.KEY=.
bool startsWithKey(std::string_view text) {
  const std::size_t end = text.find_first_of("=,");
  return end != std::string_view::npos && text[end] == '=' && text.substr(0, end).contains('.');
}

/// A comma within brackets or quotes, or one that no key follows, is part of a value.
std::vector<std::string> splitAssignments(std::string_view text) {
  std::vector<std::string> assignments(1);
  int bracketDepth = 0;
  char openQuote = 0;
  for (std::size_t index = 0; index < text.size(); ++index) {
    const char character = text[index];
    if (openQuote != 0) {
      if (character == openQuote) openQuote = 0;
    } else if (character == '"' || character == '\'') {
      openQuote = character;
    } else if (character == ',' && bracketDepth == 0 && startsWithKey(text.substr(index + 1))) {
      assignments.emplace_back();
      continue;
    } else {
      bracketDepth += int(character == '[') - int(character == ']');
    }
    if (character != ' ' || !assignments.back().empty()) assignments.back() += character;
  }
  return assignments;
}

/// Returns the numbers of `text`, which colons separate, or none if a part is not a number.
std::vector<double> parseNumberList(std::string_view text) {
  std::vector<double> numbers;
  for (const auto part : std::views::split(text, ':')) {
    const char* partEnd = part.data() + part.size();
    const auto [end, error] = std::from_chars(part.data(), partEnd, numbers.emplace_back());
    if (error != std::errc() || end != partEnd) return {};
  }
  return numbers;
}

/// Returns one assignment for each value of the range in `assignment`, or `assignment` itself if it has no range.
std::vector<std::string> expandRange(const std::string& assignment) {
  constexpr double kTolerance = 1e-9;  // in steps; keeps the last value of 0.1:0.3:0.1
  const std::size_t valueStart = assignment.find('=') + 1;
  const std::vector<double> numbers = parseNumberList(std::string_view(assignment).substr(valueStart));
  if (numbers.size() < 2) return {assignment};
  const double stepCount =
      numbers.size() == 3 && std::isfinite(numbers[2]) ? (numbers[1] - numbers[0]) / numbers[2] + kTolerance : -1;
  if (!(stepCount >= 0 && stepCount < kMaxVariantCount)) {
    throw ConfigurationError(fmt::format("--variant {}: expected a range FIRST:LAST:STEP with 1 to {} values",
                                         assignment, kMaxVariantCount));
  }
  std::vector<std::string> assignments;
  for (int index = 0; index <= int(stepCount); ++index) {
    const double value = numbers[0] + index * numbers[2];
    const bool isRoundingResidue = index > 0 && std::abs(value / numbers[2]) < kTolerance;
    assignments.push_back(fmt::format("{}{:.12g}", assignment.substr(0, valueStart), isRoundingResidue ? 0 : value));
  }
  return assignments;
}

}  // namespace

std::vector<Variant> expandVariants(const std::string& text) {
  std::vector<Variant> variants(1);
  for (const std::string& assignment : splitAssignments(text)) {
    const std::vector<std::string> alternatives = expandRange(assignment);
    std::vector<Variant> extendedVariants;
    for (const Variant& variant : variants) {
      for (const std::string& alternative : alternatives) extendedVariants.emplace_back(variant).push_back(alternative);
    }
    variants = std::move(extendedVariants);
    if (variants.size() > kMaxVariantCount) {
      throw ConfigurationError(fmt::format("--variant {}: has at least {} combinations, expected at most {}", text,
                                           variants.size(), kMaxVariantCount));
    }
  }
  return variants;
}

}  // namespace quadrille::report
