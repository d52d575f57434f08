#include "quadrille/core/log.h"

#include <fmt/format.h>

#include <cstdio>

namespace quadrille::detail {

std::string toLogText(float number) { return fmt::to_string(number); }

std::string toLogText(double number) { return fmt::to_string(number); }

void writeLog(const std::string& origin, const std::string& text) {
  const std::string line = origin + ": " + text + "\n";
  (void)std::fwrite(line.data(), 1, line.size(), stderr);
}

}  // namespace quadrille::detail
