// A parser of CSV files of numbers, as programs and spreadsheets write them. docs/detectors.md lists the dialects.
#pragma once

#include <bit>
#include <cstdint>
#include <filesystem>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace quadrille::csv {

/// The maximum size of a file after decompression.
inline constexpr std::size_t kMaxFileBytes = std::size_t{1} << 30U;

struct ColumnSpec {
  enum class Type { integer, real };

  std::string_view name;
  Type type;
  bool isRequired = true;
};

/// The values of some columns of a CSV file. A *column* argument is an index into the `ColumnSpec`s.
class CsvTable {
 public:
  /// Parses `text` on all threads of the calling task arena. `specs` must outlive the table. Throws an `Error` that
  /// begins with `fileName` if a required column is missing, or at the first line with an invalid value.
  CsvTable(std::string text, std::string fileName, std::span<const ColumnSpec> specs);
  /// Reads the file at `path`, which may be compressed with gzip.
  CsvTable(const std::filesystem::path& path, std::span<const ColumnSpec> specs);

  int getRowCount() const { return int(lineNumbers_.size()); }
  const std::string& getFileName() const { return fileName_; }
  bool hasColumn(int column) const { return fieldIndices_[column] >= 0; }

  /// These require a column of their type. A missing column has the value 0. An integer above 2⁶³ − 1 wraps around.
  std::int64_t getInteger(int row, int column) const { return values_[row * specs_.size() + column]; }
  double getReal(int row, int column) const { return std::bit_cast<double>(getInteger(row, column)); }
  /// These also call `reject` unless the value is in [`minValue`, `maxValue`].
  std::int64_t getInteger(int row, int column, std::int64_t minValue, std::int64_t maxValue) const;
  double getReal(int row, int column, double minValue, double maxValue) const;

  /// Throws an `Error` with the file name, the line and value of `row` and `column`, and what was `expected`.
  [[noreturn]] void reject(int row, int column, std::string_view expected) const;

 private:
  std::string fileName_;
  std::span<const ColumnSpec> specs_;
  std::vector<int> fieldIndices_;     // by column: its position in a line, or −1
  std::vector<std::int64_t> values_;  // by row and column; the bits of a real
  std::vector<int> lineNumbers_;      // by row
};

}  // namespace quadrille::csv
