// The defects of a real detector: misalignment, dead modules and lost pixel columns.
#pragma once

#include <vector>

#include "digitiser.h"

namespace quadrille::simulation {

struct DefectSettings {
  float misalignment = 0;  // σ of a module's displacement along each axis, in cm
  float deadModuleFraction = 0;
  float lostColumnFraction = 0;  // of the pixel columns of layer 0
};

/// Returns `detector` with each module displaced by a Gaussian of width `sigma` in cm, drawn from `seed`.
pixel::DetectorDescription misalignModules(pixel::DetectorDescription detector, float sigma, std::uint64_t seed);

/// Returns whether each of `moduleCount` modules is dead. `fraction` of them are, rounded, and `seed` selects them.
std::vector<bool> selectDeadModules(int moduleCount, float fraction, std::uint64_t seed);

/// Removes each pixel column of `layer` from `pixels` with the probability `fraction`. `pixels` must be sorted by
/// module and column.
void removeLostColumns(std::vector<FiredPixel>& pixels, const pixel::Layer& layer, float fraction, Random& random);

}  // namespace quadrille::simulation
