#include "quadrille/hdf5/column_writer.h"

namespace quadrille::hdf5 {
namespace {

constexpr std::int64_t kBufferBytes = 1 << 18, kMinUnbufferedBytes = 1 << 17;

}  // namespace

void ColumnWriter::append(const void* values, std::int64_t rowCount) {
  const std::int64_t bytes = rowCount * type_.bytes;
  if (bytes >= kMinUnbufferedBytes) {
    flushBuffer();
    dataset_->append(values, rowCount);
    return;
  }
  const auto* first = static_cast<const std::byte*>(values);
  buffer_.insert(buffer_.end(), first, first + bytes);
  if (std::ssize(buffer_) >= kBufferBytes) flushBuffer();
}

void ColumnWriter::appendPadding(std::byte fillByte, std::int64_t rowCount) {
  append(std::vector(rowCount * type_.bytes, fillByte).data(), rowCount);
}

void ColumnWriter::finish() {
  // A chunk occupies its full size in the file, so a short column gets a short chunk.
  if (!dataset_) createDataset(std::ssize(buffer_));
  flushBuffer();
}

void ColumnWriter::createDataset(std::int64_t chunkBytes) {
  dataset_ = file_->createDataset(group_, type_, {chunkBytes, deflate_});
  for (const auto& [name, text] : attributes_) dataset_->setAttribute(name, text);
}

void ColumnWriter::flushBuffer() {
  if (!dataset_) createDataset(kLargeChunkBytes);
  dataset_->append(buffer_.data(), std::ssize(buffer_) / type_.bytes);
  buffer_.clear();
}

}  // namespace quadrille::hdf5
