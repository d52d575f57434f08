// Selecting the tables that a job reads from an output file.
#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "quadrille/any_table.h"
#include "quadrille/hdf5/results_file.h"
#include "stored_history.h"

namespace quadrille::output {

struct StoredTable {
  std::string group;
  TableType type;
};

/// Returns the entry of `types` with the `name`, or null.
const TableType* findType(const std::vector<const TableType*>& types, const std::string& name);

struct TableSelection {
  /// Selects each table of `file` that no module of `choice` produces, with the type that a module declares for it.
  /// An entry of `requiredTables` that a module reads is selected even if it is missing, so that the error names the
  /// file.
  TableSelection(const hdf5::ResultsFile& file, const StoredHistory& history, const OutputChoice& choice,
                 const std::vector<std::string>& requiredTables);

  /// Removes each column that no module reads and that is in only one of this selection and `other`.
  void intersect(const TableSelection& other, const OutputChoice& choice);

  std::map<std::string, StoredTable> tables;  // by name
  std::set<std::string> warnings;             // one for each omitted table or column
};

/// Throws an `Error` unless `file` has each column of `table`, with its shape and unit.
void requireColumns(const hdf5::ResultsFile& file, const StoredTable& table);

}  // namespace quadrille::output
