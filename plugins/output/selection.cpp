#include "selection.h"

#include <fmt/core.h>

#include <algorithm>

#include "quadrille/core/describe.h"
#include "quadrille/core/error.h"
#include "quadrille/hdf5/results_file.h"

namespace quadrille::output {
namespace {

using Product = InputChoice::Product;
using Columns = std::vector<SelectedColumn>;

bool hasName(const Columns& columns, const std::string& name) {
  return std::ranges::any_of(columns, [&](const auto& column) { return column.type.name == name; });
}

/// Returns the columns of `table`, followed by those of the tables that extend it.
Columns listColumns(const Product& table, const InputChoice& choice) {
  Columns columns;
  const auto addColumns = [&](const Product& product) {
    for (int index = 0; index < std::ssize(product.type->columns); ++index) {
      ColumnType type = product.type->columns[index];
      if (hasName(columns, type.name) || type.name == hdf5::kOffsets) type.name = product.name + "." + type.name;
      columns.push_back({product.id, index, type, product.id == table.id ? "" : product.type->name, product.module});
    }
  };
  addColumns(table);
  for (const Product& other : choice.products) {
    if (other.extends == table.id) addColumns(other);
  }
  return columns;
}

/// A parsed entry TABLE or TABLE/COLUMN.
struct Entry {
  Entry(const std::string& text, const InputChoice& choice) {
    const std::size_t slash = text.find('/');
    table = choice.find(text.substr(0, slash));
    if (table == nullptr) return;
    columns = listColumns(*table, choice);
    namesColumn = slash != std::string::npos;
    if (!namesColumn) return;

    const std::string name = text.substr(slash + 1);
    std::vector<std::string> names;
    for (const SelectedColumn& column : columns) names.push_back(column.type.name);
    std::erase_if(columns, [&](const SelectedColumn& column) { return column.type.name != name; });
    if (columns.empty()) {
      throw ConfigurationError(
          fmt::format("'{}' has no column '{}'{}", table->name, name, formatSuggestion(name, names)));
    }
  }

  const Product* table;  // null if it is missing from the input
  Columns columns;
  bool namesColumn = false;
};

std::vector<SelectedGroup> selectGroups(const std::vector<std::string>& tables, const InputChoice& choice) {
  std::vector<SelectedGroup> groups;
  for (const std::string& text : tables) {
    const Entry entry(text, choice);
    if (entry.table == nullptr) continue;
    if (entry.table->type->name == hdf5::kEventsGroup) {
      throw ConfigurationError(fmt::format("cannot write '{}': the name is reserved for the per-event group", text));
    }
    if (hdf5::isTotalsGroup(entry.table->type->name)) {
      throw ConfigurationError(fmt::format("cannot write '{}': the name is reserved for histograms and counts", text));
    }
    auto group = std::ranges::find_if(groups, [&](auto& candidate) { return candidate.product == entry.table->id; });
    if (group == groups.end()) {
      const auto hasSameName = [&](const SelectedGroup& other) { return other.name == entry.table->type->name; };
      const bool isDuplicateName = std::ranges::any_of(groups, hasSameName);
      group =
          groups.insert(group, {isDuplicateName ? entry.table->name : entry.table->type->name, entry.table->id, {}});
    }
    for (const SelectedColumn& column : entry.columns) {
      if (!hasName(group->columns, column.type.name)) group->columns.push_back(column);
    }
  }
  return groups;
}

Columns selectPerEvent(const InputChoice& choice) {
  Columns columns;
  for (const std::string& text : choice.workflow.products("write_per_event")) {
    const Entry entry(text, choice);
    if (entry.table == nullptr) continue;
    const SelectedColumn count{entry.table->id, SelectedColumn::kRowCount,
                               hdf5::makeColumnType<int>(text.contains('.') ? entry.table->name : text), ""};
    const SelectedColumn& column = entry.namesColumn ? entry.columns.front() : count;
    const std::string& name = column.type.name;
    if (entry.namesColumn && !column.type.perEvent) {
      throw ConfigurationError(
          fmt::format("workflow.write_per_event: '{}' is a row column, but a per-event column is expected", text));
    }
    if (hasName(columns, name) || name == "index" || name == "status" || name == "digest" || name == hdf5::kOffsets) {
      throw ConfigurationError(fmt::format("workflow.write_per_event: the name '{}' is reserved or used twice", name));
    }
    columns.push_back(column);
  }
  // Pass on the stored per-event columns that this job does not recompute.
  for (const Product& stored : choice.products) {
    if (stored.type->name != hdf5::kEventsGroup) continue;
    for (const SelectedColumn& column : listColumns(stored, choice)) {
      if (column.type.perEvent && !hasName(columns, column.type.name)) columns.push_back(column);
    }
  }
  return columns;
}

}  // namespace

Selection::Selection(const std::vector<std::string>& tables, InputChoice& choice)
    : groups(selectGroups(tables, choice)), perEvent(selectPerEvent(choice)) {
  for (const SelectedGroup& group : groups) {
    choice.headers.push_back(group.product);
    for (const SelectedColumn& column : group.columns) choice.whole.push_back(column.product);
  }
  for (const SelectedColumn& column : perEvent) choice.headers.push_back(column.product);
}

}  // namespace quadrille::output
