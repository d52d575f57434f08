/// @file
/// The description of a pixel detector of barrel layers and disks: modules, layers, material, field and beam.
#pragma once

#include <algorithm>
#include <array>
#include <compare>
#include <cstdint>
#include <limits>
#include <span>
#include <vector>

#include "quadrille/math.h"
#include "quadrille/pixel/storage_rules.h"
#include "quadrille/table.h"

namespace quadrille::pixel {

/// The limits of a detector. `DetectorDescription::addLayer` enforces the first three.
inline constexpr int kMaxModuleCount = 65'535, kMaxLayerCount = 64, kMaxPixelsPerAxis = 4094, kMaxPassiveSurfaces = 16;

/// The pT in GeV of a track with a radius of 1 cm in a field of 1 T.
inline constexpr double kPtPerRadiusPerTesla = 0.00299792458;

/// The placement and response of a module, in the layout of `cpefast.bin`. Pairs are (local x, local y); lengths are in
/// cm.
struct ModuleGeometry {
  std::uint8_t inBarrel;
  std::uint8_t atPositiveZ;
  std::uint16_t layerOrDisk;  // 1-based
  std::uint16_t index;
  std::uint16_t padding;
  std::uint32_t rawId;
  std::array<float, 2> shift;                 // Lorentz shift of a position
  std::array<float, 2> width;                 // Lorentz widening of a cluster
  std::array<float, 3> origin;                // the detector's centre in the module's frame
  std::array<std::array<float, 3>, 2> sigma;  // of a wide cluster, one pixel, one big pixel
  std::array<float, 3> position;
  std::array<float, 3> u, v, normal;
};
static_assert(sizeof(ModuleGeometry) == 112);

/// Returns one global coordinate of the point (`localX`, `localY`) on a module. `position`, `u` and `v` are the same
/// coordinate of the `ModuleGeometry` members with those names.
QD_PORTABLE float toGlobal(float localX, float localY, float position, float u, float v) {
  return position + (localX * u + localY * v);
}

/// The pixel matrix of a module. Pairs are (local x, local y), which is (row, column).
struct Sensor {
  /// Returns the distance in cm from the module's position to its edge along `axis`.
  QD_PORTABLE float getHalfSize(int axis) const { return centre[axis] * pitch[axis]; }

  /// Returns the maximum charge of a digi in electrons, with which the sum over a row or column fits an `int`.
  int getMaxPixelCharge() const { return std::numeric_limits<int>::max() / std::max(pixelCount[0], pixelCount[1]); }

  std::array<float, 2> pitch;   // cm
  std::array<float, 2> centre;  // the module's position, in pitches from its lower edge
  std::array<int, 2> pixelCount;
  float thickness;  // cm
};

/// The *big* pixels along one axis of every module. They are twice as wide, and lie on both sides of a chip boundary.
struct BigPixels {
  /// There are no big pixels if `pixelsPerChip` exceeds `kMaxPixelsPerAxis`, and `areAtEdges` is false.
  constexpr explicit BigPixels(int pixelsPerChip = kMaxPixelsPerAxis + 1, bool areAtEdges = false)
      : pixelsPerChip(pixelsPerChip), chipsPerPixel(1 / float(pixelsPerChip)), hasNormalEdges(int(!areAtEdges)) {}

  /// Returns the lower edge of `pixel` in pitches from the module's edge, for `pixel` in [0, `pixelCount`]. It is
  /// branch-free, for vectorised loops.
  QD_PORTABLE int getLowerEdge(int pixel, int pixelCount) const {
    const int chip = int((float(pixel) + 0.5F) * chipsPerPixel), isInsideChip = int(pixel > chip * pixelsPerChip);
    const int edgePixelCount = int(pixel > 0) + (int(pixel == pixelCount) & (1 - isInsideChip));
    return pixel + 2 * chip + isInsideChip - hasNormalEdges * edgePixelCount;
  }

  int pixelsPerChip;
  float chipsPerPixel;
  int hasNormalEdges;  // 1 if the first and last pixel of a module are not big
};

/// The `volume_id`, `layer_id` and `module_id` of a module in `detectors.csv`.
struct ModuleId {
  auto operator<=>(const ModuleId&) const = default;

  int volume, layer, module;
};

/// The modules [`firstModule`, `endModule`), which lie near one cylinder around the z axis or one plane across it.
/// Lengths are in cm, and positions are relative to the beam spot, as those of hits.
struct Layer {
  int firstModule, endModule;
  float position;              // the mean r of a barrel layer, or the mean z of a disk
  float halfDepth;             // the maximum distance of a point of a module from `position`
  float minExtent, maxExtent;  // the range in z of a barrel layer, or in r of a disk
  float radiationLengths;      // of one module with its share of supports and services, at normal incidence
  float pixelThreshold;        // in electrons, for the simulation
};

/// Material outside the layers, for the simulation: a cylinder around the z axis, or a pair of planes at ±z.
struct PassiveSurface {
  bool isCylinder;
  float position;              // the r of a cylinder, or the |z| of the planes, in cm
  float minExtent, maxExtent;  // the range in |z| of a cylinder, or in r of the planes, in cm
  float radiationLengths, interactionLengths;
};

/// The luminous region, as `beamspot.bin` stores it. Lengths are in cm.
struct BeamSpot {
  float x, y, z, sigmaZ, widthX, widthY, dxdz, dydz, emittanceX, emittanceY, betaStar;
};

/// The layers of a detector, in this order: the barrel by ascending r, the disks at +z, and those at −z. The disks of
/// a side are sorted by ascending |z|.
struct Layers {
  QD_PORTABLE const Layer& operator[](int layer) const { return entries[layer]; }
  QD_PORTABLE bool isBarrel(int layer) const { return layer < barrelCount; }

  int count, barrelCount;
  int firstNegativeDisk;  // `count` if there is none
  std::array<Layer, kMaxLayerCount> entries;
};

/// For each cell of each layer in azimuth and in z or r, the unmasked modules that a track through it may cross.
struct ModuleGrid {
  static constexpr int kBandCount = 16, kSectorCount = 128, kSlotCount = 8;
  /// Each entry is a module index plus 1, or 0 after the last.
  using Cell = std::array<std::uint16_t, kSlotCount>;

  /// Returns the band of `layer` at `extent`, which is z in the barrel and r on a disk.
  QD_PORTABLE static int findBand(const Layer& layer, float extent) {
    return math::toInt(kBandCount * (extent - layer.minExtent) / (layer.maxExtent - layer.minExtent), 0,
                       kBandCount - 1);
  }
  /// Returns the sector at `phi`, without wrapping around. Requires `phi` in [−3π, 3π].
  QD_PORTABLE static int findSector(float phi) {
    return math::toInt((phi / math::kPi + 4) * (kSectorCount / 2.F), 0, 4 * kSectorCount);
  }
  QD_PORTABLE static int getCellIndex(int layer, int band, int sector) {
    return (layer * kBandCount + band) * kSectorCount + sector % kSectorCount;
  }

  std::array<Cell, std::size_t{kMaxLayerCount} * kBandCount * kSectorCount> cells;
};

/// What applies to the entire detector.
struct DetectorProperties {
  /// Returns the pT per radius of curvature, in GeV/cm, with the sign of `field`.
  QD_PORTABLE float getPtPerRadius() const { return float(field * kPtPerRadiusPerTesla); }
  std::span<const PassiveSurface> getPassiveSurfaces() const { return std::span(passiveSurfaces).first(passiveCount); }

  double field;                 // in tesla, uniform and along z; negative if it points to −z
  float electronsPerCellValue;  // the unit of the column `value` of a cells file
  float chargeError;            // of a pixel's calibration, in electrons, for the simulation
  std::array<BigPixels, 2> bigPixels{BigPixels(), BigPixels()};
  bool skipsOtherVolumes;  // whether the hits of a volume without modules are skipped, and not an error
  int passiveCount;
  std::array<PassiveSurface, kMaxPassiveSurfaces> passiveSurfaces;
};

/// The condition that describes the detector. It has one row per module, sorted by layer.
struct Geometry {
  static constexpr auto kName = "geometry";
  static constexpr auto kStorageRules = getStorageRules;
  EventColumn<DetectorProperties, "properties"> properties;
  EventColumn<BeamSpot, "beam_spot"> beamSpot;
  EventColumn<Layers, "layers"> layers;
  EventColumn<ModuleGrid, "grid"> grid;
  Column<ModuleGeometry, "modules"> modules;
  Column<Sensor, "sensors"> sensors;
  Column<ModuleId, "ids"> ids;
  Column<std::uint8_t, "layer"> layer;
};

/// The content of a `Geometry` table in host containers, to build one or to keep a copy.
struct QD_EXPORT DetectorDescription {
  struct Module {
    ModuleGeometry geometry;
    Sensor sensor;
    ModuleId id;
    int layer;      ///< set by `addLayer`
    bool isMasked;  ///< whether it is known to give no hits; it is not stored in a row of `Geometry`
  };

  DetectorDescription() = default;
  explicit DetectorDescription(const Rows<const Geometry>& geometry);

  /// Appends a layer of `layerModules`, and computes its dimensions. `radiationLengths` and `pixelThreshold` are as in
  /// `Layer`. Requires `beamSpot`, at least one module, and calls in the order of `Layers`. Throws `Error` if a limit
  /// is exceeded.
  void addLayer(std::span<const Module> layerModules, bool isBarrel, float radiationLengths, float pixelThreshold);
  /// Appends `surface`. Throws `Error` if there are already `kMaxPassiveSurfaces`.
  void addPassiveSurface(const PassiveSurface& surface);
  /// Fills `geometry`, which must have a row for each of `modules` and be zero-filled.
  void fill(const Rows<Geometry>& geometry) const;

  DetectorProperties properties{};
  BeamSpot beamSpot{};
  Layers layers{};
  std::vector<Module> modules;
};

/// Sets `shift` and `width` of `module` from its axes. `thickness` is that of its sensor in cm,
/// and `lorentzTangent` the tangent of the Lorentz angle in a field that is parallel to the sensor.
QD_EXPORT void setLorentzDrift(ModuleGeometry& module, float thickness, float lorentzTangent);

}  // namespace quadrille::pixel
