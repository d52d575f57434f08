#include "chunk_scheduler.h"

#include <algorithm>
#include <cmath>

namespace quadrille {
namespace {

/// The maximum bounds the wait for a rank that slows down.
constexpr double kMinChunkSeconds = 0.01, kMaxChunkSeconds = 0.2;
/// A chunk is at most this part of the remaining time, because a rank has two chunks in flight and its rate is an
/// estimate.
constexpr double kChunksPerRemainder = 4;
/// The time constant of the moving average of a rate.
constexpr double kDecaySeconds = 0.5;
constexpr double kMaxGrowthFactor = 16;

}  // namespace

ChunkScheduler::ChunkScheduler(const EventRange& range, const std::vector<RankCapacity>& ranks) : range_(range) {
  for (const RankCapacity& capacity : ranks) {
    rankStates_.push_back({capacity});
    eventsPerRound_ += std::int64_t(capacity.batchSize) * capacity.streamCount;
  }
}

void ChunkScheduler::recordThroughput(int rank, const ThroughputReport& report) {
  RankState& state = rankStates_[rank];
  const double elapsedSeconds = report.busySeconds - state.report.busySeconds,
               decay = std::exp(-elapsedSeconds / kDecaySeconds);
  state.recentEventCount =
      decay * state.recentEventCount + double(report.completedEventCount - state.report.completedEventCount);
  state.recentSeconds = decay * state.recentSeconds + elapsedSeconds;
  state.maxResponseSeconds = std::max(decay * state.maxResponseSeconds, report.responseSeconds);
  state.report = report;
}

std::int64_t ChunkScheduler::getCompletedEventCount() const {
  std::int64_t eventCount = 0;
  for (const RankState& state : rankStates_) eventCount += state.report.completedEventCount;
  return eventCount;
}

bool ChunkScheduler::hasEnded(double now) const {
  return assignedEventCount_ == range_.eventCount || (range_.maxSeconds && now >= *range_.maxSeconds);
}

/// A chunk must also last until the next one arrives.
double ChunkScheduler::computeChunkSeconds(const RankState& state, double now, double window) const {
  double rate = 0;
  for (const RankState& other : rankStates_) rate += other.getRate();
  double remainingSeconds = range_.eventCount ? double(*range_.eventCount - assignedEventCount_) / rate : HUGE_VAL;
  if (range_.maxSeconds) remainingSeconds = std::min(remainingSeconds, *range_.maxSeconds - now);
  const double target = std::max({remainingSeconds / kChunksPerRemainder, state.maxResponseSeconds, kMinChunkSeconds});
  return std::min({target, window / rate / kChunksPerRemainder, kMaxChunkSeconds});
}

Chunk ChunkScheduler::assignChunk(int rank, double now, double window) {
  RankState& state = rankStates_[rank];
  const auto [batchSize, streamCount] = state.capacity;
  double target = double(batchSize) * streamCount;
  if (state.getRate() > 0) {
    target = std::min(state.getRate() * computeChunkSeconds(state, now, window),
                      kMaxGrowthFactor * double(state.lastChunkSize));
  } else if (range_.eventCount) {
    target = std::min(target, double(*range_.eventCount - assignedEventCount_) / double(rankStates_.size()));
  }
  std::int64_t eventCount = std::max<std::int64_t>(std::llround(target / batchSize), 1) * batchSize;
  if (range_.eventCount) eventCount = std::min(eventCount, *range_.eventCount - assignedEventCount_);

  const Chunk chunk{range_.firstInputIndex + assignedEventCount_, eventCount};
  assignedEventCount_ += eventCount;
  state.assignedEventCount += eventCount;
  state.lastChunkSize = eventCount;
  return chunk;
}

}  // namespace quadrille
