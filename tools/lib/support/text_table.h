// Tables and quantities as text for a terminal.
#pragma once

#include <string>
#include <vector>

namespace quadrille::support {

using TextRow = std::vector<std::string>;

/// Formats `rows` of UTF-8 cells as indented, right-aligned columns. If `lastColumnIsName`, the last cell of each row
/// is left-aligned.
std::string formatTable(const std::vector<TextRow>& rows, bool lastColumnIsName = true);

/// Formats `seconds` in s, ms or us, such as "12.30 us".
std::string formatSeconds(double seconds);
/// Formats `bytes` in MiB, KiB or B, such as "2.0 KiB".
std::string formatBytes(double bytes);

}  // namespace quadrille::support
