/// @file
/// Detection of input files that change during a job, or between the parts of a run.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "quadrille/module.h"

namespace quadrille {

/// The version of a regular file that a job started with.
class QD_EXPORT FileVersion {
 public:
  /// Throws an `Error` if there is no file at `path`.
  explicit FileVersion(std::string path);

  /// Throws an `Error` if the file at the path has been replaced or modified since the constructor ran.
  void requireUnchanged() const;
  /// As above, for the file that is open as `descriptor`.
  void requireUnchanged(int descriptor) const;

 private:
  struct State {
    bool operator==(const State&) const = default;
    std::uint64_t inode;
    std::int64_t size, modifiedSeconds, modifiedNanoseconds;
  };

  /// Reads the state of `descriptor`, or of the file at the path if `descriptor` is negative.
  State readState(int descriptor) const;

  std::string path_;
  State state_;
};

/// Returns a hash for each entry of `source.files(job)`, or "" for a pipe or a file that the job does not read. An
/// input of up to 64 MiB is hashed completely. For a larger input, the hash covers the file sizes and 64 MiB of evenly
/// spaced blocks.
QD_EXPORT std::vector<std::string> fingerprintInputs(const Source& source, const JobContext& job);

}  // namespace quadrille
