/// @file
/// Reading an output file, whose format docs/output.md specifies.
///
/// The interface is virtual and has one entry point, so that a program can load the library on demand.
#pragma once

#include <algorithm>
#include <cstdint>
#include <map>
#include <memory>
#include <set>
#include <string>
#include <vector>

#include "quadrille/core/error.h"
#include "quadrille/module/total.h"
#include "quadrille/table/table_type.h"

namespace quadrille::hdf5 {

inline constexpr int kResultsFormat = 1;
inline constexpr auto kEventsGroup = "events", kOffsets = "offsets";
/// A dataset attribute: the table that the column belongs to, if that table extends the group's table.
inline constexpr auto kTableAttribute = "table";
/// A dataset attribute with the value "event", which marks a per-event column.
inline constexpr auto kRowsAttribute = "one_value_per";

/// The groups that contain the totals of the job. They are not tables.
inline constexpr auto kHistogramsGroup = "histograms", kCountsGroup = "counts";
inline bool isTotalsGroup(const std::string& group) { return group == kHistogramsGroup || group == kCountsGroup; }

/// Returns the type of a row column `name` with one `Number` in each row.
template <class Number>
ColumnType makeColumnType(const std::string& name) {
  ColumnType type{name, "", ScalarKind::opaque, 1, {}, sizeof(Number), false};
  detail::describeValue<Number>(type);
  return type;
}

/// Throws an `Error` that starts with `subject` if the shape or unit of `stored` differs from that of `expected`. An
/// empty unit matches any unit.
inline void requireReadableAs(const ColumnType& stored, const ColumnType& expected, const std::string& subject) {
  const auto formatShape = [](const ColumnType& type) {
    std::string text;
    for (const int size : type.shape) text += "[" + std::to_string(size) + "]";
    return text.empty() ? "scalar" : text;
  };
  if (stored.shape != expected.shape) {
    throw Error(subject + ": has the row shape " + formatShape(stored) + ", but " + formatShape(expected) +
                " is expected");
  }
  if (stored.unit.empty() || expected.unit.empty() || stored.unit == expected.unit) return;
  throw Error(subject + ": has the unit '" + stored.unit + "', but '" + expected.unit + "' is expected");
}

/// Returns whether `a` and `b` have the same bins. A histogram that lacks only the last bins of the other, and has no
/// overflow, is first extended with empty bins. A histogram by code thus stays comparable when codes are added.
inline bool alignBins(Total& a, Total& b) {
  if (!a.axis || !b.axis) return !a.axis && !b.axis && a.counts.size() == b.counts.size();
  Total& shorter = a.axis->bins < b.axis->bins ? a : b;
  const Binning axis = *(a.axis->bins < b.axis->bins ? b : a).axis;
  if (shorter.axis->lowerEdge != axis.lowerEdge || shorter.axis->upperEdge != axis.edge(shorter.axis->bins))
    return false;
  if (shorter.axis->bins < axis.bins && shorter.counts.back() != 0) return false;
  shorter.axis = axis;
  shorter.counts.resize(axis.bins + 2);
  return true;
}

/// A dataset of a `StoredGroup`.
struct StoredColumn {
  ColumnType type;
  std::string table;  ///< empty if the column belongs to the group's own table
  std::int64_t storedBytes;
};

/// The group that stores a table and the tables that extend it.
struct StoredGroup {
  std::string name;
  std::vector<StoredColumn> columns;  ///< without the offsets
  std::int64_t rowCount;

  /// Returns the column `columnName`, or null.
  const StoredColumn* find(const std::string& columnName) const {
    const auto match =
        std::ranges::find_if(columns, [&](const auto& column) { return column.type.name == columnName; });
    return match == columns.end() ? nullptr : &*match;
  }
};

/// An output file, or a truth file, which has no group `events`. Dataset lengths are checked on opening, and checksums
/// and offsets on reading. Not thread-safe.
class ResultsFile {
 public:
  virtual ~ResultsFile() = default;

  /// Returns the first row in `group` of each of `count` events from `firstEvent`, followed by the end of the last.
  virtual std::vector<std::int64_t> readOffsets(const std::string& group, std::int64_t firstEvent, int count) = 0;
  /// Returns how many events from `firstEvent`, up to `maxCount`, have at most `maxBytes` of rows in `groupNames`. Use
  /// it to bound memory, since a small compressed file can contain any number of rows. The count stops before corrupt
  /// offsets. If those of `firstEvent` are corrupt, it throws an `Error`.
  virtual int countEventsWithin(int maxBytes, const std::set<std::string>& groupNames, std::int64_t firstEvent,
                                int maxCount) = 0;
  /// Reads `rowCount` rows from `firstRow` of `group/type.name` into `values`, converted to `type`. The rows of a
  /// per-event column are events.
  virtual void read(const std::string& group, const ColumnType& type, std::int64_t firstRow, std::int64_t rowCount,
                    void* values) = 0;
  /// Verifies the checksums of every column for `count` events from `firstEvent`.
  virtual void verifyEvents(std::int64_t firstEvent, int count) = 0;
  /// Verifies every checksum of the file.
  virtual void verifyAll() = 0;
  /// Returns the histograms and counts of the modules. Each `name` is LABEL.NAME.
  virtual std::vector<Total> readTotals() const = 0;

  bool isTruthFile() const { return find(kEventsGroup) == nullptr; }

  /// Returns the group `groupName`, or null.
  const StoredGroup* find(const std::string& groupName) const {
    const auto match = std::ranges::find(groups, groupName, &StoredGroup::name);
    return match == groups.end() ? nullptr : &*match;
  }

  std::string path;
  std::int64_t eventCount = 0;
  std::map<std::string, std::string> attributes;
  std::vector<StoredGroup> groups;  ///< sorted by name
  /// The reason for skipping each object that is neither a table nor a total, by its path in the file.
  std::map<std::string, std::string> skipped;
};

}  // namespace quadrille::hdf5

/// Opens `path` and assigns it to `result`. Throws an `Error` that names the file.
extern "C" QD_EXPORT void quadrilleOpenResults(const std::string& path,
                                               std::unique_ptr<quadrille::hdf5::ResultsFile>& result);
