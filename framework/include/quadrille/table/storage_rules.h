/// @file
/// Checks and conditions that a family of tables registers for the modules that write and read files.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "quadrille/table/table_storage.h"

namespace quadrille {

/// One event of the tables that a source has read from a file into host memory.
struct StoredEvent {
  /// Returns the event's rows of `Table`, or nothing if no entry of `tables` has that type.
  template <class Table>
  std::optional<Rows<Table>> findRows() const {
    return findIn<Table>(tables, index);
  }

  /// Returns the rows of the table that `StorageRules::conditionsTable` names, or nothing if the job does not make it.
  template <class Table>
  std::optional<Rows<Table>> findConditions() const {
    return findIn<Table>(conditions, 0);
  }

  std::span<const TableStorage* const> tables, conditions;
  int index;  ///< in the batch

 private:
  template <class Table>
  static std::optional<Rows<Table>> findIn(std::span<const TableStorage* const> storages, int event) {
    static const std::uint64_t kHash = tableType<Table>().hash();
    for (const TableStorage* table : storages) {
      if (table->type().name == Table::kName && table->type().hash() == kHash) return table->view<Table>()[event];
    }
    return std::nullopt;
  }
};

/// How stored columns are recomputed when a job reads them with different conditions.
struct ConditionsUpdate {
  std::vector<std::string> files;  ///< the entries of `StorageRules::conditionsFiles` that the columns depend on
  std::string moduleLabel;         ///< of the module that first computed the columns
  /// Recomputes the columns of `event`, which has passed `StorageRules::checkEvent`. It must be thread-safe.
  void (*updateEvent)(const StoredEvent& event) = nullptr;
};

/// A table registers these with `static constexpr auto kStorageRules = getRules;`, where `getRules` returns a
/// reference to a static `StorageRules`. They apply to each job in which a module reads or produces that table.
/// Tables that refer to each other share one object.
struct StorageRules {
  /// Throws an `Error` if `event` violates an invariant that kernels rely on. It is called before any module reads the
  /// event, and must be thread-safe. It may be null.
  void (*checkEvent)(const StoredEvent& event) = nullptr;
  /// The files in the data directory that the tables depend on. An output file records their hashes.
  std::vector<std::string> conditionsFiles;
  /// The name of the condition that `checkEvent` and `conditionsUpdate` read.
  std::string conditionsTable;
  /// It applies only in a job that makes `conditionsTable`.
  std::optional<ConditionsUpdate> conditionsUpdate;
};

}  // namespace quadrille
