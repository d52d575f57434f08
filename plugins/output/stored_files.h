// The output files that a job reads back.
#pragma once

#include <list>
#include <memory>
#include <string>
#include <vector>

#include "quadrille/hdf5/results_file.h"
#include "quadrille/module/input_identity.h"

namespace quadrille::output {

/// A list of output files, of which only a few are open at a time. While the event loop runs, the caller must hold
/// `hdf5::lockLibrary`.
class StoredFiles {
 public:
  struct File {
    std::string path;
    FileVersion version;
    std::int64_t firstEvent, endEvent;  // input indices
  };

  /// Appends the file `path`, and returns it as `open` does.
  hdf5::ResultsFile& add(const std::string& path);
  /// Returns the file `fileIndex`, valid until the next call. Throws an `Error` if it has changed since it was added.
  hdf5::ResultsFile& open(std::size_t fileIndex);

  const std::vector<File>& getFiles() const { return files_; }
  std::int64_t getEventCount() const { return files_.empty() ? 0 : files_.back().endEvent; }
  /// Returns the index of the file that contains `event`. Requires `event < getEventCount()`.
  std::size_t findFile(std::int64_t event) const;

 private:
  std::vector<File> files_;
  std::list<std::pair<std::size_t, std::unique_ptr<hdf5::ResultsFile>>> openFiles_;  // the most recently used first
};

}  // namespace quadrille::output
