// The transport of a track between two interactions: straight steps, continuous loss and multiple scattering.
#pragma once

#include "lookup.h"
#include "track.h"

namespace calorimeter {

/// The rates of one step, per mm.
struct Rates {
  QD_PORTABLE float total() const { return processes[0] + processes[1] + processes[2] + kicks; }

  float processes[kRateCount];
  float kicks;
};

/// Returns the rate per mm of the discrete deflections (kicks) that model multiple scattering. It is 0 if `range` is
/// less than the distance to either face, since `track` then stops in its slab in any direction.
QD_PORTABLE float computeKickRate(const Track& track, float transportRate, float range) {
  const Material material = getMaterial(track.slab);
  const float toNearerFace = math::min(track.position.x, material.thickness - track.position.x);
  const float minRate =
      getMaterialIndex(track.slab) == kLead ? 10 / lead().radiationLength : 10 / argon().radiationLength;
  return range < toNearerFace ? 0 : math::max(2 * transportRate, minRate);
}

/// Shortens `length` so that `position` + `length` × `direction` is in [`low`, `high`]. Returns whether it did.
QD_PORTABLE bool clipStep(float& length, float position, float direction, float low, float high) {
  const float end = math::fma(length, direction, position);
  if (end >= low && end <= high) return false;
  length = math::max(((end < low ? low : high) - position) / direction, 0.0F);
  return true;
}

/// Transports one track for one round. It accumulates the sums of a slab locally, to reduce atomic operations.
template <Particle P>
class Flight {
 public:
  QD_DEVICE Flight(Track& track, const PhysicsRows& physics, const RoundOutput& output)
      : track_(track), physics_(physics), output_(output) {}

  /// Returns the process that the caller must apply next. Returns `kProcessCount` if the track has ended, or has been
  /// deferred to the next round after `maxSteps` steps.
  QD_DEVICE Process transport(int maxSteps) {
    for (int steps = 0; steps < maxSteps && isActive_; ++steps) step();
    scoreSlab();
    if (isActive_) output_.keep(P, track_);
    return nextProcess_;
  }

 private:
  static constexpr bool kIsCharged = P != kPhoton;
  /// The maximum fraction of the energy that one step may lose, so that the rates are nearly constant over it.
  static constexpr float kMaxLossFraction = 0.3F;

  QD_DEVICE void step() {
    if (track_.energy < getTrackingCut(P)) return stop();
    const Lookup lookup(physics_, P, track_.slab, track_.energy);
    const float power = kIsCharged ? lookup.stoppingPower() : 0, range = kIsCharged ? track_.energy / power : 0;
    const Rates rates = computeRates(lookup, range);

    // If the total rate is 0, the length is infinite, and the limit on the loss applies.
    float length = track_.random.exponential() / rates.total();
    const bool isLimitedByLoss = kIsCharged && kMaxLossFraction * range < length;
    if (isLimitedByLoss) length = kMaxLossFraction * range;
    const Vector from = track_.position, along = track_.direction;
    const float thickness = getMaterial(track_.slab).thickness;
    const bool crosses = clipStep(length, from.x, along.x, 0, thickness);
    const bool leavesInY = clipStep(length, from.y, along.y, -kHalfWidth, kHalfWidth);
    const bool leavesInZ = clipStep(length, from.z, along.z, -kHalfWidth, kHalfWidth);

    track_.position = addScaled(from, length, along);
    if (kIsCharged) loseEnergy(length, power);
    if (leavesInY || leavesInZ) return escape();
    if (crosses) return enterNextSlab();
    if (!isLimitedByLoss) pickProcess(rates, lookup);
  }

  QD_DEVICE Rates computeRates(const Lookup& lookup, float range) const {
    if (kIsCharged) {
      return {{lookup.rate(0), lookup.rate(1), P == kPositron ? lookup.rate(2) : 0},
              computeKickRate(track_, lookup.transportRate(), range)};
    }
    const bool isBelowEdge = track_.energy < getMaterial(track_.slab).bindingEnergy;
    return {{lookup.rate(0), lookup.rate(1), isBelowEdge ? lookup.photoelectricBelowEdge() : lookup.rate(2)}, 0};
  }

  /// Applies the continuous loss over `length`. `power` is the stopping power at the start, from which it estimates
  /// the stopping power at the midpoint.
  QD_DEVICE void loseEnergy(float length, float power) {
    const Lookup midway(physics_, P, track_.slab, track_.energy - length * power / 2);
    const float after = math::max(track_.energy - length * midway.stoppingPower(), 0.0F);
    deposit_ += toFixedPoint(track_.energy - after);
    path_ += toFixedPoint(length);
    track_.energy = after;
  }

  QD_DEVICE void pickProcess(const Rates& rates, const Lookup& lookup) {
    const float pick = track_.random.uniform() * rates.total();
    const float first = rates.processes[0], firstTwo = first + rates.processes[1];
    if (rates.kicks > 0 && pick >= firstTwo + rates.processes[2]) return kick(lookup.transportRate() / rates.kicks);
    const int index = int(pick >= first) + int(P != kElectron && pick >= firstTwo);
    nextProcess_ = Process(getFirstProcess(P) + index);
    isActive_ = false;
  }

  QD_DEVICE void kick(float meanVersine) {
    const float cosTheta = 1 - 2 * track_.random.uniform() * meanVersine;
    track_.direction = drawDirection(track_.direction, cosTheta, track_.random);
  }

  QD_DEVICE void enterNextSlab() {
    const bool isForward = track_.direction.x > 0;
    const int slab = track_.slab + (isForward ? 1 : -1);
    if (slab < 0 || slab == kSlabCount) return escape();
    scoreSlab();
    track_.slab = slab;
    track_.position.x = isForward ? 0 : getMaterial(slab).thickness;
  }

  QD_DEVICE void stop() {
    deposit_ += toFixedPoint(track_.energy);
    if (P == kPositron) nextProcess_ = kAnnihilationAtRest;
    isActive_ = false;
  }

  /// A positron's escaped energy includes the two electron masses that its annihilation would have released.
  QD_DEVICE void escape() {
    const FixedPoint masses = P == kPositron ? toFixedPoint(2 * kElectronMass) : 0;
    quadrille::atomic::add(output_.scores[track_.event].escaped, toFixedPoint(track_.energy) + masses);
    isActive_ = false;
  }

  QD_DEVICE void scoreSlab() {
    Score& score = output_.scores[track_.event];
    if (deposit_ != 0) quadrille::atomic::add(score.deposits[track_.slab], deposit_);
    if (path_ != 0) quadrille::atomic::add(score.chargedPath[getMaterialIndex(track_.slab)], path_);
    deposit_ = path_ = 0;
  }

  Track& track_;
  const PhysicsRows& physics_;
  const RoundOutput& output_;
  FixedPoint deposit_ = 0, path_ = 0;
  bool isActive_ = true;
  Process nextProcess_ = kProcessCount;
};

}  // namespace calorimeter
