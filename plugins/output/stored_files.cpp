#include "stored_files.h"

#include <algorithm>

namespace quadrille::output {

hdf5::ResultsFile& StoredFiles::add(const std::string& path) {
  const std::int64_t firstEvent = getEventCount();
  files_.push_back({path, FileVersion(path), firstEvent, firstEvent});
  hdf5::ResultsFile& file = open(files_.size() - 1);
  files_.back().endEvent += file.eventCount;
  return file;
}

hdf5::ResultsFile& StoredFiles::open(std::size_t fileIndex) {
  // The batches in flight can be in different files.
  constexpr std::size_t kMaxOpenFiles = 4;
  const auto cached = std::ranges::find(openFiles_, fileIndex, [](const auto& entry) { return entry.first; });
  if (cached != openFiles_.end()) {
    openFiles_.splice(openFiles_.begin(), openFiles_, cached);
  } else {
    if (openFiles_.size() == kMaxOpenFiles) openFiles_.pop_back();
    std::unique_ptr<hdf5::ResultsFile> file;
    quadrilleOpenResults(files_[fileIndex].path, file);
    openFiles_.emplace_front(fileIndex, std::move(file));
  }
  files_[fileIndex].version.requireUnchanged();
  return *openFiles_.front().second;
}

std::size_t StoredFiles::findFile(std::int64_t event) const {
  return std::ranges::upper_bound(files_, event, {}, &File::endEvent) - files_.begin();
}

}  // namespace quadrille::output
