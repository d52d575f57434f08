#include "stored_input.h"

#include <algorithm>
#include <filesystem>

#include "quadrille/core/error.h"
#include "quadrille/core/file_signatures.h"

namespace quadrille::tools {

bool hasModuleTable(const std::string& directory) {
  std::error_code error;
  const auto hasFile = [&](const char* name) { return std::filesystem::exists(directory + "/" + name, error); };
  return !directory.empty() && (hasFile("detectors.csv") || hasFile("detectors.csv.gz"));
}

bool isHdf5File(const std::string& path) {
  // Reading the signature of a pipe would consume it. The raw source rejects HDF5 in a pipe.
  if (std::error_code error; std::filesystem::is_other(path, error)) return false;
  return readSignature(path) == kHdf5Signature || path.ends_with(".h5");
}

bool areOutputFiles(const std::vector<std::string>& inputs) {
  if (std::ranges::contains(inputs, "-") && isHdf5File("/dev/stdin")) {
    throw ConfigurationError(std::string("standard input") + kHdf5InPipe);
  }
  const auto outputFileCount = std::ranges::count_if(inputs, isHdf5File);
  if (outputFileCount > 0 && outputFileCount < std::ssize(inputs))
    throw ConfigurationError("--input takes raw or HDF5 files, not both");
  return outputFileCount > 0;
}

std::set<std::string> getWrittenTables(const Workflow& workflow) {
  std::set<std::string> tables;
  for (const std::string& entry : workflow.products("write")) tables.insert(entry.substr(0, entry.find('/')));
  return tables;
}

}  // namespace quadrille::tools
