/// @file
/// The subset of HDF5 that Quadrille uses, with errors as exceptions that name the file.
///
/// Link Quadrille::hdf5 only from a plugin, so that the core starts without HDF5.
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <mutex>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "quadrille/table/table_type.h"

namespace quadrille::hdf5 {

class ChecksumVerifier;
class ChecksumWriter;
struct FileChecksums;

/// Locks the HDF5 library, which is not thread-safe in every build. Hold the lock while another thread may call HDF5.
QD_EXPORT std::unique_lock<std::mutex> lockLibrary();

/// Owns any HDF5 identifier.
class QD_EXPORT Handle {
 public:
  explicit Handle(std::int64_t id = -1) : id_(id) {}
  Handle(Handle&& other) noexcept : id_(other.release()) {}
  Handle& operator=(Handle&& other) noexcept {
    std::swap(id_, other.id_);
    return *this;
  }
  ~Handle();

  std::int64_t id() const { return id_; }
  std::int64_t release() { return std::exchange(id_, -1); }

 private:
  std::int64_t id_;
};

/// Attribute values by name. Numbers are formatted as text.
using Attributes = std::map<std::string, std::string>;

/// The chunk size of long columns. It fits the default chunk cache of HDF5 readers, which is 1 MiB.
inline constexpr std::int64_t kLargeChunkBytes = 1 << 19;

/// How a new dataset is stored.
struct Storage {
  std::int64_t chunkBytes = 1 << 16;
  int deflate = 0;  ///< the gzip level from 1 to 9, or 0 for no compression
};

/// An extensible column whose rows are numbers or arrays of numbers.
class QD_EXPORT Dataset {
 public:
  std::int64_t getRowCount() const { return rowCount_; }
  /// Appends `rowCount` rows from `values`. Requires a dataset from `File::createDataset`.
  void append(const void* values, std::int64_t rowCount);
  /// Reads `rowCount` rows from `firstRow` into `values`, and verifies them as `verify` does.
  void read(std::int64_t firstRow, std::int64_t rowCount, void* values) const;
  /// Throws an `Error` if a block that contains one of `rowCount` rows from `firstRow` does not match its checksum.
  void verify(std::int64_t firstRow, std::int64_t rowCount) const;

  bool hasChecksums() const { return checksumVerifier_ != nullptr; }
  const ColumnType& type() const { return type_; }
  /// Returns the size in the file, after compression.
  std::int64_t getStoredBytes() const;
  Attributes readAttributes() const;
  /// Creates the attribute `name`, which must not exist, with the value `text`.
  void setAttribute(const std::string& name, const std::string& text);

 private:
  friend class File;
  Dataset(Handle handle, ColumnType type, std::string name, std::int64_t rowCount)
      : handle_(std::move(handle)), type_(std::move(type)), name_(std::move(name)), rowCount_(rowCount) {}

  Handle handle_;
  ColumnType type_;
  std::string name_;  // for messages
  std::int64_t rowCount_;
  std::shared_ptr<ChecksumWriter> checksumWriter_;      // null unless the dataset was created
  std::shared_ptr<ChecksumVerifier> checksumVerifier_;  // null unless it was opened and has checksums
};

/// An open HDF5 file.
class QD_EXPORT File {
 public:
  /// Creates a file. Throws an `Error` if `path` exists.
  static File create(const std::string& path);
  /// Truncates the existing file `path`. Error messages use `displayName`. Large chunks are aligned for the page cache.
  static File overwrite(const std::string& path, const std::string& displayName);
  /// Opens `path` read-only.
  static File open(const std::string& path);

  const std::string& path() const { return path_; }

  /// Creates the root attribute `name`, which must not exist.
  void setAttribute(const std::string& name, std::int64_t value);
  void setAttribute(const std::string& name, const std::string& text);
  /// Throws an `Error` unless the root attribute `name` is one number.
  std::int64_t readIntegerAttribute(const std::string& name) const;
  Attributes readAttributes() const;

  /// Returns the sorted names of the groups in `parent`. Soft and external links are skipped.
  std::vector<std::string> listGroups(const std::string& parent = "/") const;
  /// Returns the sorted names of the datasets in `group`. Soft and external links are skipped.
  std::vector<std::string> listDatasets(const std::string& group) const;

  /// Creates the dataset `group/type.name`, with `type.unit` as an attribute. Missing groups are created.
  Dataset createDataset(const std::string& group, const ColumnType& type, Storage storage = {});
  /// Opens `group/type.name` after `requireReadableAs`. Values are converted to `type` as they are read.
  Dataset openDataset(const std::string& group, const ColumnType& type) const;
  /// Opens `group/name` with its stored type, which must be numeric.
  Dataset openDataset(const std::string& group, const std::string& name) const;

  /// Returns why `group/name` cannot be opened with any type, as for strings or a missing filter, or an empty string.
  std::string explainUnsupported(const std::string& group, const std::string& name) const;

  /// Lets datasets defer their appends to `finishWrites`. Requires an uncompressed file from `overwrite`. Values are
  /// copied unless they are within `stableMemory`, which must stay unchanged until then. Only writes that end within
  /// `reservedBytes`, the length for which disk space is reserved, are deferred.
  void deferWrites(std::span<const std::byte> stableMemory, std::int64_t reservedBytes);
  /// Executes the deferred writes on several threads, and waits for them.
  void finishWrites();

  /// Returns the current size in bytes.
  std::int64_t size() const;
  /// Stores the checksums of the created datasets and flushes the file. Unlike the destructor, it reports write errors.
  void flush();

 private:
  File(Handle handle, std::string path);

  Handle handle_;
  std::string path_;
  std::shared_ptr<FileChecksums> checksums_;
};

}  // namespace quadrille::hdf5
