#include "quadrille/core/shared_library.h"

#include <dlfcn.h>
#include <fmt/core.h>
#include <link.h>

#include <cstring>
#include <filesystem>
#include <fstream>
#include <utility>

namespace quadrille {
namespace {

/// `dlopen` would map the missing part of a truncated library, and the first access to it would raise SIGBUS.
void requireCompleteFile(const std::string& path) {
  ElfW(Ehdr) header{};
  std::ifstream(path, std::ios::binary).read(reinterpret_cast<char*>(&header), sizeof header);
  if (std::memcmp(header.e_ident, ELFMAG, SELFMAG) != 0) return;
  // The section header table is the last part of the file.
  const std::size_t expectedBytes = header.e_shoff + std::size_t(header.e_shnum) * header.e_shentsize;
  if (const std::size_t fileBytes = std::filesystem::file_size(path); fileBytes < expectedBytes) {
    throw Error(
        fmt::format("cannot load {}: it is truncated: expected {} bytes, got {}", path, expectedBytes, fileBytes));
  }
}

void* openLibrary(const std::string& path) {
  if (path.contains('/')) requireCompleteFile(path);
  if (void* handle = dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL)) return handle;
  throw Error(fmt::format("cannot load {}: {}", path, dlerror()));  // NOLINT(concurrency-mt-unsafe)
}

}  // namespace

SharedLibrary::SharedLibrary(std::string path) : path_(std::move(path)), handle_(openLibrary(path_)) {}

void* SharedLibrary::findSymbol(const char* name) const { return dlsym(handle_, name); }

}  // namespace quadrille
