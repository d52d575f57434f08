#include "job_conditions.h"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <openssl/sha.h>

#include <algorithm>
#include <array>
#include <filesystem>
#include <fstream>
#include <ranges>
#include <sstream>

#include "quadrille/hdf5/origin.h"

namespace quadrille::output {
namespace {

constexpr auto kNameSeparator = "  ";

/// Returns the line that `sha256sum` prints for the file `name` in `directory`, or an empty string if it is missing.
std::string hashFile(const std::filesystem::path& directory, const std::string& name) {
  if (directory.empty() || !std::filesystem::is_regular_file(directory / name)) return "";
  std::ostringstream content;
  content << std::ifstream(directory / name, std::ios::binary).rdbuf();
  std::array<unsigned char, SHA256_DIGEST_LENGTH> hash{};
  SHA256(reinterpret_cast<const unsigned char*>(content.view().data()), content.view().size(), hash.data());
  return fmt::format("{:02x}{}{}\n", fmt::join(hash, ""), kNameSeparator, name);
}

/// Returns `storedHashes` with the lines of `currentHashes` for `replacedFiles` and for files that it does not list.
std::string replaceHashes(const std::string& storedHashes, const std::string& currentHashes,
                          const std::vector<std::string>& replacedFiles) {
  if (currentHashes.empty() || replacedFiles.empty()) return storedHashes;
  const std::vector<std::string> storedLines = hdf5::splitLines(storedHashes);
  std::string hashes;
  for (const std::string& line : hdf5::splitLines(currentHashes)) {
    if (line.empty()) continue;
    const std::string suffix = line.substr(line.find(kNameSeparator));
    const auto isSameFile = [&](const std::string& storedLine) { return storedLine.ends_with(suffix); };
    const auto isThisFile = [&](const std::string& name) { return kNameSeparator + name == suffix; };
    if (std::ranges::any_of(replacedFiles, isThisFile) || std::ranges::none_of(storedLines, isSameFile)) {
      hashes += line + '\n';
      continue;
    }
    for (const std::string& storedLine : storedLines | std::views::filter(isSameFile)) {
      if (!hashes.contains(storedLine)) hashes += storedLine + '\n';
    }
  }
  return hashes;
}

}  // namespace

std::vector<const StorageRules*> collectStorageRules(const std::vector<const TableType*>& types) {
  std::vector<const StorageRules*> ruleSets;
  for (const TableType* type : types) {
    if (type->getStorageRules == nullptr) continue;
    const StorageRules* rules = &type->getStorageRules();
    if (!std::ranges::contains(ruleSets, rules)) ruleSets.push_back(rules);
  }
  return ruleSets;
}

JobConditions::JobConditions(const std::string& dataDirectory, const std::vector<const StorageRules*>& ruleSets,
                             const std::vector<const TableType*>& producedTypes) {
  for (const StorageRules* rules : ruleSets) {
    for (const std::string& name : rules->conditionsFiles) {
      if (const std::string line = hashFile(dataDirectory, name); !hashes_.contains(line)) hashes_ += line;
    }
    const std::optional<ConditionsUpdate>& update = rules->conditionsUpdate;
    if (update && std::ranges::contains(producedTypes, rules->conditionsTable, &TableType::name))
      activeUpdates_.push_back(&*update);
  }
}

std::vector<std::string> JobConditions::getUpdateFiles() const {
  std::vector<std::string> files;
  for (const ConditionsUpdate* update : activeUpdates_)
    files.insert(files.end(), update->files.begin(), update->files.end());
  return files;
}

std::string JobConditions::updateHashes(const std::string& storedHashes) const {
  return replaceHashes(storedHashes, hashes_, getUpdateFiles());
}

std::set<std::string> JobConditions::findChangedModules(const std::string& storedHashes) const {
  std::set<std::string> labels;
  for (const ConditionsUpdate* update : activeUpdates_) {
    if (replaceHashes(storedHashes, hashes_, update->files) != storedHashes) labels.insert(update->moduleLabel);
  }
  return labels;
}

void JobConditions::updateEvent(const StoredEvent& event) const {
  for (const ConditionsUpdate* update : activeUpdates_) update->updateEvent(event);
}

}  // namespace quadrille::output
