#include "quadrille/core/describe.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cctype>
#include <iterator>
#include <numeric>
#include <ranges>

#include "config/parameters.h"
#include "quadrille/module.h"

namespace quadrille {
namespace {

/// Returns the case-insensitive Levenshtein distance.
std::size_t computeEditDistance(const std::string& lhs, const std::string& rhs) {
  std::vector<std::size_t> row(rhs.size() + 1);
  std::ranges::iota(row, 0);
  for (const unsigned char character : lhs) {
    std::size_t diagonal = row[0]++;
    for (std::size_t j = 1; j < row.size(); ++j) {
      const bool isMatch = std::tolower(character) == std::tolower(static_cast<unsigned char>(rhs[j - 1]));
      diagonal = std::exchange(row[j], std::min({row[j] + 1, row[j - 1] + 1, diagonal + (isMatch ? 0 : 1)}));
    }
  }
  return row.back();
}

std::string joinColumnNames(const TableType& type) {
  return fmt::to_string(fmt::join(type.columns | std::views::transform(&ColumnType::name), ", "));
}

/// Returns `name` in lower case, without dashes.
std::string normalizeName(const std::string& name) {
  std::string result;
  for (const unsigned char character : name) {
    if (character != '-') result += char(std::tolower(character));
  }
  return result;
}

/// Whether the two names have at least two thirds of their characters in common. A small edit distance alone is not
/// enough, because any two short names have one.
bool haveSimilarCharacters(std::string lhs, std::string rhs) {
  std::ranges::sort(lhs);
  std::ranges::sort(rhs);
  std::string common;
  std::ranges::set_intersection(lhs, rhs, std::back_inserter(common));
  return 3 * common.size() >= 2 * std::max(lhs.size(), rhs.size());
}

}  // namespace

std::string getModuleKind(const Module& module) {
  if (dynamic_cast<const Source*>(&module) != nullptr) return "source";
  if (dynamic_cast<const ConditionsSource*>(&module) != nullptr) return "conditions";
  if (dynamic_cast<const BatchSink*>(&module) != nullptr) return "sink";
  if (dynamic_cast<const Analyser*>(&module) != nullptr) return "analyser";
  const auto& outputs = module.declarations().outputs;
  const auto isDecision = [](const OutputPort* output) { return output->kind == OutputPort::Kind::decision; };
  return std::ranges::any_of(outputs, isDecision) ? "filter" : "producer";
}

std::string describe(const Module& module) {
  std::string text;
  for (const InputPort* input : module.declarations().inputs) {
    const bool isRenamed = input->name != input->type->name;
    text += fmt::format("  reads  {}{}{}\n", input->type->name, isRenamed ? ", as " + input->name : "",
                        input->kind == InputPort::Kind::condition ? " (condition)" : "");
  }
  for (const OutputPort* output : module.declarations().outputs) {
    if (output->isMask()) continue;
    text += fmt::format("  makes  {}{}: {}\n", output->type->name,
                        output->kind == OutputPort::Kind::optional ? " (if read)" : "", joinColumnNames(*output->type));
  }
  for (const TotalPort* port : module.declarations().totals) {
    const auto& axis = port->total.axis;
    const std::string bins =
        axis ? fmt::format(" ({} bins from {} to {})", axis->bins, axis->lowerEdge, axis->upperEdge) : "";
    text += fmt::format("  {} {}{}: {}\n", axis ? "fills " : "counts", port->total.name, bins, port->total.help);
  }
  for (const ParameterInfo& parameter : module.declarations().parameters) {
    text += fmt::format("  {} = {}\n      {}; {}\n", parameter.key, toString(getParameterValue(parameter)),
                        parameter.help, describeAcceptedValues(parameter));
  }
  return text;
}

std::string formatSuggestion(const std::string& name, const std::vector<std::string>& knownNames) {
  constexpr std::size_t kMinSubstringLength = 3, kMaxEditDistance = 3;
  const std::string normalized = normalizeName(name);
  std::vector<std::string> similarNames, containingNames;
  for (const std::string& knownName : knownNames) {
    const std::string candidate = normalizeName(knownName);
    if (haveSimilarCharacters(normalized, candidate) && computeEditDistance(name, knownName) <= kMaxEditDistance)
      similarNames.push_back(knownName);
    if (normalized.size() >= kMinSubstringLength && candidate.contains(normalized))
      containingNames.push_back(knownName);
  }
  const std::vector<std::string>& candidates = similarNames.empty() ? containingNames : similarNames;
  const auto nearest = std::ranges::min_element(
      candidates, {}, [&](const std::string& other) { return computeEditDistance(name, other); });
  return nearest == candidates.end() ? "" : fmt::format("; did you mean '{}'?", *nearest);
}

}  // namespace quadrille
