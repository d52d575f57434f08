#include "raw_index.h"

#include <algorithm>
#include <limits>
#include <numeric>

#include "quadrille/core/serialization.h"

namespace quadrille::pixel {
namespace {

struct FileScan {
  enum class End { endOfFile, eventLimit, corruptEvent };

  std::vector<RawPosition> positions;  // from the start of the file to the end of the scan; `index` is not yet set
  End end;
};

std::vector<std::size_t> getFileSizes(const RawFileList& list) {
  std::vector<std::size_t> sizes;
  for (const InputFile& file : list.files) {
    if (!file.size) throw ConfigurationError("each rank reads its own events, so it needs files, unlike " + file.name);
    sizes.push_back(*file.size);
  }
  return sizes;
}

FileScan scanFile(const RawFileList& list, std::size_t file, std::int64_t maxEventCount, std::size_t stride,
                  const std::function<bool()>& isStopped) {
  RawFileList singleFile{.files = {list.files[file]},
                         .readSettings = list.readSettings,
                         .maxEventBytes = list.maxEventBytes,
                         .maxEmptyEvents = list.maxEmptyEvents};
  if (!list.eventCounts.empty()) singleFile.eventCounts = {list.eventCounts[file]};
  RawStream stream(singleFile, 0);
  RawPosition position{.file = file};
  std::vector<RawPosition> positions{position};
  while (position.indexInFile < maxEventCount && stream.readNext()) {
    ++position.indexInFile;
    position.offset = stream.offset();
    if (position.offset - positions.back().offset < stride) continue;
    positions.push_back(position);
    if (isStopped()) break;
  }
  positions.push_back(position);
  if (stream.getError()) return {positions, FileScan::End::corruptEvent};
  return {positions, position.offset == list.files[file].size ? FileScan::End::endOfFile : FileScan::End::eventLimit};
}

}  // namespace
}  // namespace quadrille::pixel

template <>
struct quadrille::wire::Fields<quadrille::pixel::FileScan> {
  static auto of(auto& scan) { return std::tie(scan.positions, scan.end); }
};

namespace quadrille::pixel {

std::string RawIndex::scan(const RawFileList& list, const StreamedSource::Use& use, int part, int partCount,
                           const std::function<bool()>& isStopped) {
  constexpr std::size_t kMinStride = 1 << 20, kMaxPositions = 1 << 20;
  const std::vector<std::size_t> sizes = getFileSizes(list);
  const std::size_t stride = std::max(kMinStride, std::reduce(sizes.begin(), sizes.end()) / kMaxPositions);
  const std::int64_t end = use.events ? use.first + *use.events : std::numeric_limits<std::int64_t>::max();
  std::vector<std::int64_t> declaredEnds(list.eventCounts.begin(), list.eventCounts.end());
  std::partial_sum(declaredEnds.begin(), declaredEnds.end(), declaredEnds.begin());
  const auto isUnused = [&](std::size_t file) {
    if (declaredEnds.empty() || (use.repeats && end > declaredEnds.back())) return false;
    return declaredEnds[file] <= use.first || declaredEnds[file] - list.eventCounts[file] >= end;
  };

  // Once this part has scanned `end` events, no later file contains an event that the job needs.
  std::vector<FileScan> scans;
  std::int64_t scannedCount = 0;
  for (std::size_t file = part; file < sizes.size() && scannedCount < end && !isStopped(); file += partCount) {
    scans.push_back(isUnused(file) ? FileScan{{{.file = file}, {0, list.eventCounts[file], file, sizes[file]}},
                                              FileScan::End::endOfFile}
                                   : scanFile(list, file, end - scannedCount, stride, isStopped));
    scannedCount += scans.back().positions.back().indexInFile;
    if (scans.back().end == FileScan::End::corruptEvent) break;
  }
  return wire::pack(sizes, scans);
}

RawIndex::RawIndex(const RawFileList& list, const std::vector<std::string>& scans) : positions_(1) {
  const std::vector<std::size_t> sizes = getFileSizes(list);
  std::vector<std::vector<FileScan>> parts;
  for (const std::string& scan : scans) {
    wire::Reader in(scan);
    const auto remoteSizes = in.take<std::vector<std::size_t>>();
    const auto [localSize, remoteSize] =
        std::mismatch(sizes.begin(), sizes.end(), remoteSizes.begin(), remoteSizes.end());
    if (localSize != sizes.end()) {
      throw Error(list.files[localSize - sizes.begin()].name + " has another size on rank " +
                  std::to_string(parts.size()));
    }
    in(parts.emplace_back());
  }
  for (std::size_t file = 0; file / parts.size() < parts[file % parts.size()].size(); ++file) {
    const FileScan& scan = parts[file % parts.size()][file / parts.size()];
    const std::int64_t precedingCount = positions_.back().index;
    for (const RawPosition& position : scan.positions)
      positions_.emplace_back(position).index = precedingCount + position.indexInFile;
    hasCorruptEvent_ = scan.end == FileScan::End::corruptEvent;
    if (scan.end != FileScan::End::endOfFile) break;
  }
}

RawPosition RawIndex::findAtOrBefore(std::int64_t event) const {
  return *std::prev(std::ranges::upper_bound(positions_, event, {}, &RawPosition::index));
}

std::optional<RawPosition> RawIndex::findAtOrAfter(std::int64_t event) const {
  const auto position = std::ranges::lower_bound(positions_, event, {}, &RawPosition::index);
  return position == positions_.end() ? std::nullopt : std::optional(*position);
}

}  // namespace quadrille::pixel
