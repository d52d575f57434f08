// Reading output files in tests.
#pragma once

#include "quadrille/hdf5/results_file.h"

namespace quadrille::testing {

inline std::unique_ptr<hdf5::ResultsFile> openResults(const std::string& path) {
  std::unique_ptr<hdf5::ResultsFile> file;
  quadrilleOpenResults(path, file);
  return file;
}

/// Returns the flattened column `group/name` of the file `path`, converted to `Number`.
template <class Number = std::int64_t>
std::vector<Number> readColumn(const std::string& path, const std::string& group, const std::string& name) {
  const auto file = openResults(path);
  const hdf5::StoredColumn* stored = file->find(group)->find(name);
  ColumnType type = hdf5::makeColumnType<Number>(name);
  std::int64_t rowCount = file->eventCount + 1;
  if (stored != nullptr) {
    rowCount = stored->type.perEvent ? file->eventCount : file->find(group)->rowCount;
    type.shape = stored->type.shape;
    type.bytes *= stored->type.bytes / stored->type.scalarBytes;
  }
  std::vector<Number> values(rowCount * type.bytes / sizeof(Number));
  file->read(group, type, 0, rowCount, values.data());
  return values;
}

}  // namespace quadrille::testing
