/// @file
/// Module parameters. Each is one member, with its key, default value and help text.
///
///     Parameter<float> minPt{this, "min_pt", 0.5F, "minimum pT of a track, in GeV", atLeast(0)};
#pragma once

#include <cstdint>
#include <limits>
#include <span>
#include <string>
#include <type_traits>
#include <utility>
#include <variant>
#include <vector>

#include "quadrille/portable.h"

namespace quadrille {

class Module;

/// The closed interval of values that a parameter accepts.
struct Bounds {
  double minValue = -std::numeric_limits<double>::infinity();
  double maxValue = std::numeric_limits<double>::infinity();
};

/// Returns the bounds [`minValue`, ∞).
constexpr Bounds atLeast(double minValue) { return {.minValue = minValue}; }
/// Returns the bounds [`minValue`, `maxValue`].
constexpr Bounds between(double minValue, double maxValue) { return {minValue, maxValue}; }

/// The type-erased description of a parameter, through which the framework reads and sets it.
struct ParameterInfo {
  struct Alternatives {
    int* index;
    std::vector<std::string> names;
  };
  using Storage =
      std::variant<bool*, int*, std::int64_t*, float*, double*, std::string*, std::span<int>, std::span<float>,
                   std::vector<int>*, std::vector<float>*, std::vector<std::string>*, Alternatives>;

  std::string key, help;
  Storage storage;
  Bounds bounds;
  bool isPath = false;
};

/// Adds `parameter` to the declarations of `owner`. Its storage must live as long as `owner`.
QD_EXPORT void declareParameter(Module* owner, ParameterInfo parameter);

/// A setting of type `T`. It contains only its value, so a kernel can capture it, or a struct of parameters, by copy:
/// `[=, minPt = minPt]`.
template <class T>
class Parameter {
 public:
  /// Declares the parameter `key` of the module `owner`. `bounds` applies to a number, or to each element of a list.
  Parameter(Module* owner, const char* key, T initial, const char* help, Bounds bounds = {})
      : value_(std::move(initial)) {
    if constexpr (std::is_constructible_v<ParameterInfo::Storage, T*>) {
      declareParameter(owner, {key, help, &value_, bounds});
    } else {
      static_assert(
          requires { ParameterInfo::Storage(std::span<typename T::value_type>(value_)); },
          "a Parameter is a bool, int, std::int64_t, float, double or std::string, a std::array of int or float, "
          "or a std::vector of int, float or std::string");
      declareParameter(owner, {key, help, std::span<typename T::value_type>(value_), bounds});
    }
  }

  QD_PORTABLE operator const T&() const { return value_; }  // NOLINT(google-explicit-constructor)
  QD_PORTABLE const T& operator*() const { return value_; }
  QD_PORTABLE const T* operator->() const { return &value_; }
  QD_PORTABLE auto operator[](int index) const { return value_[index]; }

 private:
  T value_;
};

/// A parameter that names a file or directory. If a workflow file sets a relative path, it is resolved against the
/// directory of that file.
class Path {
 public:
  Path(Module* owner, const char* key, std::string initial, const char* help) : value_(std::move(initial)) {
    declareParameter(owner, {key, help, &value_, {}, true});
  }

  operator const std::string&() const { return value_; }  // NOLINT(google-explicit-constructor)
  const std::string& operator*() const { return value_; }
  const std::string* operator->() const { return &value_; }

 private:
  std::string value_;
};

/// A parameter that selects an enumerator by name. `names` lists the enumerators in order; the first is the default.
template <class Enum>
class Choice {
 public:
  Choice(Module* owner, const char* key, std::vector<std::string> names, const char* help) {
    declareParameter(owner, {key, help, ParameterInfo::Alternatives{&index_, std::move(names)}, {}});
  }

  QD_PORTABLE operator Enum() const { return Enum(index_); }  // NOLINT(google-explicit-constructor)

 private:
  int index_ = 0;
};

}  // namespace quadrille
