#include "key_depth.h"

#include <fmt/core.h>

#include <algorithm>

#include "quadrille/core/error.h"

namespace quadrille {
namespace {

/// Returns the offset of the last character of the string that begins at `start`, or an offset at the end of `toml` if
/// the string is unterminated.
std::size_t findStringEnd(std::string_view toml, std::size_t start) {
  const char quote = toml[start];
  const bool isMultiLine = toml.substr(start, 3) == std::string(3, quote);
  const std::string delimiter(isMultiLine ? 3 : 1, quote);
  std::size_t offset = start + delimiter.size();
  while (offset < toml.size() && !toml.substr(offset).starts_with(delimiter)) {
    offset += quote == '"' && toml[offset] == '\\' ? 2 : 1;
  }
  // The content of a multi-line string may end with quotes.
  return isMultiLine ? std::min(toml.find_first_not_of(quote, offset), toml.size()) - 1 : offset;
}

}  // namespace

void checkKeyDepth(std::string_view toml, const std::string& origin) {
  constexpr int kMaxKeyParts = 32;
  int partCount = 1;
  for (std::size_t offset = 0; offset < toml.size(); ++offset) {
    const char character = toml[offset];
    if (character == '"' || character == '\'') offset = findStringEnd(toml, offset);
    if (character == '#') offset = std::min(toml.find('\n', offset), toml.size()) - 1;
    if (character == '\n' || character == ',' || character == '=') partCount = 1;
    if (character == '.' && ++partCount > kMaxKeyParts) {
      const auto line = 1 + std::ranges::count(toml.substr(0, offset), '\n');
      throw ConfigurationError(fmt::format("{}:{}: a key has more than {} dotted parts", origin, line, kMaxKeyParts));
    }
  }
}

}  // namespace quadrille
