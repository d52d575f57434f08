// The built-in detector.
#pragma once

#include "quadrille/pixel/data_directory.h"

namespace quadrille::simulation {

/// Returns an ideal detector with the layout of the CMS Phase-1 pixels: aligned, fully cabled and without dead pixels.
pixel::StoredConditions makeBuiltinDetector();

}  // namespace quadrille::simulation
