/// @file
/// Atomic creation of output files.
#pragma once

#include <filesystem>
#include <functional>
#include <iosfwd>
#include <string>

#include "quadrille/module.h"

namespace quadrille {

inline constexpr auto kIncompleteSuffix = ".incomplete";

/// An output file that appears at its path only when it is complete. Until then it is named NAME.PID.partial, which the
/// destructor removes.
class QD_EXPORT PendingFile {
 public:
  enum class Kind {
    growing,  ///< written to `path()` during the run
    report,   ///< written at the end by `publishText`; it may replace an empty file, or be a pipe or a terminal
  };

  /// Throws a `ConfigurationError` if `name` is not writable, if it is an input of `job` or another pending file, or if
  /// it exists and `job.replaceFiles` is false.
  PendingFile(std::string name, const JobContext& job, Kind kind = Kind::growing);
  PendingFile(const PendingFile&) = delete;
  PendingFile& operator=(const PendingFile&) = delete;
  ~PendingFile();

  const std::string& name() const { return name_; }
  /// The temporary path to which the content must be written.
  const std::filesystem::path& path() const { return partial_; }
  /// Speeds up writing a large file by allocating disk space beyond the `writtenBytes` so far. Returns the allocated
  /// file size, or 0 if nothing is preallocated.
  std::int64_t preallocateBeyond(std::int64_t writtenBytes);
  /// Releases preallocated space, by truncating the file to `writtenBytes`.
  void truncateTo(std::int64_t writtenBytes);

  /// Renames the file to NAME. Like the other `publish` functions, it requires that the caller has closed the file.
  void publish();
  /// Renames the file of a run that reached its time limit to NAME.incomplete, and returns that path. If the job may
  /// replace files, this replaces NAME.incomplete and removes NAME.
  std::string publishTruncated();
  /// Renames the file of a run that failed after `eventCount` events to NAME.incomplete, or to NAME if the content
  /// `isMarkedIncomplete`. It never replaces a file. Returns a sentence that gives the resulting path.
  std::string publishIncomplete(std::int64_t eventCount, bool isMarkedIncomplete = false);
  /// Writes the entire content by calling `write`, without publishing it.
  void writeText(const std::function<void(std::ostream&)>& write);
  /// Writes `text`, or the output of `write`, as the entire content, and publishes the file.
  void publishText(const std::string& text);
  void publishText(const std::function<void(std::ostream&)>& write);

 private:
  void openPartial();
  void removePartial();
  /// Returns false if `target` exists and `mayReplace` is false.
  bool renamePartial(const std::filesystem::path& target, bool mayReplace);

  std::string name_;
  std::filesystem::path target_, partial_;
  int descriptor_ = -1;
  bool shouldPreallocate_ = false;
  std::int64_t preallocatedBytes_ = 0;
  bool mayReplace_, isKept_ = false, isStream_ = false;
};

}  // namespace quadrille
