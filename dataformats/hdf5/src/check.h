// Conversion of HDF5 errors into exceptions.
#pragma once

#include <fmt/core.h>
#include <hdf5.h>

#include <string>
#include <string_view>

#include "quadrille/core/error.h"
#include "quadrille/hdf5/file.h"

namespace quadrille::hdf5 {

inline constexpr auto kCannotWrite = "cannot be written", kCannotRead = "cannot be read";

/// Disables HDF5's error printing, which is set per thread, and its exit handler, which crashes on a file that failed
/// to close.
inline void prepareLibrary() {
  H5dont_atexit();
  H5Eset_auto2(H5E_DEFAULT, nullptr, nullptr);
}

/// Returns the innermost cause of this thread's last HDF5 error.
inline std::string getLastError() {
  std::string cause;
  const H5E_walk2_t keepFirst = [](unsigned depth, const H5E_error2_t* error, void* target) -> herr_t {
    if (depth == 0 && error->desc != nullptr) *static_cast<std::string*>(target) = error->desc;
    return 0;
  };
  H5Ewalk2(H5E_DEFAULT, H5E_WALK_UPWARD, keepFirst, &cause);
  // HDF5 embeds the message of a failed system call in a list of its arguments.
  constexpr std::string_view kPrefix = "error message = '";
  const std::size_t prefixOffset = cause.find(kPrefix);
  if (prefixOffset == std::string::npos) return cause;
  cause.erase(0, prefixOffset + kPrefix.size());
  return cause.substr(0, cause.find('\''));
}

/// Converts a negative HDF5 result into an `Error` of the form "subject: failure: cause".
class Check {
 public:
  Check(std::string_view subject, std::string_view failure) : subject_(subject), failure_(failure) { prepareLibrary(); }

  std::int64_t operator()(std::int64_t result) const {
    if (result < 0) fail(getLastError());
    return result;
  }
  [[noreturn]] void fail(const std::string& cause) const {
    throw Error(fmt::format("{}: {}: {}", subject_, failure_, cause));
  }
  Handle own(hid_t id) const { return Handle((*this)(id)); }

 private:
  std::string_view subject_, failure_;
};

}  // namespace quadrille::hdf5
