// The reader and the writer of digicluster.bin, tracks.bin and vertices.bin.
#include "binary_file.h"
#include "quadrille/pixel/data_directory.h"

namespace quadrille::pixel {

namespace {

constexpr std::uintmax_t kMaxEventCount = 100'000'000;  // corresponds to a raw.bin of about 25 TB

struct CountsFile {
  const char* name;
  std::vector<std::uint32_t ExpectedCounts::*> fields;

  std::size_t getBytesPerEvent() const { return fields.size() * sizeof(std::uint32_t); }
};

std::vector<CountsFile> listCountsFiles() {
  return {
      {"digicluster.bin", {&ExpectedCounts::moduleCount, &ExpectedCounts::wordCount, &ExpectedCounts::clusterCount}},
      {"tracks.bin", {&ExpectedCounts::candidateCount}},
      {"vertices.bin", {&ExpectedCounts::vertexCount}}};
}

/// Uses only the file sizes, so that an invalid file is rejected before any file is read.
std::size_t countEvents(const std::filesystem::path& directory, const std::vector<CountsFile>& files) {
  std::size_t expectedEventCount = 0;
  for (const auto& file : files) {
    const BinaryReader reader(directory / file.name, kMaxEventCount * file.getBytesPerEvent());
    reader.require(reader.size() > 0, "is empty");
    reader.require(reader.size() % file.getBytesPerEvent() == 0,
                   "has {} bytes, which is not a multiple of {} per event", reader.size(), file.getBytesPerEvent());
    const std::size_t eventCount = reader.size() / file.getBytesPerEvent();
    if (expectedEventCount == 0) expectedEventCount = eventCount;
    reader.require(eventCount == expectedEventCount, "has {} events, expected {} as in {}", eventCount,
                   expectedEventCount, files.front().name);
  }
  return expectedEventCount;
}

}  // namespace

std::vector<ExpectedCounts> readExpectedCounts(const std::filesystem::path& directory) {
  const auto files = listCountsFiles();
  std::vector<ExpectedCounts> counts(countEvents(directory, files));
  for (const auto& file : files) {
    BinaryReader reader(directory / file.name, counts.size() * file.getBytesPerEvent());
    const auto values = reader.readArray<std::uint32_t>(counts.size() * file.fields.size());
    auto value = values.begin();
    for (auto& event : counts) {
      for (const auto field : file.fields) event.*field = *value++;
    }
  }
  return counts;
}

void writeExpectedCounts(const std::filesystem::path& directory, const std::vector<ExpectedCounts>& counts) {
  for (const auto& file : listCountsFiles()) {
    BinaryWriter writer(directory / file.name);
    for (const auto& event : counts) {
      for (const auto field : file.fields) writer.write(event.*field);
    }
    writer.close();
  }
}

}  // namespace quadrille::pixel
