// Running the `quadrille` command as a user would.
#pragma once

#include <string>
#include <vector>

namespace quadrille::testing {

struct CommandResult {
  int status;  // 128 plus the signal, if one ended it
  std::string out, err;
};

/// `prefix` is shell text that goes before the command, such as "cat file |" or "NAME=value".
CommandResult runQuadrille(const std::vector<std::string>& arguments, const std::string& prefix = "");

/// For `prefix`: HDF5 1.10 itself leaks a header whose checksum is wrong.
inline constexpr auto kAllowHdf5Leaks = "ASAN_OPTIONS=$ASAN_OPTIONS:detect_leaks=0";

CommandResult runShell(const std::string& script);

/// Returns `word` quoted as one shell argument.
std::string quoteForShell(const std::string& word);

}  // namespace quadrille::testing
