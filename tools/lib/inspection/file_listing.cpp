#include "file_listing.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cmath>

#include "quadrille/hdf5/origin.h"
#include "support/text_table.h"

namespace quadrille::inspection {
namespace {

std::string formatTypeName(const ColumnType& type) {
  const char* kind = type.kind == ScalarKind::floating        ? "float"
                     : type.kind == ScalarKind::signedInteger ? "int"
                                                              : "uint";
  std::string name = fmt::format("{}{}", kind, 8 * type.scalarBytes);
  for (const int extent : type.shape) name += fmt::format("[{}]", extent);
  return name;
}

std::string listGroup(const hdf5::StoredGroup& group, std::int64_t eventCount) {
  const bool hasRows =
      group.name == hdf5::kEventsGroup ||
      std::ranges::any_of(group.columns, [](const hdf5::StoredColumn& column) { return !column.type.perEvent; });
  std::string text = hasRows ? fmt::format("\n{}: {} rows, {:.2f} per event\n", group.name, group.rowCount,
                                           double(group.rowCount) / double(std::max<std::int64_t>(eventCount, 1)))
                             : fmt::format("\n{}:\n", group.name);
  for (const hdf5::StoredColumn& column : group.columns) {
    const bool needsPerEventNote = column.type.perEvent && group.name != hdf5::kEventsGroup;
    text += fmt::format("  {:<16} {:<12} {:<10} {:>14} bytes{}\n", column.type.name, formatTypeName(column.type),
                        column.type.unit, column.storedBytes, needsPerEventNote ? ", one value per event" : "");
  }
  return text;
}

std::string listTotal(const Total& total) {
  const auto& counts = total.counts;
  if (!total.axis) return fmt::format("\ncount {}: {}\n", total.name, counts.front());
  return fmt::format("\nhistogram {}: {} bins from {} to {}, underflow {}, overflow {}\n  {}\n", total.name,
                     total.axis->bins, total.axis->lowerEdge, total.axis->upperEdge, counts.front(), counts.back(),
                     fmt::join(counts.begin() + 1, counts.end() - 1, " "));
}

/// Returns the frequency of each value of `column` over all events; empty if the column does not exist.
std::map<int, std::int64_t> countValues(StoredEvents& stored, const std::string& group, const std::string& column) {
  std::map<int, std::int64_t> counts;
  const hdf5::StoredGroup* storedGroup = stored.getFile().find(group);
  if (storedGroup == nullptr || storedGroup->find(column) == nullptr) return counts;
  for (std::int64_t event = 0; event < stored.getFile().eventCount; ++event) {
    const ColumnSlice values = stored.readColumn(group, column, event);
    for (int row = 0; row < values.getRowCount(); ++row)
      ++counts[int(std::fmin(std::fmax(values.getNumber(row), -2e9), 2e9))];
  }
  return counts;
}

}  // namespace

std::string describeErrors(const std::map<int, std::int64_t>& countByCode) {
  std::int64_t total = 0;
  std::vector<std::string> parts;
  for (const auto& [code, count] : countByCode) {
    total += count;
    parts.push_back(fmt::format("code {}: {}", code, count));
  }
  return total == 0 ? "none" : fmt::format("{} ({})", total, fmt::join(parts, ", "));
}

std::string listFile(StoredEvents& stored) {
  const hdf5::ResultsFile& file = stored.getFile();
  stored.verifyAll();
  std::string text = fmt::format("{}: {} file with {} events\n", file.path,
                                 file.isTruthFile() ? "a truth" : "an output", file.eventCount);
  stored.restrictToGroups({hdf5::kEventsGroup, "errors"});
  std::map<int, std::int64_t> failures = countValues(stored, hdf5::kEventsGroup, "status");
  failures.erase(0);
  if (!file.isTruthFile()) text += fmt::format("Failed events: {}\n", describeErrors(failures));
  if (stored.hasColumns("errors", {"code"}))
    text += fmt::format("Errors: {}\n", describeErrors(countValues(stored, "errors", "code")));
  for (const auto& [name, value] : file.attributes) {
    if (name.ends_with(hdf5::kConfigAttribute) || name.ends_with(hdf5::kDependenciesAttribute) || value.empty())
      continue;
    const bool isMultiline = value.contains('\n');
    text += fmt::format("{}:{}{}{}", name, isMultiline ? "\n" : " ", value, value.ends_with('\n') ? "" : "\n");
  }
  for (const hdf5::StoredGroup& group : file.groups) text += listGroup(group, file.eventCount);
  for (const Total& total : stored.getFile().readTotals()) text += listTotal(total);
  for (const auto& [name, cause] : file.skipped) text += fmt::format("\nskipped: {} {}\n", name, cause);
  for (const auto& [name, value] : file.attributes) {
    if (!name.ends_with(hdf5::kConfigAttribute)) continue;
    text += fmt::format("\n{}:\n{}", name == hdf5::kConfigAttribute ? "Configuration" : name, value);
  }
  return replaceControlCharacters(text);
}

std::string dumpEvent(StoredEvents& stored, std::int64_t event) {
  stored.requireEvent(event);
  std::string text = fmt::format("Event {} of {}\n", event, stored.getFile().path);
  for (const hdf5::StoredGroup& group : stored.getFile().groups) {
    const int rowCount = stored.getRowCount(group.name, event);
    text += group.name == hdf5::kEventsGroup ? "\nevents:\n" : fmt::format("\n{}: {} rows\n", group.name, rowCount);
    std::vector<support::TextRow> lines{{"row"}};
    for (int row = 0; row < rowCount; ++row) lines.push_back({std::to_string(row)});
    for (const hdf5::StoredColumn& column : group.columns) {
      const ColumnSlice values = stored.readColumn(group.name, column.type.name, event);
      if (column.type.perEvent) {
        text += fmt::format("  {} = {}\n", column.type.name, values.formatRow(0));
        continue;
      }
      lines[0].push_back(column.type.name);
      for (int row = 0; row < rowCount; ++row) lines[row + 1].push_back(values.formatRow(row));
    }
    if (lines[0].size() > 1 && rowCount > 0) text += support::formatTable(lines, false);
  }
  return replaceControlCharacters(text);
}

}  // namespace quadrille::inspection
