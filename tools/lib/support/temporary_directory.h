// A temporary directory with scoped lifetime. Header-only, so that tests can use it without linking the library.
#pragma once

#include <cerrno>
#include <cstdlib>
#include <filesystem>
#include <string>
#include <system_error>

#include "quadrille/core/error.h"

namespace quadrille::support {

/// A new directory that only the current user can access. The destructor removes it with its contents.
class TemporaryDirectory {
 public:
  /// Creates the directory inside `parent`. Throws an `Error` on failure.
  explicit TemporaryDirectory(const std::filesystem::path& parent = std::filesystem::temp_directory_path()) {
    std::string pattern = parent / "quadrille-XXXXXX";
    if (mkdtemp(pattern.data()) == nullptr) {
      const std::string reason = std::generic_category().message(errno);
      throw Error("cannot create a temporary directory in '" + parent.string() + "': " + reason);
    }
    path_ = pattern;
  }
  TemporaryDirectory(const TemporaryDirectory&) = delete;
  TemporaryDirectory& operator=(const TemporaryDirectory&) = delete;
  ~TemporaryDirectory() {
    std::error_code ignored;
    std::filesystem::remove_all(path_, ignored);
  }

  const std::filesystem::path& path() const { return path_; }
  /// Returns the path of the entry `name` inside the directory.
  std::filesystem::path operator/(const std::filesystem::path& name) const { return path_ / name; }

 private:
  std::filesystem::path path_;
};

}  // namespace quadrille::support
