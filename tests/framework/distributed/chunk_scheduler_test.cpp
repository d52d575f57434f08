// The chunk scheduler, with ranks that are simulated by a constant event rate.
#include "distributed/chunk_scheduler.h"

#include <algorithm>
#include <catch2/catch.hpp>
#include <limits>
#include <random>
#include <utility>

namespace quadrille::testing {
namespace {

TEST_CASE("Chunks cover the range once, and ranks of any speed end together even if responses are slow") {
  std::mt19937 random(GENERATE(range(0U, 100U)));
  const auto drawBelow = [&](int end) { return int(random() % end); };
  struct Rank {
    double rate, requestTime = 0, idleTime = 0;
    std::int64_t inFlightCount = 0;
    ThroughputReport report;
  };
  std::vector<Rank> ranks;
  std::vector<ChunkScheduler::RankCapacity> capacities;
  double rate = 0;
  for (int count = 1 + drawBelow(20); count > 0; --count) {
    const bool isGpu = drawBelow(5) == 0;
    rate += ranks.emplace_back(Rank{(isGpu ? 50'000.0 : 200.0) / (drawBelow(4) == 0 ? 10 : 1)}).rate;
    capacities.push_back(isGpu ? ChunkScheduler::RankCapacity{64, 6} : ChunkScheduler::RankCapacity{1, 1});
  }
  const double idealSeconds = 3 + drawBelow(10);
  const double responseSeconds = drawBelow(2) == 0 ? 0.004 : 0.09;  // the second models a slow coordinator
  const EventRange range{drawBelow(100), std::int64_t(rate * idealSeconds), {}};

  ChunkScheduler scheduler(range, capacities);
  std::int64_t nextInputIndex = range.firstInputIndex;
  int chunkCount = 0;
  for (; !scheduler.hasEnded(0); ++chunkCount) {
    const auto requester =
        std::ranges::min_element(ranks, [](auto& a, auto& b) { return a.requestTime < b.requestTime; });
    const int index = int(requester - ranks.begin());
    scheduler.recordThroughput(index, requester->report);
    const Chunk chunk = scheduler.assignChunk(index, requester->requestTime, std::numeric_limits<double>::infinity());
    REQUIRE((chunk.firstInputIndex == nextInputIndex && chunk.eventCount > 0));
    nextInputIndex += chunk.eventCount;
    // The rank sends its next request when it begins this chunk.
    requester->requestTime = std::max(requester->requestTime + responseSeconds, requester->idleTime);
    const std::int64_t done =
        requester->report.completedEventCount + std::exchange(requester->inFlightCount, chunk.eventCount);
    requester->report = {done, double(done) / requester->rate, responseSeconds};
    requester->idleTime = requester->requestTime + double(chunk.eventCount) / requester->rate;
  }
  CHECK(nextInputIndex == range.firstInputIndex + *range.eventCount);
  for (const Rank& rank : ranks) CHECK(rank.idleTime < 1.05 * idealSeconds + 4 * responseSeconds);
  CHECK(chunkCount < 20 * idealSeconds * double(ranks.size()));
}

}  // namespace
}  // namespace quadrille::testing
