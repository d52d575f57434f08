// A reader and a writer of little-endian files of trivially copyable values. Their errors name the file.
#pragma once

#include <fmt/core.h>

#include <bit>
#include <cstdint>
#include <filesystem>
#include <fstream>
#include <string_view>
#include <type_traits>
#include <vector>

namespace quadrille::pixel {

static_assert(std::endian::native == std::endian::little, "values are read and written without byte swapping");

class BinaryReader {
 public:
  /// Opens `path`. Throws `Error`, before any read, unless it is a regular file of at most `maxBytes` bytes.
  BinaryReader(std::filesystem::path path, std::uintmax_t maxBytes);

  std::uintmax_t size() const { return size_; }

  template <class T>
  T read() {
    static_assert(std::is_trivially_copyable_v<T>);
    T value{};
    readBytes(&value, sizeof(T));
    return value;
  }

  template <class T>
  std::vector<T> readArray(std::size_t count) {
    static_assert(std::is_trivially_copyable_v<T>);
    requireAvailable(count * sizeof(T));  // before the allocation, because `count` comes from the file
    std::vector<T> values(count);
    readBytes(values.data(), count * sizeof(T));
    return values;
  }

  void skip(std::uintmax_t byteCount);
  /// Throws `Error` if unread bytes remain.
  void requireEnd() const;

  /// Unless `condition` is true, throws an `Error` with the file's path and `cause`, formatted with `args`.
  template <class... Args>
  void require(bool condition, fmt::format_string<Args...> cause, Args&&... args) const {
    if (!condition) fail(fmt::format(cause, std::forward<Args>(args)...));
  }

 private:
  [[noreturn]] void fail(std::string_view cause) const;
  void requireAvailable(std::uintmax_t byteCount) const;
  void readBytes(void* target, std::size_t byteCount);

  std::filesystem::path path_;
  std::ifstream stream_;
  std::uintmax_t size_ = 0;
  std::uintmax_t offset_ = 0;
};

class BinaryWriter {
 public:
  explicit BinaryWriter(std::filesystem::path path);

  template <class T>
  void write(const T& value) {
    static_assert(std::is_trivially_copyable_v<T>);
    writeBytes(&value, sizeof(T));
  }

  template <class T>
  void writeArray(const std::vector<T>& values) {
    static_assert(std::is_trivially_copyable_v<T>);
    writeBytes(values.data(), values.size() * sizeof(T));
  }

  void writeCount(std::size_t count) { write(static_cast<std::uint32_t>(count)); }
  void writePadding(std::size_t byteCount) { writeArray(std::vector<std::uint8_t>(byteCount)); }

  /// Throws `Error` if any write failed. Writes are buffered, so a full disk is often detected only here.
  void close();

 private:
  void writeBytes(const void* source, std::size_t byteCount);
  void requireGood() const;

  std::filesystem::path path_;
  std::ofstream stream_;
};

}  // namespace quadrille::pixel
