// The mapping from the columns of products to the datasets of an output file.
#pragma once

#include <string>
#include <vector>

#include "quadrille/any_table.h"

namespace quadrille::output {

struct SelectedColumn {
  static constexpr int kRowCount = -1;

  int product;
  int column;  // an index in the product's table, or `kRowCount`
  ColumnType type;
  std::string table;   // its name if it extends the group's table, and otherwise empty
  std::string module;  // the label of its producer
};

struct SelectedGroup {
  std::string name;
  int product;  // the product whose offsets the group stores
  std::vector<SelectedColumn> columns;
};

struct Selection {
  /// Each entry of `tables` is TABLE or TABLE/COLUMN. Adds the products to read to `choice`. Throws
  /// `ConfigurationError`.
  Selection(const std::vector<std::string>& tables, InputChoice& choice);

  std::vector<SelectedGroup> groups;
  /// The columns of the group `events` other than status and digest. They include `index` if the input is stored.
  std::vector<SelectedColumn> perEvent;
};

}  // namespace quadrille::output
