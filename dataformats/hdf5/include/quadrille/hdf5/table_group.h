/// @file
/// Writing and reading one table event by event.
#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <span>
#include <vector>

#include "quadrille/hdf5/file.h"

namespace quadrille::hdf5 {

/// A table in a file: a group with a dataset for each row column, and `offsets`, which has one entry for each event
/// and one for the end. Per-event columns are not stored.
class QD_EXPORT TableGroup {
 public:
  /// Creates the group `type.name` in `file`.
  static TableGroup create(File& file, const TableType& type);
  /// Opens the group `type.name`. Throws an `Error` unless its offsets ascend from 0 to the length of each column.
  static TableGroup open(const File& file, const TableType& type);

  std::int64_t getEventCount() const { return std::ssize(offsets_) - 1; }
  int getRowCount(std::int64_t event) const { return int(offsets_.at(event + 1) - offsets_.at(event)); }

  /// Appends an event of `rowCount` rows. `columns` has the address of its first value in each column of the table.
  void append(std::span<void* const> columns, int rowCount);
  /// Reads `event` into `columns`, each of which must have a capacity of `getRowCount(event)` values.
  void read(std::int64_t event, std::span<void* const> columns) const;

  /// Returns the `columns` argument of `append` and `read` for `rows`.
  template <class Table>
  static auto getColumnPointers(const Rows<Table>& rows) {
    const auto columns =
        std::bit_cast<std::array<quadrille::Column<std::byte, "">, kColumnCount<Table>>>(*rows.operator->());
    std::array<void*, kColumnCount<Table>> pointers{};
    for (std::size_t index = 0; index < pointers.size(); ++index) pointers[index] = columns[index].data;
    return pointers;
  }

 private:
  struct Column {
    std::size_t index;  // in the table
    Dataset dataset;
  };

  explicit TableGroup(Dataset offsets) : storedOffsets_(std::move(offsets)) {}

  Dataset storedOffsets_;
  std::vector<std::int64_t> offsets_;
  std::vector<Column> columns_;
};

}  // namespace quadrille::hdf5
