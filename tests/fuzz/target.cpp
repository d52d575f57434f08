#include "target.h"

#include <array>
#include <bit>
#include <cstring>
#include <fstream>
#include <limits>

#include "support/temporary_directory.h"

namespace quadrille::testing {

namespace fs = std::filesystem;

JobOptions makeFuzzOptions() {
  JobOptions options;
  options.backend = Backend::cpu;
  options.threadCount = 1;
  options.streamCount = 1;
  options.allocator.cacheLimit = 0;
  return options;
}

bool tryRunJob(const Workflow& workflow, const JobOptions& options) {
  try {
    Job(workflow, options).run();
    return true;
  } catch (const Error& error) {
    if (std::strstr(error.what(), kInvariantViolationPrefix) != nullptr) throw;
    return false;
  }
}

const fs::path& getScratchDirectory() {
  static const support::TemporaryDirectory kDirectory(fs::temp_directory_path());
  static const fs::path kPath = kDirectory.path();
  return kPath;
}

std::string readBytes(const fs::path& path) {
  std::string bytes(fs::file_size(path), '\0');
  std::ifstream(path, std::ios::binary).read(bytes.data(), std::ssize(bytes));
  return bytes;
}

void writeBytes(const fs::path& path, std::string_view bytes) {
  fs::remove(path);  // on ext4, truncating an existing file forces a flush to disk
  std::ofstream(path, std::ios::binary) << bytes;
}

void corruptBytes(std::string& bytes, ChoiceReader& choices) {
  using Limits = std::numeric_limits<float>;
  constexpr std::array kSpecialFloats{0.F,
                                      -0.F,
                                      1.F,
                                      -1.F,
                                      1e-6F,
                                      999.F,
                                      -999.F,
                                      1e-30F,
                                      1e30F,
                                      Limits::max(),
                                      Limits::denorm_min(),
                                      Limits::infinity(),
                                      Limits::quiet_NaN()};
  const int method = int(choices.consumeIndex(8));
  const std::size_t maxOffset = bytes.size() >> (choices.consumeIndex(2) == 0 ? 0 : choices.consumeIndex(16));
  const std::size_t offset = choices.consumeIndex(maxOffset);
  if (method == 0) {
    bytes.resize(bytes.size() + 4 - std::min(offset, bytes.size()));
  } else if (method <= 3) {
    const auto floatBytes =
        std::bit_cast<std::array<char, sizeof(float)>>(kSpecialFloats.at(choices.consumeIndex(kSpecialFloats.size())));
    bytes.replace(offset - offset % (method == 1 ? 1 : floatBytes.size()), floatBytes.size(), floatBytes.data(),
                  floatBytes.size());
  } else {
    const std::string_view text = choices.consumeBytes(choices.consumeInRange(1, 4));
    bytes.replace(offset, text.size(), text);
  }
}

}  // namespace quadrille::testing

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  quadrille::testing::fuzz(quadrille::testing::ChoiceReader({reinterpret_cast<const char*>(data), size}));
  return 0;
}
