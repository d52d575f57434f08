#include "support/files.h"

#include <catch2/catch.hpp>
#include <cstdlib>
#include <fstream>
#include <sstream>

#include "support/skip.h"

namespace quadrille::testing {

namespace fs = std::filesystem;

fs::path getTestDataDirectory() {
  const char* variable = std::getenv("QUADRILLE_TEST_DATA");
  const fs::path directory = variable != nullptr ? variable : QUADRILLE_DEFAULT_TEST_DATA;
  if (fs::is_directory(directory)) return fs::absolute(directory);
  const std::string reason = "the test data directory " + directory.string() + " is missing; set QUADRILLE_TEST_DATA";
  if (std::getenv("CI") != nullptr) FAIL(reason);
  skipTest(reason);
}

std::string TemporaryDirectory::write(const std::string& name, const std::string& content) const {
  const fs::path file = path() / name;
  fs::create_directories(file.parent_path());
  std::ofstream(file, std::ios::binary) << content;
  return file;
}

std::string readFile(const fs::path& path) {
  const std::ifstream file(path, std::ios::binary);
  if (!file) FAIL("cannot read " << path);
  std::ostringstream content;
  content << file.rdbuf();
  return content.str();
}

std::vector<CsvRow> readCsv(const fs::path& path) {
  std::istringstream lines(readFile(path));
  std::string header;
  std::getline(lines, header);
  std::vector<CsvRow> rows;
  for (std::string line; std::getline(lines, line);) {
    std::istringstream names(header), fields(line);
    CsvRow& row = rows.emplace_back();
    for (std::string name; std::getline(names, name, ',');) std::getline(fields, row[name], ',');
  }
  return rows;
}

}  // namespace quadrille::testing
