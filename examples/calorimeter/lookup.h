// Interpolation in the physics tables.
#pragma once

#include "tables.h"

namespace calorimeter {

using PhysicsRows = quadrille::Rows<const PhysicsTables>;

/// The tables at one energy, interpolated linearly in its logarithm.
class Lookup {
 public:
  QD_PORTABLE Lookup(const PhysicsRows& tables, Particle particle, int slab, float energy) : tables_(tables) {
    constexpr float kPointsPerLog = PhysicsTables::kPointsPerDecade / 2.302585093F;
    const float position = math::log(energy * float(1 / PhysicsTables::kMinEnergy)) * kPointsPerLog;
    const int point = math::toInt(position, 0, PhysicsTables::kPointCount - 2);
    row_ = PhysicsTables::getFirstRow(particle, getMaterialIndex(slab)) + point;
    fraction_ = position - float(point);
  }

  QD_PORTABLE float rate(int index) const {
    return interpolate(tables_->rates[row_][index], tables_->rates[row_ + 1][index]);
  }
  QD_PORTABLE float photoelectricBelowEdge() const { return at(tables_->photoelectricBelowEdge); }
  QD_PORTABLE float transportRate() const { return at(tables_->transportRate); }
  QD_PORTABLE float stoppingPower() const { return at(tables_->stoppingPower); }

 private:
  QD_PORTABLE float interpolate(float below, float above) const { return math::fma(fraction_, above - below, below); }

  template <class Values>
  QD_PORTABLE float at(const Values& values) const {
    return interpolate(values[row_], values[row_ + 1]);
  }

  const PhysicsRows& tables_;
  int row_;
  float fraction_;
};

}  // namespace calorimeter
