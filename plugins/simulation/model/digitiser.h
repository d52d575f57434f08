// The response of the sensors and readout chips to charged particles.
#pragma once

#include <cstdint>
#include <vector>

#include "quadrille/pixel/geometry.h"
#include "random.h"
#include "transport.h"

namespace quadrille::simulation {

struct FiredPixel {
  std::uint16_t module, row, column;
  float charge;  // electrons, as the chip measures them
};

/// Returns the path length of `crossing` within its sensor of `detector`, in cm.
float getPathLength(const pixel::DetectorDescription& detector, const Crossing& crossing);

/// Returns the pixels of `detector` that are above threshold after `crossings` and noise, sorted by module, column and
/// row.
std::vector<FiredPixel> digitise(const pixel::DetectorDescription& detector, const std::vector<Crossing>& crossings,
                                 Random& random);

}  // namespace quadrille::simulation
