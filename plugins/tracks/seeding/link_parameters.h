// The settings of the candidate finder's doublets and links. The defaults are for the CMS Phase-1 detector.
#pragma once

#include "link_cuts.h"

namespace quadrille::pixel {

// clang-format off
struct LinkParameters {
  /// Returns the cuts for the detector with `layers`.
  CommonCuts getCommonCuts(const Layers& layers) const {
    return {.maxZ0 = maxZ0,
            .diameter2 = 4 * math::square(minPt * radiusPerPt),
            .ptOverMaxTheta = {linkMinPt / maxTheta[0], linkMinPt / maxTheta[1]},
            .sizes = {.maxChange = maxSizeChange, .minToDisk = minSizeToDisk, .perSlope = sizePerSlope,
                      .maxError = float(maxSizeError),
                      .imperfectModuleCount = idealConditions ? 0 : layers[0].endModule,
                      .laddersPerModule = 1 / float(modulesPerLadder)}};
  }

  Module* owner;
  Parameter<std::vector<int>> pairs{owner, "pairs", {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18},
      "the layer pairs on which doublets are built", between(0, kMaxLayerPairs - 1)};
  LayerPairParameters layerPairs{owner, {
      {0, 1, 522, -20,  20, 20}, {0, 4, 730,   0,  30,  9}, {0, 7, 730, -30,   0,  9}, {1, 2, 522, -22,  22, 20},
      {1, 4, 626,  10,  30,  7}, {1, 7, 626, -30, -10,  7}, {4, 5, 522, -70,  70,  5}, {7, 8, 522, -70,  70,  5},
      {2, 3, 626, -22,  22, 20}, {2, 4, 626,  15,  30,  6}, {2, 7, 626, -30, -15,  6}, {5, 6, 522, -70,  70,  5},
      {8, 9, 522, -70,  70,  5}, {0, 2, 522, -20,  20, 20}, {1, 3, 522, -22,  22, 20}, {0, 5, 522,   0,  30,  9},
      {0, 8, 522, -30,   0,  9}, {4, 6, 522, -70,  70,  9}, {7, 9, 522, -70,  70,  9}}};
  Parameter<float> maxZ0{owner, "max_z0", 12, "maximum |z| of a doublet extrapolated to r = 0, in cm", atLeast(1e-6)};
  Parameter<float> minPt{owner, "doublet_min_pt", 0.5F,
      "minimum pT of the track through the beam and a doublet, in GeV", atLeast(0)};
  Parameter<float> radiusPerPt{owner, "radius_per_pt", 87.78F,
      "radius of curvature of a track with a pT of 1 GeV, in cm", atLeast(0)};
  Parameter<std::array<int, 2>> maxSizeChange{owner, "max_size_change", {28, 20},
      "maximum difference of size_y in a barrel doublet, in eighths of a pixel: [from layer 0, from other layers]",
      atLeast(0)};
  Parameter<float> sizePerSlope{owner, "size_per_slope", 15.2F,
      "expected size_y of a barrel hit per unit of |Δz| / Δr, in eighths of a pixel", atLeast(0)};
  Parameter<int> maxSizeError{owner, "max_size_error", 20,
      "maximum deviation from the expected size_y in a barrel-to-disk doublet, in eighths of a pixel", atLeast(0)};
  Parameter<std::array<int, 2>> minSizeToDisk{owner, "min_size_to_disk", {36, 28},
      "minimum size_y of the inner hit of a barrel-to-disk doublet, in eighths of a pixel: [layer 0, layer 1]",
      atLeast(0)};
  Parameter<bool> idealConditions{owner, "ideal_conditions", true,
      "if false, cluster sizes on the odd ladders of layer 0 are ignored"};
  Parameter<int> modulesPerLadder{owner, "modules_per_ladder", 8,
      "the number of consecutive modules that form a ladder of layer 0, for ideal_conditions", atLeast(1)};
  Parameter<float> linkMinPt{owner, "link_min_pt", 0.9F,
      "reference pT of max_theta, in GeV: the cut depends on max_theta / link_min_pt", between(1e-6, 1e6)};
  Parameter<std::array<float, 2>> maxTheta{owner, "max_theta", {0.002F, 0.003F},
      "tolerance of a link's alignment in r–z: [middle hit in the barrel, on a disk]", atLeast(1e-9)};
  Parameter<float> maxCurvature{owner, "max_curvature", 0.0328407225F,
      "maximum curvature of a link's circle, in 1/cm", atLeast(0)};
  Parameter<std::array<float, 2>> maxTip{owner, "max_link_tip", {0.15F, 0.25F},
      "maximum distance of a link's circle from the beam, in cm: [from layer 0, from other layers]", atLeast(0)};
};
// clang-format on

}  // namespace quadrille::pixel
