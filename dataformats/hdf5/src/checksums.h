// The checksums of a dataset's values, as docs/output.md specifies them. HDF5's own Fletcher32 accepts a chunk that is
// all zeros, and would send every write through its cache on one thread.
#pragma once

#include <xxhash.h>

#include <list>
#include <span>
#include <vector>

#include "quadrille/hdf5/file.h"

namespace quadrille::hdf5 {

inline constexpr auto kChecksumsAttribute = "_xxh3";

/// Returns the number of rows of `rowBytes` bytes that one checksum covers.
inline std::int64_t getRowsPerBlock(std::int64_t rowBytes) {
  constexpr std::int64_t kBlockBytes = 1 << 19;
  return std::max<std::int64_t>(1, kBlockBytes / rowBytes);
}

/// Hashes the values that are appended to one dataset.
class ChecksumWriter {
 public:
  /// `stableMemory` must outlive this object. The memory that it spans must not change before `hashDeferred` is called.
  ChecksumWriter(Handle dataset, std::string name, std::int64_t rowBytes,
                 const std::span<const std::byte>& stableMemory);

  /// Hashes the next `values`. If they are within `stableMemory`, hashing is deferred to `hashDeferred`.
  void append(std::span<const std::byte> values);
  bool hasDeferred() const { return !deferred_.empty(); }
  /// Calls no HDF5 function, so it can run concurrently for different datasets.
  void hashDeferred();
  /// Writes or replaces the dataset's attribute.
  void store();

 private:
  void hash(std::span<const std::byte> values);

  XXH3_state_t state_{};
  Handle dataset_;
  std::string name_;
  const std::span<const std::byte>& stableMemory_;
  std::size_t blockBytes_;
  std::size_t hashedBytes_ = 0;           // of the current block
  std::vector<std::uint64_t> checksums_;  // of the complete blocks
  std::vector<std::span<const std::byte>> deferred_;
};

/// Shared by a file and the datasets that it has created.
struct FileChecksums {
  std::span<const std::byte> stableMemory;
  std::list<ChecksumWriter> datasets;
};

/// Verifies each block of one dataset on its first use.
class ChecksumVerifier {
 public:
  /// Returns null if `dataset` has no checksums, as in a file of version 0.1 or a column that a user has added.
  static std::shared_ptr<ChecksumVerifier> open(const Handle& dataset, const std::string& name);

  /// Throws an `Error` unless the blocks that contain `rowCount` rows from `firstRow` are intact. `values`, if not
  /// null, contains those rows in the type `valueType`, which avoids reading them again.
  void verify(const Handle& dataset, std::int64_t firstRow, std::int64_t rowCount, const void* values,
              std::int64_t valueType);

 private:
  [[noreturn]] void fail(const std::string& cause) const;

  std::string name_;
  Handle storedType_;
  std::vector<int> shape_;
  std::int64_t rowCount_ = 0, rowBytes_ = 0;
  std::vector<std::uint64_t> checksums_;
  std::vector<bool> isVerified_;
};

}  // namespace quadrille::hdf5
