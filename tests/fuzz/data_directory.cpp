// Fuzzes the conditions and expected counts: corrupt files must be rejected, or must allow an event to be
// reconstructed.
#include <map>

#include "support/faults/fed_event.h"
#include "target.h"

namespace quadrille::testing {
namespace {

/// Writes a data directory, and returns the path and contents of each file except raw.bin.
std::vector<std::pair<std::filesystem::path, std::string>> writeDataDirectory() {
  pixel::writeConditions(getScratchDirectory(), getTestDetector());
  pixel::writeExpectedCounts(getScratchDirectory(), {{1, 2, 3, 4, 5}});
  std::map<std::filesystem::path, std::string> files;
  for (const auto& entry : std::filesystem::directory_iterator(getScratchDirectory())) files[entry] = readBytes(entry);
  writeBytes(getScratchDirectory() / "raw.bin", serialiseEvents({simulateEvent(0, 3)}));
  return {files.begin(), files.end()};
}

bool canReadCounts() {
  try {
    return !pixel::readExpectedCounts(getScratchDirectory()).empty();
  } catch (const Error&) {
    return false;
  }
}

}  // namespace

void fuzz(ChoiceReader choices) {
  static const auto kFiles = writeDataDirectory();
  const auto& [path, original] = kFiles[choices.consumeIndex(kFiles.size())];
  std::string bytes = original;
  while (choices.hasRemainingBytes()) corruptBytes(bytes, choices);
  writeBytes(path, bytes);

  JobOptions options = makeFuzzOptions();
  options.dataDirectory = getScratchDirectory();
  const bool isAccepted =
      canReadCounts() && tryRunJob(makeCheckedWorkflow({"conditions.type=conditions/DataDirectory"}), options);
  requireInvariant(isAccepted || bytes != original, "unmodified files are accepted");
  writeBytes(path, original);
}

}  // namespace quadrille::testing
