// Access to an output file or a truth file, event by event.
#pragma once

#include <cstddef>
#include <map>
#include <memory>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "quadrille/hdf5/results_file.h"

namespace quadrille::inspection {

/// A view of the values of one column in one event. Every `row` must be in [0, `getRowCount()`).
struct ColumnSlice {
  int getRowCount() const { return int(bytes.size() / type->bytes); }
  int getScalarsPerRow() const { return type->bytes / type->scalarBytes; }
  std::span<const std::byte> getRowBytes(int row) const {
    return bytes.subspan(std::size_t(row) * type->bytes, type->bytes);
  }
  /// Returns element `scalar` of `row`. Requires `scalar` in [0, `getScalarsPerRow()`).
  double getNumber(int row, int scalar = 0) const;
  /// Formats `row` with the shortest digits that identify each value exactly.
  std::string formatRow(int row) const;

  const ColumnType* type;
  std::span<const std::byte> bytes;
};

class StoredEvents {
 public:
  /// Loads the HDF5 library on demand and opens the file at `path`. Throws an `Error` on failure.
  explicit StoredEvents(const std::string& path);

  const hdf5::ResultsFile& getFile() const { return *file_; }
  /// Throws an `Error` if any value of the file does not match its checksum.
  void verifyAll() { file_->verifyAll(); }
  /// Returns the `index` column of the events; for a truth file, 0, 1, 2…
  std::vector<std::int64_t> readIndices();
  /// Returns whether `group` exists and has all `columns`, each with one value per row.
  bool hasColumns(const std::string& group, const std::vector<std::string>& columns) const;
  /// Throws a `ConfigurationError` if `event` is not below the file's event count.
  void requireEvent(std::int64_t event) const;

  /// Excludes all groups but `groups` from the limit on an event's size. Other groups must not be read afterwards.
  void restrictToGroups(std::set<std::string> groups) { groups_ = std::move(groups); }

  /// Returns the values of `column` of `group` in `event`, all of which must exist. Consecutive events are read
  /// together. The result is valid until another event is requested. Throws an `Error` if the event exceeds 128 MiB.
  ColumnSlice readColumn(const std::string& group, const std::string& column, std::int64_t event);
  /// Returns the row count of `group` in `event`, both of which must exist.
  int getRowCount(const std::string& group, std::int64_t event);

 private:
  /// The cached part of one group: the events [`firstEvent_`, `firstEvent_ + eventCount_`).
  struct GroupWindow {
    std::vector<std::int64_t> offsets;
    std::map<std::string, std::vector<std::byte>> columns;
  };

  GroupWindow& loadWindow(const std::string& group, std::int64_t event);

  std::unique_ptr<hdf5::ResultsFile> file_;
  std::set<std::string> groups_;
  std::int64_t firstEvent_ = 0;
  int eventCount_ = 0;
  std::map<std::string, GroupWindow> windows_;
};

/// Replaces every control character of `text` except newline with '?', so that text from a file is safe to print.
std::string replaceControlCharacters(std::string text);

}  // namespace quadrille::inspection
