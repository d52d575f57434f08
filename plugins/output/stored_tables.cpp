#include "stored_tables.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <tuple>

namespace quadrille::output {
namespace {

using hdf5::kEventsGroup;

bool hasColumn(const TableType& type, const std::string& name) {
  return std::ranges::contains(type.columns, name, &ColumnType::name);
}

/// Returns whether this job produces the table `name`, or the table or column stored as LABEL.NAME or TABLE.NAME.
bool isRecomputed(const StoredHistory& history, const OutputChoice& choice, const std::string& name) {
  const std::string prefix = name.substr(0, name.find('.'));
  return findType(choice.made, prefix) != nullptr ||
         (name.contains('.') && std::ranges::contains(history.runningModules, prefix));
}

/// Returns the name of the table that `column` is read into: that of `group` or one that extends it. A column that
/// is missing from the declared type, such as one that a user has added, goes into a separate extension.
std::string findTableName(const hdf5::StoredGroup& group, const hdf5::StoredColumn& column,
                          const OutputChoice& choice) {
  const std::string table = column.table.empty() ? group.name : column.table;
  const TableType* declared =
      findType(choice.read, table) != nullptr ? findType(choice.read, table) : findType(choice.made, table);
  const bool isAdded = declared != nullptr && !hasColumn(*declared, column.type.name);
  return isAdded ? group.name + "_added" : table;
}

/// Returns whether `type` has only per-event columns, and all are in the group `events`.
bool isInEventsGroup(const hdf5::ResultsFile& file, const TableType& type) {
  return std::ranges::all_of(type.columns, [&](const ColumnType& column) {
    return column.perEvent && file.find(kEventsGroup)->find(column.name) != nullptr;
  });
}

}  // namespace

const TableType* findType(const std::vector<const TableType*>& types, const std::string& name) {
  const auto match = std::ranges::find(types, name, &TableType::name);
  return match == types.end() ? nullptr : *match;
}

TableSelection::TableSelection(const hdf5::ResultsFile& file, const StoredHistory& history, const OutputChoice& choice,
                               const std::vector<std::string>& requiredTables) {
  const auto isProduced = [&](const std::string& name) { return isRecomputed(history, choice, name); };
  for (const hdf5::StoredGroup& group : file.groups) {
    for (const hdf5::StoredColumn& column : group.columns) {
      const std::string& name = column.type.name;
      // The status and digest of an event are the framework's.
      if (group.name == kEventsGroup && (name == "status" || name == "digest")) continue;
      const std::string table = findTableName(group, column, choice);
      if (isProduced(table) || (name.contains('.') && isProduced(name))) continue;
      const bool isRead = findType(choice.read, table) != nullptr;
      if (!isRead && table != group.name && isProduced(group.name)) {
        warnings.insert(fmt::format("{}/{} is not passed on: this job recomputes its table", group.name, name));
        continue;
      }
      if (!isRead && history.isOutdated(column.table.empty() ? group.name : column.table)) {
        warnings.insert(fmt::format("{} is not passed on: it comes from results that this job replaces",
                                    table == group.name ? table : group.name + "/" + name));
        continue;
      }
      const TableType empty = table == group.name ? TableType{table} : TableType{table, group.name};
      auto& columns = tables.try_emplace(table, StoredTable{group.name, empty}).first->second.type.columns;
      if (columns.size() == TableType::kMaxColumns) {
        throw Error(fmt::format("{}: '{}' has more than {} columns", file.path, table, columns.size()));
      }
      columns.push_back(column.type);
    }
  }
  for (const TableType* declared : choice.read) {
    const std::string& name = declared->name;
    if (findType(choice.made, name) != nullptr) continue;
    if (tables.contains(name)) {
      tables.at(name).type = *declared;
    } else if (isInEventsGroup(file, *declared)) {
      tables[name] = {kEventsGroup, *declared};
    } else if (std::ranges::contains(requiredTables, name) || file.find(name) != nullptr ||
               file.skipped.contains(name)) {
      tables[name] = {name, *declared};
    }
  }
}

void TableSelection::intersect(const TableSelection& other, const OutputChoice& choice) {
  warnings.insert(other.warnings.begin(), other.warnings.end());
  const auto warnIfMissing = [&](const StoredTable& table, const ColumnType& column, const TableSelection& selection) {
    const auto counterpart = selection.tables.find(table.type.name);
    const auto isEqual = [&](const ColumnType& candidate) {
      return std::tie(candidate.name, candidate.unit, candidate.kind, candidate.bytes, candidate.shape,
                      candidate.perEvent) ==
             std::tie(column.name, column.unit, column.kind, column.bytes, column.shape, column.perEvent);
    };
    const bool isMissing =
        findType(choice.read, table.type.name) == nullptr &&
        (counterpart == selection.tables.end() || std::ranges::none_of(counterpart->second.type.columns, isEqual));
    if (isMissing)
      warnings.insert(fmt::format("{}/{} is not passed on: not every input has it, with one type and unit", table.group,
                                  column.name));
    return isMissing;
  };
  for (const auto& [name, table] : other.tables) {
    for (const ColumnType& column : table.type.columns) warnIfMissing(table, column, *this);
  }
  for (auto& [name, table] : tables)
    std::erase_if(table.type.columns, [&](const ColumnType& column) { return warnIfMissing(table, column, other); });
  std::erase_if(tables, [](const auto& entry) { return entry.second.type.columns.empty(); });
}

void requireColumns(const hdf5::ResultsFile& file, const StoredTable& table) {
  const auto requireSupported = [&](const std::string& name) {
    if (file.skipped.contains(name)) throw Error(fmt::format("{}: {} {}", file.path, name, file.skipped.at(name)));
  };
  requireSupported(table.group);
  const hdf5::StoredGroup* group = file.find(table.group);
  if (group == nullptr) throw Error(fmt::format("{}: has no table '{}' to start from", file.path, table.group));
  for (const ColumnType& column : table.type.columns) {
    const std::string name = table.group + "/" + column.name;
    requireSupported(name);
    const hdf5::StoredColumn* match = group->find(column.name);
    if (match == nullptr) throw Error(fmt::format("{}: {} is missing", file.path, name));
    if (match->type.perEvent != column.perEvent) {
      throw Error(fmt::format("{}: {} must have one value per {}", file.path, name, column.perEvent ? "event" : "row"));
    }
    hdf5::requireReadableAs(match->type, column, fmt::format("{}: {}", file.path, name));
  }
}

}  // namespace quadrille::output
