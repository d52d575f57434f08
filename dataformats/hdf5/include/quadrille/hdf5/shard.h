/// @file
/// Shards of a run, and merging their output files.
#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <sstream>
#include <stop_token>
#include <string>
#include <vector>

#include "quadrille/portable.h"

namespace quadrille::hdf5 {

/// The name of the root attribute, and of the writer's parameter.
inline constexpr auto kShardAttribute = "shard";

/// Part `index` of `count` of a run over `eventCount` events from `firstEvent`. Sizes differ by at most one event.
struct Shard {
  static constexpr std::int64_t kMaxCount = 1'000'000;

  /// Returns nothing unless `text` is a result of `toString`.
  static std::optional<Shard> parse(const std::string& text) {
    std::string numbers = text;
    std::ranges::replace_if(numbers, [](char character) { return character < '0' || character > '9'; }, ' ');
    Shard shard;
    std::istringstream(numbers) >> shard.index >> shard.count >> shard.eventCount >> shard.firstEvent;
    constexpr std::int64_t kMaxEvents = std::int64_t(1) << 60U;
    const bool isInRange = shard.count <= kMaxCount && std::max(shard.eventCount, shard.firstEvent) < kMaxEvents;
    return isInRange && shard.index < shard.count && shard.toString() == text ? std::optional(shard) : std::nullopt;
  }

  std::string toString() const {
    using std::to_string;
    return to_string(index) + "/" + to_string(count) + " of " + to_string(eventCount) + " events from " +
           to_string(firstEvent);
  }

  /// The shard has the input indices [`begin()`, `end()`).
  std::int64_t begin() const { return getFirstInputIndex(index); }
  std::int64_t end() const { return getFirstInputIndex(index + 1); }
  /// Requires `shardIndex` in [0, `count`].
  std::int64_t getFirstInputIndex(std::int64_t shardIndex) const {
    return firstEvent + eventCount / count * shardIndex + eventCount % count * shardIndex / count;
  }

  std::int64_t index = 0, count = 0, eventCount = 0, firstEvent = 0;
};

/// The summary of a merged file.
struct MergeResult {
  std::int64_t eventCount = 0, failedEventCount = 0;
  std::optional<std::uint64_t> digest;  ///< of the complete run; empty if a filter has rejected events
  std::int64_t firstEvent = 0;          ///< as an input index
  std::vector<std::string> skipped;     ///< a message for each object that is neither a table nor a total
};

}  // namespace quadrille::hdf5

/// Merges `inputPaths` into the existing file `outputPath`. The inputs are, in any order, all shards of a run or a
/// stopped run and its continuations. `displayName` is as for `File::overwrite`, and `deflate` as in `Storage`.
extern "C" QD_EXPORT void quadrilleMergeShards(const std::stop_token& stopToken,
                                               const std::vector<std::string>& inputPaths,
                                               const std::string& outputPath, const std::string& displayName,
                                               int deflate, quadrille::hdf5::MergeResult& result);
