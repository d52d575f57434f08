// Duplicate removal among the tracks that pass the cuts. The *better* of two tracks has the smaller |tip|.
//
//   Round 1  A track is a duplicate if a better track shares a doublet with it.
//   Round 2  With reject_shared_hits only. A track is a duplicate if a longer track shares a hit with it, or if it has
//            3 hits and a better track of 3 hits shares a hit with it.
//
// Each round compares a track with all tracks that entered the round, including those that the round removes. So the
// result does not depend on the order of the tracks.
#pragma once

#include "seeding/doublet_set.h"
#include "track_rules.h"

namespace quadrille::pixel {

/// A track's score and index in one word, so that an atomic maximum selects the best track. 0 means no track.
struct TrackPriority {
  static constexpr unsigned kTrackBits = 30, kLengthShift = 61;
  static_assert(kMaxTrackHits < 1U << (64 - kLengthShift));

  /// The score increases with `length`, and at equal `length` with decreasing |`tip`|.
  QD_DEVICE static TrackPriority encode(int track, float tip, int length) {
    const std::uint64_t invertedTip = ~math::bitCast<std::uint32_t>(tip) & 0x7fffffffU;
    return {std::uint64_t(length) << kLengthShift | invertedTip << kTrackBits | unsigned(track)};
  }

  QD_DEVICE int getTrack() const { return int(word & ((1U << kTrackBits) - 1)); }
  QD_DEVICE int getLength() const { return int(word >> kLengthShift); }
  QD_DEVICE std::uint64_t getScore() const { return word >> kTrackBits; }

  std::uint64_t word;
};

/// The state of both rounds for one batch. Each doublet, and then each hit, stores the best track through it, which
/// avoids comparing all pairs of tracks.
struct DuplicateRounds {
  static constexpr int kDoubletsPerTrack = kMaxTrackHits - 1;
  /// The doublets that end at one hit are hashed into this many buckets, so that the buckets stay short in a jet.
  static constexpr unsigned kBucketsPerHit = 1024;

  /// `capacityEstimate` is the expected number of tracks that pass the cuts. `hasSecondRound` enables round 2.
  DuplicateRounds(Batch& batch, const View<const Hits>& allHits, int candidateCount, double capacityEstimate,
                  bool hasSecondRound)
      : hits(allHits.slice(0, 0, allHits.capacity)),
        tracks(batch, "passing tracks", capacityEstimate),
        fits(batch.scratch<FitResult>(tracks.capacity())),
        bestAtDoublet(batch, allHits.capacity + kBucketsPerHit, std::size_t(tracks.capacity()) * kDoubletsPerTrack),
        doubletIndices(batch.scratch<int>(std::size_t(tracks.capacity()) * kDoubletsPerTrack + 1)),
        bestAtHit(hasSecondRound ? batch.zeroed<TrackPriority>(allHits.capacity) : nullptr),
        acceptedTracks(batch.zeroed<int>(candidateCount)) {
    if (tracks.capacity() > std::numeric_limits<int>::max() / kDoubletsPerTrack) {
      throw OutOfMemory("a capacity of " + std::to_string(tracks.capacity()) +
                        " tracks is too large for a 32-bit doublet index");
    }
  }

  /// Returns the reference of a doublet of `track`. References are ordered by `doublet` first, as most tracks are
  /// short.
  QD_DEVICE int getReference(int track, int doublet) const { return doublet * tracks.capacity() + track + 1; }

  /// Stores entry `track`, which the caller has claimed from `tracks`. `rows` are its hits within their event, and
  /// `firstHit` is that event's first hit in the batch.
  QD_DEVICE void addTrack(int track, const TrackHits& rows, int firstHit, int candidate, float tip) const {
    TrackHits batchRows;
    unrollLoop<kMaxTrackHits>([&](int i) { batchRows[i] = rows[i] < 0 ? -1 : firstHit + rows[i]; });
    tracks[track] = {
        {batchRows[0], batchRows[1], batchRows[2], batchRows[3], batchRows[4], batchRows[5]}, candidate, tip};
    unrollLoop<kDoubletsPerTrack>([&](int doublet) {
      if (batchRows[doublet + 1] >= 0)
        bestAtDoublet.addReference(getReference(track, doublet), batchRows[doublet], {0});
    });
  }

  /// Atomically replaces `best` with `priority` if that is the better track.
  QD_DEVICE void selectBestTrack(TrackPriority& best, TrackPriority priority) const {
    const TrackPriority previous{atomic::max(best.word, priority.word)};
    if (previous.getScore() != priority.getScore()) return;
    // The scores are equal, so the maximum chose by track index, which varies between runs. `winsTie` must decide.
    const TrackPriority winner =
        winsTie(tracks[priority.getTrack()], tracks[previous.getTrack()], hits) ? priority : previous;
    TrackPriority expected{math::max(previous.word, priority.word)};
    while (expected.getScore() == winner.getScore()) {
      const bool replaces = winsTie(tracks[winner.getTrack()], tracks[expected.getTrack()], hits);
      const TrackPriority observed{
          atomic::compareExchange(best.word, expected.word, replaces ? winner.word : expected.word)};
      if (observed.word == expected.word) return;
      expected = observed;
    }
  }

  struct TrackDoubletLookup : DoubletLookup {
    int track;
  };

  /// Starts the lookup of a `doublet` of `track`. The bucket is the outer hit plus a multiplicative hash of the inner.
  QD_DEVICE TrackDoubletLookup beginDoubletLookup(int track, int doublet) const {
    const int inner = tracks[track].hits[doublet], outer = tracks[track].hits[doublet + 1];
    const int bucket = outer + int(unsigned(inner) * 0x9e3779b1U / (~0U / kBucketsPerHit + 1));
    return {bestAtDoublet.beginLookup(getReference(track, doublet), bucket), track};
  }

  /// Round 1, first kernel: updates the best track of the doublet that a finished lookup has found.
  QD_DEVICE void updateBestAtDoublet(TrackDoubletLookup lookup) const {
    doubletIndices[lookup.reference] = lookup.doublet;
    selectBestTrack(bestAtDoublet[lookup.doublet], TrackPriority::encode(lookup.track, tracks[lookup.track].tip, 0));
  }

  /// Round 1, second kernel: returns whether no better track shares a doublet with `track`.
  QD_DEVICE bool isBestAtItsDoublets(int track) const {
    const int hitCount = countHits(tracks[track].hits);
    bool isBest = true;
    for (int doublet = 0; doublet < hitCount - 1; ++doublet)
      isBest &= bestAtDoublet[doubletIndices[getReference(track, doublet)]].getTrack() == track;
    return isBest;
  }

  /// Accepts `track` and, for round 2, updates the best track of each of its hits. Requires
  /// `isBestAtItsDoublets(track)`.
  QD_DEVICE void acceptAndUpdateBestAtHits(int track) const {
    const TrackSummary& summary = tracks[track];
    const int hitCount = countHits(summary.hits);
    acceptedTracks[summary.candidate] = track + 1;
    for (int i = 0; i < kMaxTrackHits && bestAtHit != nullptr; ++i) {
      if (i < hitCount)
        selectBestTrack(bestAtHit[summary.hits[i]], TrackPriority::encode(track, summary.tip, hitCount));
    }
  }

  QD_DEVICE bool isAccepted(int track) const { return acceptedTracks[tracks[track].candidate] != 0; }

  /// Round 2: rejects `track` if it is a duplicate. Requires `isAccepted(track)`, and `acceptAndUpdateBestAtHits` for
  /// all tracks.
  QD_DEVICE void rejectSharedHits(int track) const {
    const TrackSummary& summary = tracks[track];
    const int hitCount = countHits(summary.hits);
    bool isDuplicate = false;
    for (int i = 0; i < kMaxTrackHits; ++i) {
      if (i >= hitCount) break;
      const TrackPriority best = bestAtHit[summary.hits[i]];
      isDuplicate |= (best.getLength() > hitCount) | ((hitCount == kMinTrackHits) & (best.getTrack() != track));
    }
    acceptedTracks[summary.candidate] = isDuplicate ? 0 : track + 1;
  }

  Rows<const Hits> hits;  // of the entire batch
  List<TrackSummary> tracks;
  FitResult* fits;  // by track
  DoubletSet<TrackPriority> bestAtDoublet;
  int* doubletIndices;       // by reference
  TrackPriority* bestAtHit;  // null if round 2 is disabled
  int* acceptedTracks;       // by candidate: its track plus 1 if that is accepted, or 0
};

}  // namespace quadrille::pixel
