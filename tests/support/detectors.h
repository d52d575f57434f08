// Detectors for tests that give a module its geometry directly.
#pragma once

#include <vector>

#include "quadrille/module.h"
#include "quadrille/module_test.h"
#include "quadrille/pixel/geometry.h"

namespace quadrille::testing {

/// Returns the modules and layers of CMS Phase-1 with its field and pitches, but with every position at the origin.
pixel::DetectorDescription makeBlankPhase1Detector();

/// Returns a barrel of a layer at each of `radii`, in cm, in a field of 2 T. A layer has `modulesPerLayer` modules of
/// 100 cm length, of which module m is tangent to the layer at the azimuth 2π m / `modulesPerLayer`.
pixel::DetectorDescription makeBarrelDetector(const std::vector<float>& radii, int modulesPerLayer);

/// Gives `detector` to `test` as its condition.
inline void giveDetector(ModuleTest& test, const pixel::DetectorDescription& detector) {
  detector.fill(test.giveCondition<pixel::Geometry>(int(detector.modules.size())));
}

/// Adds a module to `workflow` that provides `detector`.
void addDetector(Workflow& workflow, const pixel::DetectorDescription& detector);

}  // namespace quadrille::testing
