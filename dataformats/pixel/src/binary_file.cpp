#include "binary_file.h"

#include <cerrno>
#include <system_error>
#include <utility>

#include "quadrille/core/error.h"
#include "quadrille/core/file_signatures.h"

namespace quadrille::pixel {

namespace {
std::string formatErrno() { return std::generic_category().message(errno); }
}  // namespace

BinaryReader::BinaryReader(std::filesystem::path path, std::uintmax_t maxBytes) : path_(std::move(path)) {
  std::error_code error;
  const auto status = std::filesystem::status(path_, error);
  require(!error, "cannot be opened: {}", error.message());
  require(std::filesystem::is_regular_file(status), "is not a regular file");
  size_ = std::filesystem::file_size(path_, error);
  require(!error, "cannot be opened: {}", error.message());
  require(size_ <= maxBytes, "has {} bytes, expected at most {}", size_, maxBytes);
  stream_.open(path_, std::ios::binary);
  if (!stream_) fail("cannot be opened: " + formatErrno());
}

void BinaryReader::skip(std::uintmax_t byteCount) {
  requireAvailable(byteCount);
  offset_ += byteCount;
  stream_.seekg(static_cast<std::streamoff>(offset_));
}

void BinaryReader::requireEnd() const { require(offset_ == size_, "has {} bytes, expected {}", size_, offset_); }

void BinaryReader::fail(std::string_view cause) const {
  const Compression* compression = findCompression(readSignature(path_));
  if (compression != nullptr)
    throw Error(fmt::format("{}: {}: decompress it first", path_.string(), compression->describe()));
  throw Error(fmt::format("{}: {}", path_.string(), cause));
}

void BinaryReader::requireAvailable(std::uintmax_t byteCount) const {
  require(byteCount <= size_ - offset_, "is truncated: it has {} bytes, expected at least {}", size_,
          offset_ + byteCount);
}

void BinaryReader::readBytes(void* target, std::size_t byteCount) {
  requireAvailable(byteCount);
  stream_.read(static_cast<char*>(target), static_cast<std::streamsize>(byteCount));
  require(stream_.good(), "cannot be read at byte {}", offset_);
  offset_ += byteCount;
}

BinaryWriter::BinaryWriter(std::filesystem::path path) : path_(std::move(path)), stream_(path_, std::ios::binary) {
  requireGood();
}

void BinaryWriter::close() {
  stream_.close();
  requireGood();
}

void BinaryWriter::writeBytes(const void* source, std::size_t byteCount) {
  stream_.write(static_cast<const char*>(source), static_cast<std::streamsize>(byteCount));
  requireGood();
}

void BinaryWriter::requireGood() const {
  if (!stream_) throw Error(fmt::format("{}: cannot be written: {}", path_.string(), formatErrno()));
}

}  // namespace quadrille::pixel
