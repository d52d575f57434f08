// Files for tests: external data, temporary directories and text.
#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <vector>

#include "support/temporary_directory.h"

namespace quadrille::testing {

/// Returns the directory that QUADRILLE_TEST_DATA names. If it is missing, skips the test case, or fails it in CI.
std::filesystem::path getTestDataDirectory();

class TemporaryDirectory : public support::TemporaryDirectory {
 public:
  /// Writes `content` to the relative path `name`, and returns the absolute path.
  std::string write(const std::string& name, const std::string& content) const;
};

std::string readFile(const std::filesystem::path& path);

struct CsvRow : std::map<std::string, std::string> {
  double number(const std::string& column) const { return std::stod(at(column)); }
  int integer(const std::string& column) const { return std::stoi(at(column)); }
};

/// Requires that the file at `path` has a header line and no quoted fields.
std::vector<CsvRow> readCsv(const std::filesystem::path& path);

}  // namespace quadrille::testing
