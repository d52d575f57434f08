// Selects candidates best first: one is accepted unless too many of its hits belong to better accepted candidates.
//
// That greedy selection runs in parallel, in rounds. Each candidate that is not rejected *claims* its hits with its
// priority. An undecided candidate is accepted if few enough of its hits have a higher claim, and rejected if accepted
// candidates own too many. No decision depends on the order of the candidates.
#pragma once

#include "quadrille/kernels.h"

namespace quadrille::pixel {

/// A candidate of up to `MaxHits` hits. Its score is the logarithm of a likelihood ratio.
template <int MaxHits>
struct ScoredHits {
  QD_DEVICE void append(int hit) { hits[hitCount++] = hit; }

  int event;
  float score;
  int hitCount;
  std::array<int, MaxHits> hits;  // rows within the batch
};

inline constexpr float kScoreQuantisationScale = 256, kMaxScoreSteps = 1 << 19;

/// Returns `score` in steps, offset to the range [1, 2²⁰).
QD_DEVICE int toScoreSteps(float score) {
  return math::toInt(score * kScoreQuantisationScale + kMaxScoreSteps, 1, 2 * kMaxScoreSteps - 1);
}
/// Returns `score` rounded to a step, which makes it the same for all candidates of one priority.
QD_DEVICE float quantiseScore(float score) {
  return (float(toScoreSteps(score)) - kMaxScoreSteps) / kScoreQuantisationScale;
}

/// Returns a priority below 2⁶⁰ that increases with the score of `candidate`. A hash of its hits, as rows of the event
/// that begins at `firstHit`, decides ties, so that only equal candidates have equal priorities.
template <int MaxHits>
QD_DEVICE std::uint64_t computePriority(const ScoredHits<MaxHits>& candidate, int firstHit) {
  std::uint64_t hash = 0;
  for (int i = 0; i < candidate.hitCount; ++i)
    hash = ((hash ^ hash >> 32U) + unsigned(candidate.hits[i] - firstHit) + 1) * 0x9e3779b97f4a7c15U;
  return std::uint64_t(toScoreSteps(candidate.score)) << 40U | hash >> 24U;
}

/// A candidate may share `count` hits plus `fraction` of its hits with better ones.
struct SharingLimit {
  int count;
  float fraction;
};

template <int MaxHits>
struct AmbiguityResolver {
  using Candidate = ScoredHits<MaxHits>;
  static constexpr unsigned kRoundShift = 60;
  enum class State : std::uint8_t { undecided, accepted, rejected };

  /// `hitCapacity` is the capacity of the batch's hits.
  AmbiguityResolver(Batch& batch, const List<Candidate>& candidates, int hitCapacity, SharingLimit limit)
      : candidates(candidates),
        priorities(batch.scratch<std::uint64_t>(candidates.capacity())),
        states(batch.zeroed<State>(candidates.capacity())),
        claims(batch.zeroed<std::uint64_t>(hitCapacity)),
        acceptedPriorities(batch.zeroed<std::uint64_t>(hitCapacity)),
        limit(limit) {}

  /// Returns whether `values` exceeds `value` at too many hits of candidate `index`.
  QD_DEVICE bool sharesTooMany(int index, const std::uint64_t* values, std::uint64_t value) const {
    const Candidate& candidate = candidates[index];
    int count = 0;
    for (int i = 0; i < candidate.hitCount; ++i) count += int(values[candidate.hits[i]] > value);
    return float(count - limit.count) > limit.fraction * float(candidate.hitCount);
  }

  QD_DEVICE void raiseAtHits(int index, std::uint64_t* values, std::uint64_t value) const {
    for (int i = 0; i < candidates[index].hitCount; ++i) atomic::max(values[candidates[index].hits[i]], value);
  }

  /// The claims of a later round exceed all earlier ones, so `claims` is never cleared.
  QD_DEVICE std::uint64_t getClaim(int index, unsigned round) const {
    return std::uint64_t(round) << kRoundShift | priorities[index];
  }

  QD_DEVICE void rejectOrClaim(int index, unsigned round) const {
    if (states[index] == State::undecided && sharesTooMany(index, acceptedPriorities, priorities[index]))
      states[index] = State::rejected;
    if (states[index] != State::rejected) raiseAtHits(index, claims, getClaim(index, round));
  }

  QD_DEVICE void acceptIfWinning(int index, unsigned round) const {
    if (states[index] != State::undecided || sharesTooMany(index, claims, getClaim(index, round))) return;
    states[index] = State::accepted;
    raiseAtHits(index, acceptedPriorities, priorities[index]);
  }

  /// Appends `candidate`, of the event whose hits begin at `firstHit`. Returns its index, or −1 if the list is full.
  QD_DEVICE int add(const Candidate& candidate, int firstHit) const {
    const int index = claim(candidates.counter);
    if (index < 0) return index;
    candidates[index] = candidate;
    priorities[index] = computePriority(candidate, firstHit);
    return index;
  }

  QD_DEVICE bool isAccepted(int index) const { return states[index] == State::accepted; }

  List<Candidate> candidates;
  std::uint64_t* priorities;          // by candidate
  State* states;                      // by candidate
  std::uint64_t* claims;              // by hit: the highest claim
  std::uint64_t* acceptedPriorities;  // by hit: the highest priority of an accepted candidate
  SharingLimit limit;
};

/// Runs `roundCount` rounds of `resolver`, at most 16. A candidate that is then undecided is not accepted.
template <int MaxHits>
void resolveAmbiguities(Batch& batch, const AmbiguityResolver<MaxHits>& resolver, unsigned roundCount) {
  for (unsigned round = 0; round < roundCount; ++round) {
    forEach(batch, "claim hits", resolver.candidates,
            [=] QD_KERNEL(int index) { resolver.rejectOrClaim(index, round); });
    forEach(batch, "accept candidates", resolver.candidates,
            [=] QD_KERNEL(int index) { resolver.acceptIfWinning(index, round); });
  }
}

}  // namespace quadrille::pixel
