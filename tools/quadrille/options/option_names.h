// The command-line option that corresponds to each parameter of the libraries' API.
#pragma once

#include <string>
#include <string_view>

namespace quadrille::tools {

/// Returns `message` with each API parameter, such as `JobOptions::replaceFiles`, replaced by its option, `--force`.
/// The libraries' messages name only API parameters. A parameter matches only as a complete qualified name.
std::string substituteOptionNames(std::string_view message);

}  // namespace quadrille::tools
