#include "run_parts.h"

#include <fmt/core.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <set>

#include "quadrille/core/error.h"
#include "quadrille/core/first_difference.h"
#include "quadrille/hdf5/shard.h"

namespace quadrille::hdf5 {
namespace {

/// The attributes of one file that identify its part of the run.
struct PartInfo {
  bool hasEndedEarly() const { return range ? range->hasEndedEarly : incomplete.has_value(); }

  std::string path;
  std::optional<Shard> shard;
  std::optional<InputRange> range;  // a file of version 0.1 has none
  std::optional<std::string> incomplete;
};

/// Returns `config` without the `file` settings of writers, which differ between the parts.
std::string removeOutputNames(const std::string& config) {
  const std::set<std::string> writers{R"(type = "output/Writer")", R"(type = "skim/RawWriter")",
                                      R"(type = "histograms/StandardHistograms")"};
  std::string result;
  bool isInWriter = false;
  for (const std::string& line : splitLines(config)) {
    if (line.starts_with("type = ")) isInWriter = writers.contains(line);
    if (!isInWriter || !line.starts_with("file = ")) result += line + '\n';
  }
  return result;
}

/// Merges the root attributes of the parts, and requires those that describe the run to be equal.
class AttributeMerger {
 public:
  PartInfo add(const std::string& path) {
    Attributes current = File::open(path).readAttributes();
    const auto extractAttribute = [&](const char* name) {
      const auto node = current.extract(name);
      return node ? std::optional(node.mapped()) : std::nullopt;
    };
    const PartInfo part{path, Shard::parse(extractAttribute(kShardAttribute).value_or("")),
                        InputRange::parse(extractAttribute(kRangeAttribute).value_or("")),
                        extractAttribute(kIncompleteAttribute)};
    std::string& config = current[kConfigAttribute];
    if (const std::size_t shardOffset = part.shard ? config.find(part.shard->toString()) : std::string::npos;
        shardOffset != std::string::npos)
      config.erase(shardOffset, part.shard->toString().size());
    backends_.insert(extractAttribute(kBackendAttribute).value_or(""));
    const std::optional<std::string> fingerprints = extractAttribute(kFingerprintsAttribute),
                                     failures = extractAttribute(kFailuresAttribute);

    if (firstPath_.empty()) {
      firstPath_ = path;
      common_ = current;
    }
    requireEqual(current, path);
    if (fingerprints) addFingerprints(splitLines(*fingerprints), path);
    for (const std::string& line : failures ? splitLines(*failures) : std::vector<std::string>())
      failures_.insert(line);
    // The part is complete, but it was made from an incomplete input.
    if (part.incomplete && !part.hasEndedEarly()) incomplete_ = part.incomplete;
    return part;
  }

  Attributes finish() {
    Attributes merged = common_;
    merged[kBackendAttribute] = fmt::to_string(fmt::join(backends_, ", "));
    if (!fingerprints_.empty()) merged[kFingerprintsAttribute] = fmt::to_string(fmt::join(fingerprints_, "\n"));
    if (!failures_.empty()) {
      failures_.erase("");
      merged[kFailuresAttribute] = fmt::to_string(fmt::join(failures_, "\n"));
    }
    if (incomplete_) merged[kIncompleteAttribute] = *incomplete_;
    return merged;
  }

 private:
  static constexpr auto kBackendAttribute = "backend";

  void requireEqual(Attributes current, const std::string& path) const {
    Attributes expected = common_;
    for (Attributes* attributes : {&current, &expected})
      (*attributes)[kConfigAttribute] = removeOutputNames((*attributes)[kConfigAttribute]);
    for (const auto& [name, text] : current) expected.try_emplace(name);
    for (const auto& [name, text] : expected) {
      if (text == current[name]) continue;
      const auto [expectedLine, actualLine] = findFirstDifferentLines(text, current[name]);
      throw Error(
          fmt::format("{} and {} differ in their {}: '{}' and '{}'", firstPath_, path, name, expectedLine, actualLine));
    }
  }

  /// A part has a fingerprint only for the inputs that it may have read.
  void addFingerprints(const std::vector<std::string>& current, const std::string& path) {
    fingerprints_.resize(std::max(fingerprints_.size(), current.size()));
    fingerprintOrigins_.resize(fingerprints_.size());
    for (std::size_t input = 0; input < current.size(); ++input) {
      if (current[input].empty() || current[input] == fingerprints_[input]) continue;
      if (!fingerprints_[input].empty()) {
        throw Error(fmt::format(
            "{} and {} were made from different contents of input file {} of {}: its fingerprint is {} and {}",
            fingerprintOrigins_[input], path, input + 1, current.size(), fingerprints_[input], current[input]));
      }
      fingerprints_[input] = current[input];
      fingerprintOrigins_[input] = path;
    }
  }

  std::string firstPath_;
  Attributes common_;
  std::set<std::string> backends_, failures_;
  std::vector<std::string> fingerprints_, fingerprintOrigins_;
  std::optional<std::string> incomplete_;
};

/// Returns the indices of the missing `parts` in the syntax of Slurm job arrays, such as "0,4-7".
std::string listMissingShards(const std::vector<RunParts::Part>& parts) {
  std::string list;
  for (std::size_t first = 0, end = 1; first < parts.size(); first = end++) {
    if (!parts[first].path.empty()) continue;
    while (end < parts.size() && parts[end].path.empty()) ++end;
    list += fmt::format("{}{}", list.empty() ? "" : ",", first);
    if (end - first > 1) list += fmt::format("-{}", end - 1);
  }
  return list;
}

std::vector<RunParts::Part> orderShards(const std::vector<PartInfo>& files, const PartInfo& reference) {
  const Shard& run = *reference.shard;
  std::vector<RunParts::Part> parts(run.count);
  std::string failures;
  for (const PartInfo& file : files) {
    if (!file.shard) throw Error(fmt::format("{} is not a shard, unlike {}", file.path, reference.path));
    const Shard& shard = *file.shard;
    if (shard.count != run.count || shard.eventCount != run.eventCount || shard.firstEvent != run.firstEvent) {
      throw Error(fmt::format("{} and {} are of different runs: shard {}, and shard {}", reference.path, file.path,
                              run.toString(), shard.toString()));
    }
    const InputRange range{shard.begin(), shard.end() - shard.begin()};
    if (file.hasEndedEarly()) {
      failures += fmt::format("\n  {} is incomplete: {}", file.path, file.incomplete.value_or(""));
    } else if (file.range && file.range->toString() != range.toString()) {
      throw Error(fmt::format("{} has {}, but its shard has {}", file.path, file.range->toString(), range.toString()));
    } else if (const std::string other = std::exchange(parts[shard.index], {file.path, range}).path; !other.empty()) {
      throw Error(fmt::format("{} and {} overlap: both are shard {}/{}", other, file.path, shard.index, shard.count));
    }
  }
  if (const std::string missing = listMissingShards(parts); !missing.empty()) {
    throw Error(fmt::format("of the {} shards, these are still to be run: {}{}", run.count, missing, failures));
  }
  return parts;
}

std::vector<RunParts::Part> orderContinuations(const std::vector<PartInfo>& files) {
  std::vector<RunParts::Part> parts;
  for (const PartInfo& file : files) {
    if (!file.range) throw Error(file.path + " is not a shard, and does not record which events it has processed");
    parts.push_back({file.path, *file.range});
  }
  std::ranges::sort(parts, {},
                    [](const RunParts::Part& part) { return std::pair(part.range.first, part.range.count); });
  for (std::size_t index = 1; index < parts.size(); ++index) {
    const RunParts::Part &previous = parts[index - 1], &next = parts[index];
    if (previous.range.end() == next.range.first) continue;
    throw Error(fmt::format(
        "{} and {} {}: the first ends before event {}, and the second starts with event {}", previous.path, next.path,
        previous.range.end() < next.range.first ? "leave a gap" : "overlap", previous.range.end(), next.range.first));
  }
  if (const RunParts::Part& last = parts.back(); last.range.hasEndedEarly) {
    throw Error(fmt::format(
        "{} is incomplete, and no file continues it: process the remaining events with JobOptions::skipEvents {}",
        last.path, last.range.end()));
  }
  if (parts.size() == 1) throw Error(parts.front().path + " is not a shard, and continues no other file");
  return parts;
}

}  // namespace

RunParts::RunParts(const std::vector<std::string>& paths) {
  AttributeMerger merger;
  std::vector<PartInfo> files;
  files.reserve(paths.size());
  for (const std::string& path : paths) files.push_back(merger.add(path));
  const auto shard = std::ranges::find_if(files, [](const PartInfo& file) { return file.shard.has_value(); });
  parts = shard != files.end() ? orderShards(files, *shard) : orderContinuations(files);
  range = {parts.front().range.first, parts.back().range.end() - parts.front().range.first};
  attributes = merger.finish();
  attributes[kRangeAttribute] = range.toString();
}

}  // namespace quadrille::hdf5
