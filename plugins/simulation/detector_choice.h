// Selects the detector that a job simulates.
#pragma once

#include "model/builtin_detector.h"
#include "model/readout.h"
#include "quadrille/core/error.h"
#include "quadrille/module.h"

namespace quadrille::simulation {

/// A source whose settings change the detector in ways that the reconstruction knows.
class ConditionsAdjuster {
 public:
  virtual ~ConditionsAdjuster() = default;
  /// Applies the settings to `conditions`. It may be called before the source's `beginJob`.
  virtual void adjustConditions(pixel::StoredConditions& conditions) const = 0;
};

/// Returns the conditions in `job.dataDirectory`, or the built-in detector if that is empty. The job's source adjusts
/// them if it is a `ConditionsAdjuster`. Throws `Error` if the conditions are invalid or their gains are not in
/// calibration units.
inline pixel::StoredConditions loadDetector(const JobContext& job) {
  pixel::StoredConditions conditions =
      job.dataDirectory.empty() ? makeBuiltinDetector() : pixel::readConditions(job.dataDirectory);
  if (conditions.gainScale.getMaxCharge(kInnerLayerCalibration.slope, kInnerLayerCalibration.offset) >
      pixel::kMaxPixelCharge) {
    throw Error(job.dataDirectory +
                "/gain.bin appears to have gains in electrons, expected calibration units as before CMS's Run 3");
  }
  if (const auto* adjuster = dynamic_cast<const ConditionsAdjuster*>(job.source))
    adjuster->adjustConditions(conditions);
  return conditions;
}

}  // namespace quadrille::simulation
