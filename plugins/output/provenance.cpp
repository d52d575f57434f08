#include "provenance.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <filesystem>

#include "quadrille/hdf5/origin.h"
#include "quadrille/hdf5/results_file.h"
#include "quadrille/module/input_identity.h"

namespace quadrille::output {
namespace {

/// Returns a line with the size of each input in bytes. The line of a pipe is empty.
std::string formatInputSizes(const JobContext& job) {
  std::vector<std::string> lines;
  for (const std::string& path : job.source->files(job)) {
    std::error_code error;
    const std::uintmax_t bytes = std::filesystem::file_size(path, error);
    lines.push_back(error ? "" : std::to_string(bytes));
  }
  return fmt::to_string(fmt::join(lines, "\n"));
}

}  // namespace

std::string recordProvenance(hdf5::File& file, const JobContext& job,
                             const std::vector<const StorageRules*>& ruleSets) {
  file.setAttribute("format_version", hdf5::kResultsFormat);
  file.setAttribute("version", QUADRILLE_VERSION);
  file.setAttribute("backend", job.backend);
  file.setAttribute(hdf5::kConfigAttribute, job.config);
  file.setAttribute("data", job.dataDirectory);
  file.setAttribute("inputs", fmt::to_string(fmt::join(job.inputs, "\n")));
  file.setAttribute("input_bytes", formatInputSizes(job));
  file.setAttribute(hdf5::kFingerprintsAttribute, fmt::to_string(fmt::join(fingerprintInputs(*job.source, job), "\n")));

  std::string storedHashes, incomplete;
  const auto* storedSource = dynamic_cast<const StoredSource*>(job.source);
  for (std::size_t index = 0; storedSource != nullptr && index < job.inputs.size(); ++index) {
    hdf5::Attributes storedAttributes = hdf5::File::open(job.inputs[index]).readAttributes();
    for (const auto& [name, text] : storedAttributes) file.setAttribute(hdf5::getInputAttributeName(index, name), text);
    const std::string& hashes = storedAttributes[hdf5::kConditionsAttribute];
    if (!storedHashes.contains(hashes)) storedHashes += hashes;
    if (storedAttributes.contains(hdf5::kIncompleteAttribute)) {
      incomplete += fmt::format("{}its input {} is incomplete: {}", incomplete.empty() ? "" : "\n", job.inputs[index],
                                storedAttributes[hdf5::kIncompleteAttribute]);
    }
  }
  file.setAttribute(hdf5::kConditionsAttribute, storedSource != nullptr
                                                    ? storedSource->getConditions().updateHashes(storedHashes)
                                                    : JobConditions(job.dataDirectory, ruleSets, {}).getHashes());
  return incomplete;
}

}  // namespace quadrille::output
