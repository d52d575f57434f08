#include "dependency_record.h"

#include <fmt/core.h>

#include <algorithm>
#include <string_view>

#include "quadrille/hdf5/origin.h"

namespace quadrille::output {
namespace {

constexpr std::string_view kArrow = " <- ";
/// As an item, it matches every item without an entry of its own. As a label, it matches every module.
constexpr auto kWildcard = "*";

}  // namespace

DependencyRecord::DependencyRecord(const hdf5::Attributes& attributes) {
  const auto stored = attributes.find(hdf5::kDependenciesAttribute);
  if (stored == attributes.end()) {
    // A file of version 0.1 has no record, so only the dependencies of its built-in tables are known.
    labelsByItem_[kWildcard] = {kWildcard};
    for (const char* item :
         {"events", "errors", "digis", "digis.*", "clusters", "hits", "true_hits", "true_particles", "true_vertices"})
      labelsByItem_[item] = {"source"};
    for (const char* item : {"candidates", "tracks"}) labelsByItem_[item] = {"hits", "candidates", item};
    return;
  }
  for (const std::string& line : hdf5::splitLines(stored->second)) {
    const std::size_t arrow = line.find(kArrow);
    if (arrow != std::string::npos) labelsByItem_[line.substr(0, arrow)].insert(line.substr(arrow + kArrow.size()));
  }
}

void DependencyRecord::add(const DependencyRecord& other) {
  for (const auto& [item, labels] : other.labelsByItem_) labelsByItem_[item].insert(labels.begin(), labels.end());
}

bool DependencyRecord::dependsOnAny(const std::string& item, const std::set<std::string>& labels) const {
  const auto entry = labelsByItem_.find(labelsByItem_.contains(item) ? item : kWildcard);
  return entry != labelsByItem_.end() && std::ranges::any_of(labels, [&](const std::string& label) {
           return entry->second.contains(label) || entry->second.contains(kWildcard);
         });
}

std::string DependencyRecord::toString() const {
  std::string lines;
  for (const auto& [item, labels] : labelsByItem_) {
    for (const std::string& label : labels) lines += fmt::format("{}{}{}\n", item, kArrow, label);
  }
  return lines;
}

}  // namespace quadrille::output
