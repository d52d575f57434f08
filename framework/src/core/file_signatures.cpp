#include "quadrille/core/file_signatures.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <filesystem>
#include <fstream>

#include "quadrille/core/error.h"

namespace quadrille {

std::string readSignature(const std::string& path) {
  if (std::error_code error; !std::filesystem::is_regular_file(path, error)) return {};
  std::string prefix(kHdf5Signature.size(), '\0');
  prefix.resize(std::ifstream(path, std::ios::binary).read(prefix.data(), std::ssize(prefix)).gcount());
  return prefix;
}

const Compression* findCompression(std::string_view prefix) {
  static constexpr std::array<Compression, 5> kCompressions{{{"\x1f\x8b\x08", "gzip"},
                                                             {"\x28\xb5\x2f\xfd", "zstd"},
                                                             {"\xfd\x37zX", "xz"},
                                                             {"BZh", "bzip2"},
                                                             {"\x04\x22\x4d\x18", "lz4"}}};
  const auto* match = std::ranges::find_if(
      kCompressions, [&](const Compression& compression) { return prefix.starts_with(compression.signature); });
  return match == kCompressions.end() ? nullptr : match;
}

void requireMatchingExtension(const std::string& path, FileFormat format) {
  constexpr std::array<std::string_view, 17> kForeignExtensions{
      ".root", ".parquet", ".arrow", ".feather", ".csv", ".tsv", ".json", ".txt", ".npy",
      ".npz",  ".pkl",     ".gz",    ".zst",     ".xz",  ".zip", ".html", ".svg"};
  std::string extension = std::filesystem::path(path).extension();
  for (char& character : extension) character = char(std::tolower(static_cast<unsigned char>(character)));
  const bool isHdf5 = format == FileFormat::hdf5;
  const bool matchesOtherOutput =
      isHdf5 ? extension == ".bin" || extension == ".raw" : extension == ".h5" || extension == ".hdf5";
  if (!matchesOtherOutput && !std::ranges::contains(kForeignExtensions, extension)) return;
  throw ConfigurationError(
      fmt::format("{}, but {} ends in {}: use a name that ends in {}",
                  isHdf5 ? "JobOptions::output writes HDF5" : "a raw output contains uncompressed raw data", path,
                  extension, isHdf5 ? ".h5" : ".bin"));
}

}  // namespace quadrille
