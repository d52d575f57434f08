#include "parameters.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <filesystem>
#include <optional>

#include "quadrille/core/error.h"

namespace quadrille {
namespace {

template <class... Cases>
struct Overloaded : Cases... {
  using Cases::operator()...;
};
template <class... Cases>
Overloaded(Cases...) -> Overloaded<Cases...>;

/// Returns nothing if `value` is not a `T` within `bounds`. An integer may be written as 1e3 or 3.0, and a real as 3.
template <class T>
std::optional<T> convertScalar(const Value& value, Bounds bounds) {
  if constexpr (std::is_same_v<T, bool> || std::is_same_v<T, std::string>) {
    const T* exact = std::get_if<T>(&value.data);
    return exact != nullptr ? std::optional(*exact) : std::nullopt;
  } else {
    const auto* integer = std::get_if<std::int64_t>(&value.data);
    const auto* real = std::get_if<double>(&value.data);
    if (integer == nullptr && real == nullptr) return std::nullopt;
    const long double number = integer != nullptr ? static_cast<long double>(*integer) : *real;
    const bool isRepresentable = number >= std::numeric_limits<T>::lowest() &&
                                 number <= std::numeric_limits<T>::max() &&
                                 (std::is_floating_point_v<T> || number == std::trunc(number));
    return isRepresentable && number >= bounds.minValue && number <= bounds.maxValue ? std::optional(T(number))
                                                                                     : std::nullopt;
  }
}

/// A scalar `value` is repeated `repeatCount` times.
template <class T>
std::optional<std::vector<T>> convertList(const Value& value, Bounds bounds, std::size_t repeatCount) {
  const auto* list = std::get_if<std::vector<Value>>(&value.data);
  std::vector<T> converted;
  for (const Value& element : list != nullptr ? *list : std::vector(repeatCount, value)) {
    const std::optional<T> scalar = convertScalar<T>(element, bounds);
    if (!scalar) return std::nullopt;
    converted.push_back(*scalar);
  }
  return converted;
}

template <class T>
Value toValue(const T& value) {
  if constexpr (std::is_same_v<T, float>) {
    // Converts through the shortest decimal representation, so that 0.3F is printed as 0.3.
    const std::string text = fmt::to_string(value);
    double shortest = 0;
    std::from_chars(text.data(), text.data() + text.size(), shortest);
    return {shortest};
  } else if constexpr (std::is_same_v<T, int>) {
    return {std::int64_t(value)};
  } else {
    return {value};
  }
}

template <class List>
Value toListValue(const List& list) {
  std::vector<Value> values;
  values.reserve(list.size());
  for (const auto& element : list) values.push_back(toValue(element));
  return {values};
}

template <class T>
std::string describeElement(Bounds bounds, bool withTypeLimits) {
  if constexpr (std::is_arithmetic_v<T>) {
    if (withTypeLimits) {
      bounds.minValue = std::max(bounds.minValue, double(std::numeric_limits<T>::lowest()));
      bounds.maxValue = std::min(bounds.maxValue, double(std::numeric_limits<T>::max()));
    }
  }
  if constexpr (std::is_same_v<T, bool>) return "true or false";
  if constexpr (std::is_same_v<T, std::string>) return "a string";
  const char* noun = std::is_integral_v<T> ? "an integer" : "a number";
  if (std::isfinite(bounds.maxValue)) return fmt::format("{} from {} to {}", noun, bounds.minValue, bounds.maxValue);
  return std::isfinite(bounds.minValue) ? fmt::format("{} of at least {}", noun, bounds.minValue) : noun;
}

/// Returns whether `value` contains a number that may be outside the range of a parameter's type.
bool exceedsIntRange(const Value& value) {
  return std::visit(
      Overloaded{[](const std::vector<Value>& list) { return std::ranges::any_of(list, exceedsIntRange); },
                 [](const std::string&) { return false; },
                 [](auto number) { return std::abs(double(number)) > std::numeric_limits<int>::max(); }},
      value.data);
}

}  // namespace

void assignParameter(const ParameterInfo& parameter, const Setting& setting, const std::string& label) {
  const Value& value = setting.value;
  const Bounds bounds = parameter.bounds;
  const auto store = [](auto* storage, const auto& converted) {
    if (converted) *storage = *converted;
    return converted.has_value();
  };
  const bool isAccepted = std::visit(
      Overloaded{[&]<class T>(T* scalar) { return store(scalar, convertScalar<T>(value, bounds)); },
                 [&]<class T>(std::vector<T>* list) { return store(list, convertList<T>(value, bounds, 1)); },
                 [&]<class T>(std::span<T> array) {
                   const auto list = convertList<T>(value, bounds, array.size());
                   if (!list || list->size() != array.size()) return false;
                   std::copy(list->begin(), list->end(), array.begin());
                   return true;
                 },
                 [&](const ParameterInfo::Alternatives& choice) {
                   const auto match = std::ranges::find(choice.names, convertScalar<std::string>(value, {}));
                   if (match == choice.names.end()) return false;
                   *choice.index = int(match - choice.names.begin());
                   return true;
                 }},
      parameter.storage);
  if (!isAccepted) {
    throw ConfigurationError(fmt::format("{}: {}.{} takes {}, not {}", setting.origin, label, parameter.key,
                                         describeAcceptedValues(parameter, exceedsIntRange(value)), toString(value)));
  }
  if (parameter.isPath && !setting.baseDirectory.empty()) {
    std::string& path = *std::get<std::string*>(parameter.storage);
    if (!path.empty()) path = std::filesystem::absolute(std::filesystem::path(setting.baseDirectory) / path);
  }
}

Value getParameterValue(const ParameterInfo& parameter) {
  return std::visit(
      Overloaded{[]<class T>(T* scalar) { return toValue(*scalar); },
                 []<class T>(std::vector<T>* list) { return toListValue(*list); },
                 []<class T>(std::span<T> array) { return toListValue(array); },
                 [](const ParameterInfo::Alternatives& choice) { return Value{choice.names[*choice.index]}; }},
      parameter.storage);
}

std::string describeAcceptedValues(const ParameterInfo& parameter, bool withTypeLimits) {
  if (parameter.isPath) return "a path";
  const Bounds bounds = parameter.bounds;
  return std::visit(
      Overloaded{[&]<class T>(T*) { return describeElement<T>(bounds, withTypeLimits); },
                 [&]<class T>(std::vector<T>*) { return "a list, each " + describeElement<T>(bounds, withTypeLimits); },
                 [&]<class T>(std::span<T> array) {
                   return fmt::format("a list of {}, each {}", array.size(),
                                      describeElement<T>(bounds, withTypeLimits));
                 },
                 [](const ParameterInfo::Alternatives& choice) {
                   return fmt::format("one of {}", fmt::join(choice.names, ", "));
                 }},
      parameter.storage);
}

}  // namespace quadrille
