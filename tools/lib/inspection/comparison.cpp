#include "comparison.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <array>
#include <cstring>
#include <numeric>
#include <sstream>

#include "changes.h"

namespace quadrille::inspection {
namespace {

using hdf5::ResultsFile;

bool isSameType(const ColumnType& a, const ColumnType& b) {
  return a.kind == b.kind && a.scalarBytes == b.scalarBytes && a.shape == b.shape && a.perEvent == b.perEvent &&
         a.unit == b.unit;
}

bool areEqual(std::span<const std::byte> a, std::span<const std::byte> b) {
  return a.size() == b.size() && (a.empty() || std::memcmp(a.data(), b.data(), a.size()) == 0);
}

/// Lists the tables and columns that only `file` has, and whether only `file` is incomplete.
std::string describeUnmatchedContent(const ResultsFile& file, const ResultsFile& other) {
  std::string text;
  if (file.attributes.contains("incomplete") && !other.attributes.contains("incomplete")) {
    text += fmt::format("{} is from a run that failed: {}\n", file.path, file.attributes.at("incomplete"));
  }
  for (const hdf5::StoredGroup& group : file.groups) {
    const hdf5::StoredGroup* matchingGroup = other.find(group.name);
    if (matchingGroup == nullptr) text += fmt::format("Only {} has the table {}\n", file.path, group.name);
    for (const hdf5::StoredColumn& column : group.columns) {
      if (matchingGroup == nullptr || matchingGroup->find(column.type.name) != nullptr) continue;
      text += fmt::format("Only {} has the column {}/{}\n", file.path, group.name, column.type.name);
    }
  }
  return text;
}

/// Returns the values of the `config` attribute by MODULE.KEY. Expects the format of --print-config.
std::map<std::string, std::string> parseSettings(const ResultsFile& file) {
  std::map<std::string, std::string> settings;
  std::istringstream lines(file.attributes.contains("config") ? file.attributes.at("config") : "");
  std::string module;
  for (std::string line; std::getline(lines, line);) {
    const std::size_t separator = line.find(" = ");
    if (line.starts_with('[')) module = line.substr(1, line.size() - 2);
    if (separator != std::string::npos)
      settings[module + "." + line.substr(0, separator)] = line.substr(0, line.rfind("  # ")).substr(separator + 3);
  }
  return settings;
}

std::string describeChangedSettings(const ResultsFile& a, const ResultsFile& b) {
  std::string text;
  const auto settingsOfB = parseSettings(b);
  for (const auto& [key, value] : parseSettings(a)) {
    if (settingsOfB.contains(key) && settingsOfB.at(key) != value)
      text += fmt::format("Setting {}: {} and {}\n", key, value, settingsOfB.at(key));
  }
  return text;
}

/// Returns an empty string if `a` equals `b`.
std::string describeDifference(Total a, Total b) {
  if (!hdf5::alignBins(a, b)) return fmt::format("The histogram {} has different bins\n", a.name);
  const auto [inA, inB] = std::ranges::mismatch(a.counts, b.counts);
  if (inA == a.counts.end()) return {};
  if (!a.axis) return fmt::format("The count {} is {} and {}\n", a.name, *inA, *inB);
  const auto bin = inA - a.counts.begin() - 1;
  const std::string binName = bin < 0               ? "its underflow"
                              : bin == a.axis->bins ? "its overflow"
                                                    : fmt::format("bin {}", bin);
  return fmt::format("The histogram {} has {} and {} in {}\n", a.name, *inA, *inB, binName);
}

std::string compareTotals(const ResultsFile& a, const ResultsFile& b) {
  std::map<std::string, std::array<std::optional<Total>, 2>> totalsByName;
  for (const Total& total : a.readTotals()) totalsByName[total.name][0] = total;
  for (const Total& total : b.readTotals()) totalsByName[total.name][1] = total;
  std::string text;
  for (const auto& [name, totals] : totalsByName) {
    const auto& [inA, inB] = totals;
    text += inA && inB ? describeDifference(*inA, *inB)
                       : fmt::format("Only {} has the histogram or count {}\n", (inA ? a : b).path, name);
  }
  return text;
}

std::string listSkipped(const ResultsFile& file) {
  std::string text;
  for (const auto& [name, cause] : file.skipped)
    text += fmt::format("Not compared: {}: {} {}\n", file.path, name, cause);
  return replaceControlCharacters(text);
}

class FileComparator {
 public:
  FileComparator(StoredEvents& a, StoredEvents& b, const ComparisonSettings& settings)
      : a_(a), b_(b), maxListedEvents_(settings.maxListedEvents), changes_(a, b, settings.vertexWindow) {}

  Comparison run() {
    report_ = describeUnmatchedContent(a_.getFile(), b_.getFile()) +
              describeUnmatchedContent(b_.getFile(), a_.getFile()) + compareTotals(a_.getFile(), b_.getFile());
    findCommonColumns();
    pairEvents();
    a_.verifyAll();
    b_.verifyAll();
    if (report_.empty() && differingEventCount_ == 0) {
      return {true,
              fmt::format("The files agree: {} events in {} groups.\n", comparedEventCount_, commonColumns_.size())};
    }
    report_ += fmt::format("{} of the {} events in both files differ", differingEventCount_, comparedEventCount_);
    for (const auto& [group, eventCount] : differingCountByGroup_)
      report_ += fmt::format("; {} in {}", eventCount, group);
    return {false, replaceControlCharacters(describeChangedSettings(a_.getFile(), b_.getFile()) + report_ + "\n" +
                                            changes_.formatSummary())};
  }

 private:
  void findCommonColumns() {
    for (const hdf5::StoredGroup& group : a_.getFile().groups) {
      const hdf5::StoredGroup* matchingGroup = b_.getFile().find(group.name);
      if (matchingGroup == nullptr) continue;
      std::vector<std::string>& names = commonColumns_[group.name];
      for (const hdf5::StoredColumn& column : group.columns) {
        const hdf5::StoredColumn* other = matchingGroup->find(column.type.name);
        if (other == nullptr) continue;
        if (isSameType(column.type, other->type)) {
          names.push_back(column.type.name);
        } else {
          report_ += fmt::format("The column {}/{} differs in type or unit\n", group.name, column.type.name);
        }
      }
    }
  }

  /// Pairs events by their index, so that a skim can be compared with its input. Equal indices are paired in file
  /// order.
  void pairEvents() {
    const std::vector<std::int64_t> indicesOfA = a_.readIndices(), indicesOfB = b_.readIndices();
    const auto getIndexInB = [&](std::int64_t event) { return indicesOfB[event]; };
    std::vector<std::int64_t> sortedB(indicesOfB.size()), pairedCounts(indicesOfB.size() + 1), onlyInA;
    std::ranges::iota(sortedB, 0);
    std::ranges::stable_sort(sortedB, {}, getIndexInB);
    std::vector<bool> isPairedInB(indicesOfB.size());
    for (std::int64_t event = 0; event < std::ssize(indicesOfA); ++event) {
      const auto candidates = std::ranges::equal_range(sortedB, indicesOfA[event], {}, getIndexInB);
      std::int64_t& pairedCount = pairedCounts[candidates.begin() - sortedB.begin()];
      if (pairedCount >= std::ssize(candidates)) {
        onlyInA.push_back(indicesOfA[event]);
        continue;
      }
      const std::int64_t eventInB = candidates[pairedCount++];
      isPairedInB[eventInB] = true;
      compareEvents(event, eventInB);
    }
    if (!onlyInA.empty()) reportUnpaired(a_, onlyInA.front(), std::ssize(onlyInA));
    if (const auto first = std::ranges::find(isPairedInB, false); first != isPairedInB.end()) {
      reportUnpaired(b_, indicesOfB[first - isPairedInB.begin()], std::ranges::count(isPairedInB, false));
    }
  }

  void reportUnpaired(const StoredEvents& stored, std::int64_t firstIndex, std::int64_t count) {
    report_ +=
        fmt::format("Only {} has the event of index {}, and {} more\n", stored.getFile().path, firstIndex, count - 1);
  }

  void compareEvents(std::int64_t inA, std::int64_t inB) {
    std::string lines;
    for (const auto& [group, columns] : commonColumns_) {
      const std::string difference = describeFirstDifference(group, columns, inA, inB);
      if (difference.empty()) continue;
      ++differingCountByGroup_[group];
      lines += fmt::format("Event {}, {}: {}\n", inA == inB ? std::to_string(inA) : fmt::format("{} and {}", inA, inB),
                           group, difference);
    }
    ++comparedEventCount_;
    if (!lines.empty() && differingEventCount_++ < maxListedEvents_) report_ += lines;
    changes_.addEvent(inA, inB, lines.empty());
  }

  /// Returns an empty string if `columns` of `group` are equal in the events `inA` and `inB`.
  std::string describeFirstDifference(const std::string& group, const std::vector<std::string>& columns,
                                      std::int64_t inA, std::int64_t inB) {
    const int rowCountInA = a_.getRowCount(group, inA), rowCountInB = b_.getRowCount(group, inB);
    std::vector<std::string> parts;
    if (rowCountInA != rowCountInB) parts.push_back(fmt::format("{} and {} rows", rowCountInA, rowCountInB));
    int firstRow = std::min(rowCountInA, rowCountInB);
    std::string firstRowDifference;
    for (const std::string& column : columns) {
      const ColumnSlice a = a_.readColumn(group, column, inA), b = b_.readColumn(group, column, inB);
      if (areEqual(a.bytes, b.bytes)) continue;
      const auto describeRow = [&](int row) {
        return fmt::format("{} is {} and {}", column, a.formatRow(row), b.formatRow(row));
      };
      if (a.type->perEvent) parts.push_back(describeRow(0));
      for (int row = 0; !a.type->perEvent && row < firstRow; ++row) {
        if (areEqual(a.getRowBytes(row), b.getRowBytes(row))) continue;
        firstRow = row;
        firstRowDifference = fmt::format("in row {}, {}", row, describeRow(row));
      }
    }
    if (!firstRowDifference.empty()) parts.push_back(firstRowDifference);
    return fmt::to_string(fmt::join(parts, "; "));
  }

  StoredEvents &a_, &b_;
  int maxListedEvents_;
  PixelChanges changes_;
  std::map<std::string, std::vector<std::string>> commonColumns_;  // by group
  std::map<std::string, std::int64_t> differingCountByGroup_;
  std::int64_t comparedEventCount_ = 0, differingEventCount_ = 0;
  std::string report_;
};

}  // namespace

Comparison compareFiles(StoredEvents& a, StoredEvents& b, const ComparisonSettings& settings) {
  Comparison comparison = FileComparator(a, b, settings).run();
  comparison.report.insert(0, listSkipped(a.getFile()) + listSkipped(b.getFile()));
  return comparison;
}

}  // namespace quadrille::inspection
