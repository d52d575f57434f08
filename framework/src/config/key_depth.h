// A limit on the nesting depth of TOML keys.
#pragma once

#include <string>
#include <string_view>

namespace quadrille {

/// Throws a `ConfigurationError` that names `origin` and the line if a key in `toml` has more than 32 dotted parts.
/// toml++ recurses once for each part without a limit, so a longer key could overflow the stack.
void checkKeyDepth(std::string_view toml, const std::string& origin);

}  // namespace quadrille
