#include "quadrille/module/input_identity.h"

#include <fmt/core.h>
#include <sys/stat.h>
#include <xxhash.h>

#include <algorithm>
#include <cerrno>
#include <filesystem>
#include <fstream>
#include <system_error>

#include "quadrille/core/error.h"

namespace quadrille {
namespace {

/// Hashes at most about `maxBytes` of the file, in blocks that include its first and its last byte.
std::uint64_t hashSample(const std::string& path, std::int64_t size, std::int64_t maxBytes) {
  constexpr std::int64_t kMaxBlockCount = 64, kMinBlockBytes = 1 << 12;
  const std::int64_t blockBytes = std::min(size, std::max(kMinBlockBytes, maxBytes / kMaxBlockCount));
  const std::int64_t blockCount =
      size <= blockBytes
          ? 1
          : std::clamp<std::int64_t>((std::min(size, maxBytes) - 1) / blockBytes + 1, 2, kMaxBlockCount + 1);
  std::ifstream file(path, std::ios::binary);
  std::string block(blockBytes, '\0');
  std::uint64_t hash = size;
  for (std::int64_t index = 0; index < blockCount; ++index) {
    file.seekg((size - blockBytes) * index / std::max<std::int64_t>(blockCount - 1, 1));
    if (!file.read(block.data(), blockBytes)) throw Error(fmt::format("cannot read {} bytes of {}", size, path));
    hash = XXH3_64bits_withSeed(block.data(), block.size(), hash);
  }
  return hash;
}

}  // namespace

FileVersion::FileVersion(std::string path) : path_(std::move(path)), state_(readState(-1)) {}

FileVersion::State FileVersion::readState(int descriptor) const {
  struct stat status{};
  if ((descriptor < 0 ? stat(path_.c_str(), &status) : fstat(descriptor, &status)) != 0) {
    throw Error(fmt::format("cannot open {}: {}", path_, std::generic_category().message(errno)));
  }
  return {status.st_ino, status.st_size, status.st_mtim.tv_sec, status.st_mtim.tv_nsec};
}

void FileVersion::requireUnchanged() const { requireUnchanged(-1); }

void FileVersion::requireUnchanged(int descriptor) const {
  const State current = readState(descriptor);
  if (current == state_) return;
  throw Error(fmt::format("{} has changed since the job began: it had {} bytes, and now has {}", path_, state_.size,
                          current.size));
}

std::vector<std::string> fingerprintInputs(const Source& source, const JobContext& job) {
  constexpr double kSampleBytes = 64 << 20;
  const std::vector<std::string> paths = source.files(job);
  std::vector<std::optional<std::int64_t>> sizes;
  double totalBytes = 1;
  for (const std::string& path : paths) {
    std::error_code error;
    const auto size = std::int64_t(std::filesystem::file_size(path, error));
    totalBytes += double(sizes.emplace_back(error ? std::nullopt : std::optional(size)).value_or(0));
  }
  std::vector<std::string> fingerprints(paths.size());
  for (std::size_t index = 0; index < paths.size(); ++index) {
    if (!sizes[index] || !source.readsFile(job, index)) continue;
    const auto maxBytes = std::int64_t(double(*sizes[index]) * std::min(1.0, kSampleBytes / totalBytes));
    fingerprints[index] = fmt::format("{:016x}", hashSample(paths[index], *sizes[index], maxBytes));
  }
  return fingerprints;
}

}  // namespace quadrille
