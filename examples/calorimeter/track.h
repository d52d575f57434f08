// A track, and the output of a round: its deposits and secondaries.
#pragma once

#include <quadrille/kernels.h>

#include <cstdint>

#include "detector.h"
#include "direction.h"

namespace calorimeter {

/// The list that contains a track determines its particle type.
struct alignas(16) Track {
  Vector position;  // x is relative to the slab's front face
  float energy;     // kinetic
  Vector direction;
  int slab;
  int event;
  Random random;
};

/// Energies and lengths are summed as integers, so the order of the tracks does not matter.
using FixedPoint = std::uint64_t;
inline constexpr float kFixedPointScale = 0x1p30F;

QD_PORTABLE FixedPoint toFixedPoint(float value) { return FixedPoint(std::int64_t(value * kFixedPointScale)); }
QD_PORTABLE double fromFixedPoint(FixedPoint units) { return double(std::int64_t(units)) / kFixedPointScale; }

/// The sums of one event.
struct Score {
  FixedPoint deposits[kSlabCount];
  FixedPoint escaped;
  FixedPoint chargedPath[kMaterialCount];
  int secondaries[kParticleCount];
};

/// An append-only list without a bounds check. Its owner guarantees the capacity.
template <class T>
struct AppendList {
  QD_DEVICE void push(const T& entry) const { data[quadrille::atomic::increment(*count)] = entry; }

  T* data;
  unsigned long long* count;
};

/// Receives the deposits, surviving tracks and secondaries of one round.
struct RoundOutput {
  QD_DEVICE void deposit(const Track& track, float energy) const {
    quadrille::atomic::add(scores[track.event].deposits[track.slab], toFixedPoint(energy));
  }

  /// Appends `track` to the next round. An electron or photon below its tracking cut deposits its energy instead.
  QD_DEVICE void keep(Particle particle, const Track& track) const {
    if (particle != kPositron && track.energy < getTrackingCut(particle)) return deposit(track, track.energy);
    next[particle].push(track);
  }

  /// Creates a secondary of `parent`. Its random sequence depends only on its ancestors, and not on the schedule.
  QD_DEVICE void emit(Particle particle, Track& parent, float energy, Vector direction) const {
    quadrille::atomic::add(scores[parent.event].secondaries[particle], 1);
    keep(particle, {parent.position, energy, direction, parent.slab, parent.event, parent.random.branch()});
  }

  Score* scores;
  AppendList<Track> next[kParticleCount];
};

}  // namespace calorimeter
