/// @file
/// The implementation of `event.log(...)`, `batch.log(...)` and `job.log(...)`.
#pragma once

#include <string>
#include <type_traits>

#include "quadrille/core/log_callback.h"
#include "quadrille/portable.h"

namespace quadrille::detail {

/// Returns the shortest text that parses back to `number`.
QD_EXPORT std::string toLogText(float number);
QD_EXPORT std::string toLogText(double number);

/// Formats `part`: an integer, a string, or a parameter that contains one.
template <class Part>
std::string toLogText(const Part& part) {
  if constexpr (std::is_integral_v<Part>) {
    return std::to_string(part);
  } else if constexpr (std::is_constructible_v<std::string, Part>) {
    return std::string(part);
  } else {
    static_assert(requires { *part; }, "the arguments of log must be strings, numbers or parameters");
    return toLogText(*part);
  }
}

/// Logs the line "`origin`: `text`" in a single write, so that the lines of concurrent threads do not interleave.
QD_EXPORT void writeLog(const std::string& origin, const std::string& text);

/// Concatenates `parts`, and passes the line to `onLog` or, if that is empty, to standard error.
template <class... Parts>
void log(const LogCallback& onLog, const std::string& origin, const Parts&... parts) {
  const std::string text = (std::string() + ... + toLogText(parts));
  if (onLog) return onLog(origin, text);
  writeLog(origin, text);
}

}  // namespace quadrille::detail
