// The host loop of a batch: it starts the primaries, and launches rounds until no track remains.
#pragma once

#include <quadrille/trace.h>

#include <functional>
#include <memory>

#include "round.h"
#include "track_store.h"

namespace calorimeter {

enum class Kernels { split, fused };

/// The batch's pending continuation owns the loop.
class ShowerLoop : public std::enable_shared_from_this<ShowerLoop> {
 public:
  static constexpr std::size_t kBytesPerTrack =
      TrackStore::kBytesPerTrack + sizeof(int) * kParticleCount * kMaxProcesses;

  struct Settings {
    Kernels kernels;
    int capacity;  // tracks in flight
    int waveSize;  // primaries that start together
    int maxSteps;
  };

  struct Inputs {
    quadrille::View<const Primaries> primaries;
    PhysicsRows physics;
    quadrille::RandomNumbers::Sequences randoms;
  };

  /// Called after the last round, with one `Score` for each event.
  using Finish = std::function<void(Batch&, const Score*)>;

  ShowerLoop(Batch& batch, const Settings& settings, const Inputs& inputs, Finish finish)
      : settings_(settings),
        inputs_(inputs),
        finish_(std::move(finish)),
        store_(batch, settings.capacity),
        scores_(batch.zeroed<Score>(batch.events())),
        counts_(batch.scratch<Count>(kCounterCount)),
        countsOnHost_(batch.hostScratch<Count>(kParticleCount)),
        queues_(batch.scratch<int>(settings.kernels == Kernels::split ? getQueueOffset(kParticleCount, 0) : 1)) {}

  /// Queues the next wave or round on `batch`, and a continuation that calls this function again.
  void advance(Batch& batch) {
    if (store_.inFlight() == 0 && started_ == batch.events()) return finish_(batch, scores_);
    batch.queue().fill(counts_, 0, kCounterCount * sizeof(Count));
    store_.inFlight() == 0 ? startWave(batch) : launchRound(batch);
    batch.copy(countsOnHost_, counts_, kParticleCount);
    batch.then([self = shared_from_this()](Batch& later) {
      const Count* counts = self->countsOnHost_;
      self->store_.advance(later, {int(counts[0].value), int(counts[1].value), int(counts[2].value)});
      self->advance(later);
    });
  }

  void startWave(Batch& batch) {
    const int first = started_, events = std::min(settings_.waveSize, batch.events() - first);
    started_ += events;
    peak_ = 0;
    quadrille::forEach(batch, "start", events, [first, inputs = inputs_, output = makeOutput()] QD_KERNEL(int index) {
      const int event = first + index;
      if (inputs.primaries.hides(event)) return;
      const float energy = *inputs.primaries[event]->energy;
      if (!(energy > 0 && energy <= PhysicsTables::kMaxEnergy)) return;  // the event then fails the energy balance
      output.keep(kElectron, {{0, 0, 0}, energy, {1, 0, 0}, 0, event, inputs.randoms(event)});
    });
  }

 private:
  /// One cache line each, since a GPU serialises the atomic operations on a line.
  struct alignas(128) Count {
    unsigned long long value;
  };
  /// The next round's track count for each particle type, followed by the lengths of the process queues.
  static constexpr int kCounterCount = int(kParticleCount) * (1 + kMaxProcesses);

  std::size_t getQueueOffset(int particle, int index) const {
    return std::size_t(particle * kMaxProcesses + index) * settings_.capacity;
  }

  RoundOutput makeOutput() const {
    RoundOutput output{scores_, {}};
    for (int kind = 0; kind < kParticleCount; ++kind) output.next[kind] = {store_.next(kind), &counts_[kind].value};
    return output;
  }

  /// Updates the peak track count with `inFlight`, and returns the name of the round's NVTX range.
  const char* updatePhase(int inFlight) {
    const int before = std::exchange(peak_, std::max(peak_, inFlight));
    if (inFlight > 1.01 * before) return "in flight: rising";
    return inFlight >= 0.9 * before ? "in flight: peak" : "in flight: falling";
  }

  void launchRound(Batch& batch) {
    const quadrille::trace::Range range(updatePhase(store_.inFlight()), store_.inFlight());
    // A fork waits for all earlier work, so both forks precede the launches.
    Batch positrons = batch.fork(), photons = batch.fork();
    launch<kElectron>(batch);
    launch<kPositron>(positrons);
    launch<kPhoton>(photons);
    batch.join(positrons);
    batch.join(photons);
  }

  template <Particle P>
  void launch(Batch& batch) const {
    if (store_.count(P) == 0) return;
    Round round{store_.current(P), store_.count(P), settings_.maxSteps, inputs_.physics, makeOutput(), {}};
    if (settings_.kernels == Kernels::fused) return launchFused<P>(batch, round);
    for (int index = 0; index < kMaxProcesses; ++index) {
      round.queues[index] = {queues_ + getQueueOffset(P, index),
                             &counts_[kParticleCount + P * kMaxProcesses + index].value};
    }
    launchSplit<P>(batch, round);
  }

  Settings settings_;
  Inputs inputs_;
  Finish finish_;
  TrackStore store_;
  Score* scores_;
  Count *counts_, *countsOnHost_;
  int* queues_;
  int started_ = 0, peak_ = 0;
};

}  // namespace calorimeter
