/// @file
/// Detection of file formats by signature and extension, for code that does not link HDF5.
#pragma once

#include <string>
#include <string_view>

#include "quadrille/portable.h"

namespace quadrille {

inline constexpr std::string_view kHdf5Signature = "\x89HDF\r\n\x1a\n";

/// The end of an error message that starts with the name of an input.
inline constexpr auto kHdf5InPipe = " contains HDF5, which cannot come from a pipe: pass the path of the file";

/// A compression format.
struct Compression {
  std::string describe() const { return std::string("it is compressed with ") + program; }

  std::string_view signature;
  const char* program;  ///< `PROGRAM -dc FILE` decompresses the format
};

/// Returns the first 8 bytes of the file at `path`. Returns "" unless it is a regular file, because reading a pipe
/// would consume its data.
QD_EXPORT std::string readSignature(const std::string& path);

/// Returns the compression format of a file that starts with `prefix`, or null.
QD_EXPORT const Compression* findCompression(std::string_view prefix);

enum class FileFormat { hdf5, raw };

/// Throws a `ConfigurationError` if the output `path` has the extension of a format other than `format`.
QD_EXPORT void requireMatchingExtension(const std::string& path, FileFormat format);

}  // namespace quadrille
