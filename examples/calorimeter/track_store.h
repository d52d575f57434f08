// The tracks of a batch: those in flight, in the backend's memory, and those that are deferred, in host memory.
#pragma once

#include <algorithm>
#include <array>
#include <numeric>
#include <vector>

#include "track.h"

namespace calorimeter {

/// A round starts with at most `capacity` tracks. Each produces at most two, so lists of twice that length never
/// overflow.
class TrackStore {
 public:
  static constexpr int kListsPerParticle = 2, kMaxOutputTracks = 2;
  static constexpr std::size_t kBytesPerTrack = sizeof(Track) * kParticleCount * kListsPerParticle * kMaxOutputTracks;

  TrackStore(quadrille::Batch& batch, int capacity)
      : capacity_(capacity), chunkSize_(quadrille::divideUp(capacity, 8)) {
    for (auto* lists : {&current_, &next_}) {
      for (Track*& list : *lists) list = batch.scratch<Track>(std::size_t(kMaxOutputTracks) * capacity);
    }
  }

  Track* current(int particle) const { return current_[particle]; }
  Track* next(int particle) const { return next_[particle]; }
  int count(int particle) const { return counts_[particle]; }
  int inFlight() const { return std::reduce(counts_.begin(), counts_.end()); }

  /// Swaps to the lists that a round has filled with `counts` tracks. If none is in flight afterwards, none is
  /// deferred.
  void advance(quadrille::Batch& batch, const std::array<int, kParticleCount>& counts) {
    std::swap(current_, next_);
    counts_ = counts;
    while (inFlight() > capacity_)
      defer(batch, int(std::max_element(counts_.begin(), counts_.end()) - counts_.begin()));
    // Half of the capacity stays free for secondaries, so that resumed tracks are not deferred again at once.
    while (!deferred_.empty() && inFlight() + deferred_.back().count <= std::max(capacity_ / 2, chunkSize_))
      resume(batch);
  }

 private:
  struct Chunk {
    Track* tracks;
    int particle, count;
  };

  void defer(quadrille::Batch& batch, int particle) {
    if (freeBuffers_.empty()) freeBuffers_.push_back(batch.hostScratch<Track>(chunkSize_));
    const Chunk chunk{freeBuffers_.back(), particle, std::min(counts_[particle], chunkSize_)};
    freeBuffers_.pop_back();
    counts_[particle] -= chunk.count;
    batch.copy(chunk.tracks, current_[particle] + counts_[particle], chunk.count);
    deferred_.push_back(chunk);
  }

  /// Resumes the most recently deferred chunk. Its tracks have the lowest energies and end soonest, which keeps the
  /// stack of deferred chunks short.
  void resume(quadrille::Batch& batch) {
    const Chunk chunk = deferred_.back();
    deferred_.pop_back();
    batch.copy(current_[chunk.particle] + counts_[chunk.particle], chunk.tracks, chunk.count);
    counts_[chunk.particle] += chunk.count;
    freeBuffers_.push_back(chunk.tracks);
  }

  int capacity_, chunkSize_;
  std::array<Track*, kParticleCount> current_{}, next_{};
  std::array<int, kParticleCount> counts_{};
  std::vector<Chunk> deferred_;
  std::vector<Track*> freeBuffers_;
};

}  // namespace calorimeter
