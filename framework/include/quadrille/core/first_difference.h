/// @file
/// Comparison of two texts, for error messages.
#pragma once

#include <sstream>
#include <string>
#include <utility>

namespace quadrille {

/// Returns the first line that differs between `lhs` and `rhs`, from each, without a trailing TOML comment.
inline std::pair<std::string, std::string> findFirstDifferentLines(const std::string& lhs, const std::string& rhs) {
  std::istringstream lhsStream(lhs), rhsStream(rhs);
  std::pair<std::string, std::string> lines;
  while (lines.first == lines.second && (lhsStream || rhsStream)) {
    lines = {};
    std::getline(lhsStream, lines.first);
    std::getline(rhsStream, lines.second);
  }
  return {lines.first.substr(0, lines.first.find("  #")), lines.second.substr(0, lines.second.find("  #"))};
}

}  // namespace quadrille
