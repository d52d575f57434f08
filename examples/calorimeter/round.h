// The kernels that transport all tracks of one particle type to their next interaction, and apply it.
#pragma once

#include <array>

#include "flight.h"
#include "interactions.h"

namespace calorimeter {

using quadrille::Batch;

/// Launch bounds. On an H100 they allow 64 registers a thread.
inline constexpr int kBlockThreads = 128, kResidentThreads = 1024;

inline constexpr std::array<const char*, kParticleCount> kParticleNames{"electrons", "positrons", "photons"};
inline constexpr std::array<std::array<const char*, kMaxProcesses>, kParticleCount> kProcessNames{
    {{"Moller", "electron bremsstrahlung"},
     {"Bhabha", "positron bremsstrahlung", "annihilation in flight", "annihilation at rest"},
     {"Compton", "pair production", "photoelectric"}}};

struct Round {
  Track* tracks;
  int count;
  int maxSteps;
  PhysicsRows physics;
  RoundOutput output;
  /// For the split kernels: the indices of the tracks that are queued for each of the particle's processes.
  AppendList<int> queues[kMaxProcesses];
};

/// Launches one kernel for `round`. A warp executes every process that any of its tracks needs.
template <Particle P>
void launchFused(Batch& batch, const Round& round) {
  quadrille::forEach<kBlockThreads, kResidentThreads>(batch, kParticleNames[P], round.count, [=] QD_KERNEL(int index) {
    Track track = round.tracks[index];
    const Process nextProcess = Flight<P>(track, round.physics, round.output).transport(round.maxSteps);
    interact<P>(nextProcess, track, round.output);
  });
}

/// Launches one kernel for each process of `P`, starting at the process with `Index`.
template <Particle P, int Index>
void launchInteractions(Batch& batch, const Round& round) {
  const AppendList<int> queue = round.queues[Index];
  const quadrille::Counter queued{queue.count, nullptr, round.count};
  quadrille::forEach<kBlockThreads, kResidentThreads>(batch, kProcessNames[P][Index], queued, [=] QD_KERNEL(int entry) {
    Track track = round.tracks[queue.data[entry]];
    interact<P>(Process(getFirstProcess(P) + Index), track, round.output);
  });
  if constexpr (Index + 1 < getProcessCount(P)) launchInteractions<P, Index + 1>(batch, round);
}

/// Launches one transport kernel for `round`, which queues each track by its process, and then one for each queue.
template <Particle P>
void launchSplit(Batch& batch, const Round& round) {
  quadrille::forEach<kBlockThreads, kResidentThreads>(batch, kParticleNames[P], round.count, [=] QD_KERNEL(int index) {
    Track track = round.tracks[index];
    const Process nextProcess = Flight<P>(track, round.physics, round.output).transport(round.maxSteps);
    if (nextProcess == kProcessCount) return;
    round.tracks[index] = track;
    round.queues[nextProcess - getFirstProcess(P)].push(index);
  });
  launchInteractions<P, 0>(batch, round);
}

}  // namespace calorimeter
