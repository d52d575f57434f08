#include "quadrille/hdf5/results_file.h"

#include <fmt/core.h>

#include "quadrille/core/error.h"
#include "quadrille/hdf5/file.h"
#include "quadrille/hdf5/origin.h"
#include "quadrille/hdf5/totals.h"

namespace quadrille::hdf5 {
namespace {

class Hdf5ResultsFile : public ResultsFile {
 public:
  explicit Hdf5ResultsFile(const std::string& name) : file_(File::open(name)) {
    path = name;
    attributes = file_.readAttributes();
    if (const auto format = file_.readIntegerAttribute("format_version"); format != kResultsFormat) {
      throw Error(fmt::format("{}: has format_version {}, but {} is expected", path, format, kResultsFormat));
    }
    std::vector<std::string> names = file_.listGroups();
    std::erase_if(names, isTotalsGroup);
    for (const std::string& child : file_.listDatasets("/")) skipped[child] = "is not in a table";
    std::erase_if(names, [&](const std::string& group) { return !acceptAsTable(group); });
    if (std::ranges::contains(names, kEventsGroup)) {
      eventCount = getDataset(kEventsGroup, makeColumnType<std::int64_t>("index")).getRowCount();
    } else if (!names.empty() && attributes.contains(kDescriptionAttribute)) {
      eventCount = std::max<std::int64_t>(
          getDataset(names.front(), makeColumnType<std::int64_t>(kOffsets)).getRowCount() - 1, 0);
    } else {
      throw Error(fmt::format("{}: is not an output file: it has no group '{}'", path, kEventsGroup));
    }
    for (const std::string& group : names) groups.push_back(describeGroup(group));
  }

  std::vector<std::int64_t> readOffsets(const std::string& group, std::int64_t firstEvent, int count) override {
    std::vector<std::int64_t> offsets(count + 1);
    read(group, makeColumnType<std::int64_t>(kOffsets), firstEvent, count + 1, offsets.data());
    if (!std::ranges::is_sorted(offsets) || offsets.front() < 0 || offsets.back() > find(group)->rowCount ||
        (firstEvent == 0 && offsets.front() != 0)) {
      throw Error(fmt::format("{}: {}/offsets is damaged between entries {} and {}", path, group, firstEvent,
                              firstEvent + count));
    }
    return offsets;
  }

  int countEventsWithin(int maxBytes, const std::set<std::string>& groupNames, std::int64_t firstEvent,
                        int maxCount) override {
    try {
      const std::vector<double> sums = computeCumulativeBytes(groupNames, firstEvent, maxCount);
      return int(std::upper_bound(sums.begin(), sums.end(), maxBytes) - sums.begin());
    } catch (const Error&) {
      if (maxCount == 1) throw;
      return countEventsWithin(maxBytes, groupNames, firstEvent, maxCount / 2);
    }
  }

  void read(const std::string& group, const ColumnType& type, std::int64_t firstRow, std::int64_t rowCount,
            void* values) override {
    getDataset(group, type).read(firstRow, rowCount, values);
  }

  void verifyEvents(std::int64_t firstEvent, int count) override {
    for (const StoredGroup& group : groups) {
      const std::vector<std::int64_t> offsets =
          group.name == kEventsGroup ? std::vector<std::int64_t>(1) : readOffsets(group.name, firstEvent, count);
      for (const StoredColumn& column : group.columns) {
        const bool perEvent = column.type.perEvent;
        getDataset(group.name, column.type)
            .verify(perEvent ? firstEvent : offsets.front(), perEvent ? count : offsets.back() - offsets.front());
      }
    }
  }

  void verifyAll() override {
    const auto verifyDataset = [](const Dataset& column) { column.verify(0, column.getRowCount()); };
    for (const StoredGroup& group : groups) {
      if (group.name != kEventsGroup) verifyDataset(getDataset(group.name, makeColumnType<std::int64_t>(kOffsets)));
      for (const StoredColumn& column : group.columns) verifyDataset(getDataset(group.name, column.type));
    }
    readTotals();
  }

  std::vector<Total> readTotals() const override { return hdf5::readTotals(file_); }

 private:
  /// Returns the inclusive prefix sums of the row bytes in `groupNames`, for `count` events from `firstEvent`.
  std::vector<double> computeCumulativeBytes(const std::set<std::string>& groupNames, std::int64_t firstEvent,
                                             int count) {
    std::vector<double> sums(count);
    for (const StoredGroup& group : groups) {
      if (group.name == kEventsGroup || !groupNames.contains(group.name)) continue;
      double rowBytes = 1;  // also limits the row count of a table without row columns
      for (const StoredColumn& column : group.columns) rowBytes += column.type.perEvent ? 0 : column.type.bytes;
      const std::vector<std::int64_t> offsets = readOffsets(group.name, firstEvent, count);
      for (int event = 0; event < count; ++event) sums[event] += rowBytes * double(offsets[event + 1] - offsets[0]);
    }
    return sums;
  }

  /// Returns whether `group` is a table. If not, records the reason in `skipped`.
  bool acceptAsTable(const std::string& group) {
    if (group == kEventsGroup) return true;
    if (!std::ranges::contains(file_.listDatasets(group), kOffsets)) {
      skipped[group] = "is not a table: it has no offsets";
    } else if (const std::string cause = file_.explainUnsupported(group, kOffsets); !cause.empty()) {
      skipped[group] = "has a dataset of offsets that " + cause;
    }
    return !skipped.contains(group);
  }

  /// Returns the dataset `group/type.name`, which stays open to keep its chunk cache.
  const Dataset& getDataset(const std::string& group, const ColumnType& type) {
    const std::string key =
        fmt::format("{}/{} {} {} {}", group, type.name, int(type.kind), type.scalarBytes, type.bytes);
    const auto cached = datasets_.find(key);
    return (cached != datasets_.end() ? cached : datasets_.emplace(key, file_.openDataset(group, type)).first)->second;
  }

  void requireRowCount(const std::string& group, const Dataset& column, std::int64_t expectedCount) const {
    if (column.getRowCount() == expectedCount) return;
    throw Error(fmt::format("{}: {}/{} has {} rows, not {}", path, group, column.type().name, column.getRowCount(),
                            expectedCount));
  }

  StoredGroup describeGroup(const std::string& name) {
    StoredGroup group{name, {}, eventCount};
    if (name != kEventsGroup) {
      const Dataset& offsets = getDataset(name, makeColumnType<std::int64_t>(kOffsets));
      requireRowCount(name, offsets, eventCount + 1);
      offsets.read(eventCount, 1, &group.rowCount);
    }
    for (const std::string& child : file_.listGroups(name))
      skipped[fmt::format("{}/{}", name, child)] = "is a group within a table";
    for (const std::string& child : file_.listDatasets(name)) {
      if (child == kOffsets) continue;
      if (std::string cause = file_.explainUnsupported(name, child); !cause.empty()) {
        skipped[fmt::format("{}/{}", name, child)] = std::move(cause);
        continue;
      }
      const Dataset column = file_.openDataset(name, child);
      Attributes columnAttributes = column.readAttributes();
      ColumnType type = column.type();
      type.perEvent = name == kEventsGroup || columnAttributes[kRowsAttribute] == "event";
      const std::int64_t rowCount = type.perEvent ? eventCount : group.rowCount;
      const bool isAddedByUser =
          !column.hasChecksums() && column.getRowCount() > 0 && attributes.contains(kFingerprintsAttribute);
      if (column.getRowCount() != rowCount && isAddedByUser) {
        skipped[fmt::format("{}/{}", name, child)] = fmt::format("has {} rows, not {}", column.getRowCount(), rowCount);
        continue;
      }
      requireRowCount(name, column, rowCount);
      group.columns.push_back({type, columnAttributes[kTableAttribute], column.getStoredBytes()});
    }
    return group;
  }

  File file_;
  std::map<std::string, Dataset> datasets_;
};

}  // namespace
}  // namespace quadrille::hdf5

void quadrilleOpenResults(const std::string& path, std::unique_ptr<quadrille::hdf5::ResultsFile>& result) {
  result = std::make_unique<quadrille::hdf5::Hdf5ResultsFile>(path);
}
