/// @file
/// The dimensions of the CMS Phase-1 pixel detector, and the structs that its conditions files store.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>

#include "quadrille/pixel/geometry.h"

namespace quadrille::pixel {

inline constexpr int kModuleCount = 1856;
inline constexpr int kLayerCount = 10;
inline constexpr int kBarrelLayerCount = 4;
inline constexpr int kModulesPerLadder = 8;
inline constexpr int kModulesPerDisk = 112;

inline constexpr int kRowsPerChip = 80;
inline constexpr int kColumnsPerChip = 52;
inline constexpr int kChipsPerRow = 8;
inline constexpr int kRowsPerModule = 2 * kRowsPerChip;
inline constexpr int kColumnsPerModule = kChipsPerRow * kColumnsPerChip;
inline constexpr int kPixelsPerModule = kRowsPerModule * kColumnsPerModule;

inline constexpr int kFirstFed = 1200;
inline constexpr int kFedCount = 150;
inline constexpr int kLinksPerFed = 48;
inline constexpr int kRocsPerLink = 8;
inline constexpr int kSlotCount = kFedCount * kLinksPerFed * kRocsPerLink;

/// Returns the index of the first module of `layer`, which must be in [0, `kLayerCount`]; `kLayerCount` gives
/// `kModuleCount`. Layers 0–3 are the barrel, 4–6 the disks at +z and 7–9 the disks at −z.
QD_PORTABLE constexpr int getFirstModule(int layer) {
  if (layer >= kBarrelLayerCount) return 1184 + (layer - kBarrelLayerCount) * kModulesPerDisk;
  return layer == 0 ? 0 : layer == 1 ? 96 : layer == 2 ? 320 : 672;
}

/// Returns the layer of `module`, which must be in [0, `kModuleCount`).
QD_PORTABLE constexpr int getModuleLayer(int module) {
  const int diskModule = module - getFirstModule(kBarrelLayerCount);
  return int(module >= getFirstModule(1)) + int(module >= getFirstModule(2)) + int(module >= getFirstModule(3)) +
         int(unsigned(diskModule + kModulesPerDisk) / kModulesPerDisk) * int(diskModule >= 0);
}

/// Returns whether `layer` is a barrel layer.
QD_PORTABLE constexpr bool isBarrel(int layer) { return layer < kBarrelLayerCount; }

/// Returns the index of a readout address in the cabling map. Requires that `fed` is the id of a pixel FED, `link` is
/// in [1, `kLinksPerFed`] and `roc` is in [1, `kRocsPerLink`].
QD_PORTABLE constexpr int slotOf(int fed, int link, int roc) {
  return ((fed - kFirstFed) * kLinksPerFed + link - 1) * kRocsPerLink + roc;
}

/// Returns whether `chip`, in [0, 16), covers rows 80–159 of the module with the id `rawId`.
constexpr bool isUpperChip(std::uint32_t rawId, int chip) {
  const bool inBarrel = ((rawId >> 25U) & 7U) == 1;
  const bool isFlipped = inBarrel && (((rawId >> 20U) & 15U) == 1 || ((rawId >> 2U) & 1023U) >= 5);
  return (chip < kChipsPerRow) == isFlipped;
}

/// Lengths are in cm. `pitch` is (local x, local y).
struct SensorShape {
  float barrelThickness, diskThickness;
  std::array<float, 2> pitch;
};

/// The byte range [`begin`, `end`) of a module's codes in the gain table, and the number of columns in it.
struct GainRange {
  std::uint32_t begin, end, columns;
};

/// The linear mapping from the codes of the gain table to gains and pedestals.
struct GainScale {
  /// Returns an upper bound on the magnitude of a pixel's charge, over all codes and ADC counts. `slope` is in
  /// electrons per calibration unit, and `offset` is in electrons.
  double getMaxCharge(double slope, double offset) const {
    constexpr double kMaxCode = 255;
    const auto getMaxMagnitude = [](double min, double step) {
      return std::max(std::abs(min), std::abs(min + kMaxCode * step));
    };
    const double maxAdcAbovePedestal =
        std::max(getMaxMagnitude(-pedestalMin, -pedestalStep), getMaxMagnitude(kMaxCode - pedestalMin, -pedestalStep));
    return maxAdcAbovePedestal * getMaxMagnitude(gainMin, gainStep) * slope + std::abs(offset);
  }

  float pedestalMin, pedestalMax, gainMin, gainMax, pedestalStep, gainStep;
  std::uint32_t rowsPerBlock, bins, deadCode, noisyCode;
};

/// The maximum charge, in electrons, that a calibration may give a pixel. The sum over a row or column then fits 32
/// bits.
inline constexpr int kMaxPixelCharge = 1 << 22;

}  // namespace quadrille::pixel
