// The limits on an event's combinatorics. Time and memory grow with up to the sixth power of the hit count. So each
// stage counts its results, and fails an event as soon as a count exceeds its limit. Later stages skip that event.
#pragma once

#include "quadrille/kernels.h"
#include "quadrille/pixel/status_codes.h"

namespace quadrille::pixel {

// clang-format off
struct TripletLimits {
  void declare() const {
    for (const StatusCode code : {kTooManyNearPairs, kTooManyDoublets, kTooManyTriplets, kTooManyPairsAtHit,
                                  kTooManyHits})
      declareLimit(owner, getEventLimit(code));
  }

  Module* owner;
  Parameter<std::int64_t> nearPairs{owner, "max_near_pairs", 100'000'000,
      "maximum count of hit pairs that are near in φ, over all layer pairs; an event above it fails with status 1",
      atLeast(0)};
  Parameter<std::int64_t> doublets{owner, "max_doublets", 20'000'000,
      "maximum count of inner and outer doublets, over all middle hits; an event above it fails with status 2",
      atLeast(0)};
  Parameter<std::int64_t> triplets{owner, "max_triplets", 2'000'000,
      "maximum count of doublet pairs that are aligned in r–z; an event above it fails with status 3", atLeast(0)};
  Parameter<std::int64_t> pairsAtHit{owner, "max_pairs_at_hit", 250'000,
      "maximum of inner doublet count × outer doublet count at one middle hit; an event above it fails with status 3",
      atLeast(0)};
  Parameter<int> hits{owner, "max_hits", 1'000'000,
      "maximum hit count, which is checked first; an event above it fails with status 6", atLeast(0)};
};

struct ChainLimits {
  void declare() const {
    for (const StatusCode code : {kTooManyAtOneHit, kTooManyChains, kTooManyChainsFromHit})
      declareLimit(owner, getEventLimit(code));
  }

  Module* owner;
  Parameter<int> doubletsAtHit{owner, "max_doublets_at_hit", 200,
      "maximum count of linked doublets that end at one hit; an event above it fails with status 4", atLeast(1)};
  Parameter<std::int64_t> chains{owner, "max_chains", 4'000'000,
      "maximum count of chains of links, of any length; an event above it fails with status 5", atLeast(0)};
  Parameter<int> chainsFromHit{owner, "max_chains_from_hit", 5000,
      "maximum count of chains from one link, and of candidates from one hit; an event above it fails with status 5",
      between(1, 1'000'000)};
};
// clang-format on

/// A counter for each event, with a limit. Whether an event fails does not depend on the order of the increments.
class Quota {
 public:
  Quota(Batch& batch, std::int64_t limit, Failures::Writer failures, StatusCode status)
      : stride_(batch.events() <= kMaxPaddedEventCount ? kWordsPerLine : 1),
        counters_(batch.zeroed<std::uint64_t>(std::size_t(batch.events()) * stride_)),
        anyFailed_(batch.zeroed<int>(1)),
        limit_(limit),
        failures_(failures),
        status_(status) {}

  /// Adds `count` to the counter of `event`. If that exceeds the limit, fails the event and returns false.
  QD_DEVICE bool tryConsume(int event, std::uint64_t count) const {
    if (__builtin_expect(atomic::addAggregated(counters_[event * stride_], count) <= limit_, 1)) return true;
    fail(event, status_);
    return false;
  }

  QD_DEVICE void fail(int event, StatusCode code) const {
    failures_.fail(event, code);
    *anyFailed_ = 1;
  }

  /// Requires that the kernels that call `tryConsume` or `fail` have finished.
  QD_DEVICE bool hasAnyFailed() const { return *anyFailed_ != 0; }

 private:
  /// A GPU serialises the atomic operations on one cache line, so in a small batch each counter has its own line.
  static constexpr int kWordsPerLine = 16, kMaxPaddedEventCount = 1024;

  int stride_;
  std::uint64_t* counters_;
  int* anyFailed_;
  std::uint64_t limit_;
  Failures::Writer failures_;
  StatusCode status_;
};

}  // namespace quadrille::pixel
