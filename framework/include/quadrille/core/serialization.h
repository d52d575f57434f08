/// @file
/// Binary serialisation of values, for exchange between processes of the same build.
#pragma once

#include <cstring>
#include <functional>
#include <string>
#include <string_view>
#include <tuple>
#include <type_traits>

#include "quadrille/core/error.h"

namespace quadrille::wire {

/// Specialise this for a struct that is not trivially copyable: `static auto of(auto& value)` ties its members.
template <class T>
struct Fields;

template <class T>
concept TupleLike = requires { std::tuple_size<T>::value; };

/// Serialises trivially copyable values, strings, vectors, tuples and structs with `Fields`.
class Writer {
 public:
  /// Appends `values` to `bytes`.
  template <class... Values>
  Writer& operator()(const Values&... values) {
    (write(values), ...);
    return *this;
  }
  /// Appends the `size` bytes at `data`, without a length prefix.
  void raw(const void* data, std::size_t size) { bytes.append(static_cast<const char*>(data), size); }

  std::string bytes;

 private:
  template <class T>
  void write(const T& value) {
    if constexpr (std::is_trivially_copyable_v<T>) {
      raw(&value, sizeof value);
    } else if constexpr (requires { value.data(); }) {
      write(value.size());
      if constexpr (std::is_trivially_copyable_v<typename T::value_type>) {
        raw(value.data(), value.size() * sizeof *value.data());
      } else {
        for (const auto& element : value) write(element);
      }
    } else if constexpr (TupleLike<T>) {
      std::apply(std::ref(*this), value);
    } else {
      std::apply(std::ref(*this), Fields<T>::of(value));
    }
  }
};

/// Deserialises the output of a `Writer`. Each read throws an `Error` if too few bytes remain.
class Reader {
 public:
  /// `bytes` must outlive the reader.
  explicit Reader(std::string_view bytes) : remaining_(bytes) {}

  /// Reads `values`, in order.
  template <class... Values>
  void operator()(Values&... values) {
    (read(values), ...);
  }
  /// Reads and returns one value.
  template <class T>
  T take() {
    T value{};
    read(value);
    return value;
  }
  /// Copies the next `size` bytes to `data`.
  void raw(void* data, std::size_t size) {
    requireBytes(size);
    if (size > 0) std::memcpy(data, remaining_.data(), size);
    remaining_.remove_prefix(size);
  }

 private:
  void requireBytes(std::size_t size) const {
    if (size <= remaining_.size()) return;
    throw Error("a message is truncated: expected " + std::to_string(size) + " more bytes, got " +
                std::to_string(remaining_.size()) + "; all ranks must run the same build");
  }

  template <class T>
  void read(T& value) {
    if constexpr (std::is_trivially_copyable_v<T>) {
      raw(&value, sizeof value);
    } else if constexpr (requires { value.data(); }) {
      const auto size = take<std::size_t>();
      requireBytes(size);
      value.resize(size);
      if constexpr (std::is_trivially_copyable_v<typename T::value_type>) {
        raw(value.data(), size * sizeof *value.data());
      } else {
        for (auto& element : value) read(element);
      }
    } else if constexpr (TupleLike<T>) {
      std::apply(std::ref(*this), value);
    } else {
      std::apply(std::ref(*this), Fields<T>::of(value));
    }
  }

  std::string_view remaining_;
};

/// Serialises `values`.
template <class... Values>
std::string pack(const Values&... values) {
  return std::move(Writer()(values...).bytes);
}

/// Deserialises one value from the start of `bytes`.
template <class T>
T unpack(std::string_view bytes) {
  return Reader(bytes).take<T>();
}

}  // namespace quadrille::wire
