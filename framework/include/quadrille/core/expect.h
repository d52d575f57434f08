/// @file
/// QD_EXPECT, an assertion for tests that use no test library. Include it through module_test.h.
#pragma once

#include <concepts>
#include <cstdint>
#include <optional>
#include <ranges>
#include <string>
#include <string_view>
#include <type_traits>

#include "quadrille/core/error.h"
#include "quadrille/core/log.h"

namespace quadrille::detail {

template <class T>
concept StringClass = std::same_as<T, std::string> || std::same_as<T, std::string_view>;

template <class T>
inline constexpr bool kIsOptional = false;
template <class T>
inline constexpr bool kIsOptional<std::optional<T>> = true;

/// Excludes a type such as `std::filesystem::path`, which is a range of itself.
template <class T>
concept PrintableRange = std::ranges::forward_range<const T> && !std::same_as<std::ranges::range_value_t<const T>, T>;

/// Formats `value` for a failure message. An unsupported type gives "?".
template <class T>
std::string formatValue(const T& value) {
  if constexpr (std::same_as<T, bool>) {
    return value ? "true" : "false";
  } else if constexpr (std::is_enum_v<T>) {
    return formatValue(std::underlying_type_t<T>(value));
  } else if constexpr (std::is_integral_v<T> && sizeof(T) <= sizeof(std::int64_t)) {
    return std::to_string(+value);
  } else if constexpr (std::same_as<T, float> || std::same_as<T, double>) {
    return toLogText(value);
  } else if constexpr (std::is_pointer_v<T> || std::is_null_pointer_v<T>) {
    return value == nullptr ? "nullptr" : "(non-null pointer)";
  } else if constexpr (StringClass<T>) {
    return '"' + std::string(value) + '"';
  } else if constexpr (kIsOptional<T>) {
    return value ? formatValue(*value) : "nullopt";
  } else if constexpr (PrintableRange<T>) {
    constexpr int kMaxElementCount = 32;
    std::string text = "[";
    int elementCount = 0;
    for (auto element = std::ranges::begin(value); element != std::ranges::end(value); ++element) {
      if (elementCount > 0) text += ", ";
      if (elementCount++ == kMaxElementCount) return text + "...]";
      text += formatValue(*element);
    }
    return text + "]";
  } else {
    return "?";
  }
}

/// A character pointer is known to be null-terminated only if the `Other` operand is a string.
template <class Other, class T>
std::string formatOperand(const T& value) {
  if constexpr (StringClass<Other> && std::is_pointer_v<T> && std::convertible_to<T, std::string_view>) {
    return formatValue(std::string_view(value));
  } else if constexpr (std::same_as<T, float> && std::same_as<std::remove_cv_t<Other>, double>) {
    return formatValue(double(value));  // as it is compared, or 0.1F and 0.1 would look equal
  } else {
    return formatValue(value);
  }
}

/// Such operands are passed by value, so that a `static const` member needs no definition.
template <class T>
concept ScalarOperand = std::is_scalar_v<std::decay_t<T>>;

// A constant operand, as in `size() == 1`, becomes a variable here, which would cause new warnings.
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wsign-compare"
#pragma GCC diagnostic ignored "-Wconversion"
#pragma GCC diagnostic ignored "-Wsign-conversion"

// The operators return plain `bool`, so a following `&&` or `||` is the built-in operator and short-circuits. They
// require an rvalue, which keeps `std::optional` from treating a `LeftOperand` as a comparable value.
#define QD_DEFINE_COMPARISON(op)                                                \
  template <ScalarOperand Rhs>                                                  \
    requires requires(const Lhs& lhs, const Rhs& rhs) {                         \
      { lhs op rhs } -> std::same_as<bool>;                                     \
    }                                                                           \
  constexpr bool operator op(Rhs rhs) && {                                      \
    return recordResult(value op rhs, #op, rhs);                                \
  }                                                                             \
  template <class Rhs>                                                          \
    requires(!ScalarOperand<Rhs>) && requires(const Lhs& lhs, const Rhs& rhs) { \
      { lhs op rhs } -> std::same_as<bool>;                                     \
    }                                                                           \
  constexpr bool operator op(const Rhs& rhs) && {                               \
    return recordResult(value op rhs, #op, rhs);                                \
  }

/// The left operand of the first comparison of an expression.
template <class Lhs>
struct LeftOperand {
  QD_DEFINE_COMPARISON(==)
  QD_DEFINE_COMPARISON(!=)
  QD_DEFINE_COMPARISON(<)
  QD_DEFINE_COMPARISON(<=)
  QD_DEFINE_COMPARISON(>)
  QD_DEFINE_COMPARISON(>=)

  template <class Rhs>
  constexpr bool recordResult(bool result, const char* operatorText, const Rhs& rhs) const {
    if (!result && !std::is_constant_evaluated()) {
      failedComparison = formatOperand<Rhs>(value) + " " + operatorText + " " + formatOperand<Lhs>(rhs);
    }
    return result;
  }

  std::conditional_t<ScalarOperand<Lhs>, const Lhs, const Lhs&> value;
  std::string& failedComparison;
};

#undef QD_DEFINE_COMPARISON
#pragma GCC diagnostic pop

/// `recorder << a == b` parses as `(recorder << a) == b`, and records both values if the comparison is false.
class ComparisonRecorder {
 public:
  template <ScalarOperand Lhs>
  constexpr LeftOperand<Lhs> operator<<(Lhs lhs) {
    return {lhs, failedComparison_};
  }
  template <class Lhs>
    requires(!ScalarOperand<Lhs>)
  constexpr LeftOperand<Lhs> operator<<(const Lhs& lhs) {
    return {lhs, failedComparison_};
  }

  /// Throws the `Error` for a false `expression` at `line` of `file`.
  [[noreturn]] void throwFailure(const char* file, int line, const char* expression) const {
    throw Error(std::string(file) + ":" + std::to_string(line) + ": expected " + expression +
                (failedComparison_.empty() ? "" : ", but " + failedComparison_ + " is false"));
  }

 private:
  std::string failedComparison_;
};

}  // namespace quadrille::detail

// NOLINTBEGIN(bugprone-macro-parentheses)
/// Evaluates its argument once, and throws an `Error` with the source location and the expression if it is false. If
/// the expression starts with a comparison that is false, the message also contains the values of both operands. An
/// expression that cannot be decomposed in this way is evaluated as written. Use it inside a function, and expand a
/// parameter pack inside its argument.
#if defined(__clang__) || defined(__NVCC__)
// These compilers omit the values. Clang rejects a capturing lambda in a requires-expression.
#define QD_EXPECT(...) \
  ((__VA_ARGS__) ? void() : quadrille::detail::ComparisonRecorder().throwFailure(__FILE__, __LINE__, #__VA_ARGS__))
#else
#define QD_EXPECT(...)                                                           \
  [&](auto qdRecorder) -> void {                                                 \
    if constexpr (requires { (qdRecorder << __VA_ARGS__) ? void() : void(); }) { \
      if ((qdRecorder << __VA_ARGS__)) return;                                   \
    } else {                                                                     \
      if ((__VA_ARGS__)) return;                                                 \
    }                                                                            \
    qdRecorder.throwFailure(__FILE__, __LINE__, #__VA_ARGS__);                   \
  }(quadrille::detail::ComparisonRecorder())
#endif
// NOLINTEND(bugprone-macro-parentheses)
