#pragma once

#include <optional>
#include <vector>

#include "scheduler/event_range.h"
#include "throughput_report.h"

namespace quadrille {

/// Divides a range into consecutive chunks. A chunk is sized to take about the same time on any rank, and that time
/// decreases towards the end, so that all ranks finish together. `now` is in seconds since the start.
class ChunkScheduler {
 public:
  struct RankCapacity {
    int batchSize, streamCount;
  };

  /// `range` must have an event count or a time limit. `ranks` has one entry per rank.
  ChunkScheduler(const EventRange& range, const std::vector<RankCapacity>& ranks);

  void recordThroughput(int rank, const ThroughputReport& report);
  bool hasEnded(double now) const;
  /// Returns the next chunk for `rank`. Requires `!hasEnded(now)`. `window` is the target maximum of in-flight events
  /// over all ranks.
  Chunk assignChunk(int rank, double now, double window);

  std::int64_t getAssignedEventCount() const { return assignedEventCount_; }
  std::int64_t getAssignedEventCount(int rank) const { return rankStates_[rank].assignedEventCount; }
  std::int64_t getCompletedEventCount() const;
  /// Returns the number of events that fill all streams of all ranks.
  std::int64_t getEventsPerRound() const { return eventsPerRound_; }

 private:
  struct RankState {
    double getRate() const { return recentSeconds > 0 ? recentEventCount / recentSeconds : 0; }

    RankCapacity capacity;
    ThroughputReport report;
    std::int64_t assignedEventCount = 0, lastChunkSize = 0;
    double recentEventCount = 0, recentSeconds = 0, maxResponseSeconds = 0;
  };

  double computeChunkSeconds(const RankState& state, double now, double window) const;

  EventRange range_;
  std::vector<RankState> rankStates_;
  std::int64_t assignedEventCount_ = 0, eventsPerRound_ = 0;
};

}  // namespace quadrille
