#include "failure_record.h"

#include <fmt/core.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "quadrille/hdf5/origin.h"

namespace quadrille::output {

FailureRecord::FailureRecord(const std::string& text) {
  for (const std::string& line : hdf5::splitLines(text)) lines_.insert(line);
  lines_.erase("");
}

void FailureRecord::add(const FailureCause& cause) {
  lines_.insert(fmt::format("{}: {}: {}", cause.status, cause.module, cause.limit));
}

FailureRecord FailureRecord::select(std::uint32_t status) const {
  FailureRecord selected;
  const std::string prefix = fmt::format("{}: ", status);
  for (auto line = lines_.lower_bound(prefix); line != lines_.end() && line->starts_with(prefix); ++line)
    selected.lines_.insert(*line);
  return selected;
}

bool FailureRecord::isSetOnlyBy(std::uint32_t status, const std::vector<std::string>& labels) const {
  const FailureRecord causes = select(status);
  return !causes.empty() && std::ranges::all_of(causes.lines_, [&](const std::string& line) {
    return std::ranges::any_of(
        labels, [&](const std::string& label) { return line.starts_with(fmt::format("{}: {}: ", status, label)); });
  });
}

std::string FailureRecord::toString() const { return fmt::to_string(fmt::join(lines_, "\n")); }

}  // namespace quadrille::output
