// A subcommand of `quadrille`.
#pragma once

#include <string>
#include <vector>

namespace quadrille::tools {

using Arguments = std::vector<std::string>;

/// Constructing a `Command` at namespace scope registers it with `main`.
struct Command {
  /// `summary` is the line in `quadrille --help`. `run` receives the arguments after `name`, and returns the exit
  /// status or throws.
  Command(const char* name, const char* summary, int (*run)(const Arguments&)) noexcept;

  const char* name;
  const char* summary;
  int (*run)(const Arguments&);
};

}  // namespace quadrille::tools
