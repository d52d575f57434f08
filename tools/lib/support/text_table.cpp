#include "text_table.h"

#include <fmt/core.h>

#include <algorithm>

namespace quadrille::support {

std::string formatTable(const std::vector<TextRow>& rows, bool lastColumnIsName) {
  const auto countCodePoints = [](const std::string& utf8) {
    return std::size_t(std::ranges::count_if(utf8, [](char byte) { return (byte & 0xc0) != 0x80; }));
  };
  std::vector<std::size_t> widths;
  for (const TextRow& row : rows) {
    widths.resize(std::max(widths.size(), row.size()));
    for (std::size_t column = 0; column < row.size(); ++column)
      widths[column] = std::max(widths[column], countCodePoints(row[column]));
  }
  std::string text;
  for (const TextRow& row : rows) {
    for (std::size_t column = 0; column < row.size(); ++column) {
      const bool isName = lastColumnIsName && column + 1 == row.size();
      if (!isName || !row[column].empty())
        text += std::string(2 + (isName ? 0 : widths[column] - countCodePoints(row[column])), ' ') + row[column];
    }
    text += '\n';
  }
  return text;
}

std::string formatSeconds(double seconds) {
  if (seconds >= 1) return fmt::format("{:.3f} s", seconds);
  return seconds >= 1e-3 ? fmt::format("{:.2f} ms", seconds * 1e3) : fmt::format("{:.2f} us", seconds * 1e6);
}

std::string formatBytes(double bytes) {
  constexpr double kKiB = 1024, kMiB = kKiB * kKiB;
  if (bytes >= kMiB) return fmt::format("{:.1f} MiB", bytes / kMiB);
  return bytes >= kKiB ? fmt::format("{:.1f} KiB", bytes / kKiB) : fmt::format("{:.0f} B", bytes);
}

}  // namespace quadrille::support
