/// @file
/// The base class of the modules that provide the pixel conditions.
#pragma once

#include "quadrille/module.h"
#include "quadrille/pixel/conditions.h"
#include "quadrille/pixel/data_directory.h"

namespace quadrille::pixel {

/// Converts the `StoredConditions` that a subclass provides into the tables `Cabling`, `Gains` and `Geometry`.
class QD_EXPORT ConditionsModule : public ConditionsSource {
 public:
  /// Creates the three tables in `conditions`, from `loadStoredConditions(job)`.
  void load(const JobContext& job, Event& conditions) const final;

 private:
  /// Returns the conditions for `job`. They must satisfy the checks of `readConditions`.
  virtual StoredConditions loadStoredConditions(const JobContext& job) const = 0;

  Output<Cabling> cabling_{this};
  Output<Gains> gains_{this};
  Output<Geometry> geometry_{this};
};

}  // namespace quadrille::pixel
