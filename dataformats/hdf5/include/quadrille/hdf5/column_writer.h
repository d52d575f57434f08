/// @file
/// Buffered appending to a new dataset.
#pragma once

#include <cstddef>
#include <optional>

#include "quadrille/hdf5/file.h"

namespace quadrille::hdf5 {

/// Appends rows to a new dataset. It buffers small writes, because one HDF5 call takes as long as copying 100 kB, and
/// passes large ones on without a copy.
class QD_EXPORT ColumnWriter {
 public:
  /// The dataset is `group/type.name` in `file`, which must outlive this object. `deflate` is as in `Storage`.
  ColumnWriter(File& file, std::string group, ColumnType type, int deflate, Attributes attributes = {})
      : file_(&file),
        group_(std::move(group)),
        type_(std::move(type)),
        deflate_(deflate),
        attributes_(std::move(attributes)) {}

  /// Appends `rowCount` rows from `values`.
  void append(const void* values, std::int64_t rowCount);
  /// Appends `rowCount` rows in which every byte is `fillByte`.
  void appendPadding(std::byte fillByte, std::int64_t rowCount);
  /// Writes the buffered rows. Call it once, after the last append.
  void finish();

 private:
  void createDataset(std::int64_t chunkBytes);
  void flushBuffer();

  File* file_;
  std::string group_;
  ColumnType type_;
  int deflate_;
  Attributes attributes_;
  std::vector<std::byte> buffer_;
  std::optional<Dataset> dataset_;
};

}  // namespace quadrille::hdf5
