#include "quadrille/pixel/geometry.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <limits>

#include "quadrille/core/error.h"

namespace quadrille::pixel {
namespace {

/// A point's coordinates across and along a layer: (r, z) in the barrel, and (z, r) on a disk.
struct LayerCoordinates {
  float depth, extent;
};

LayerCoordinates toLayerCoordinates(const ModuleGeometry& module, float localX, float localY, bool isBarrel,
                                    const BeamSpot& beam) {
  const std::array origin{beam.x, beam.y, beam.z};
  const auto getGlobal = [&](int axis) {
    return toGlobal(localX, localY, module.position[axis], module.u[axis], module.v[axis]) - origin[axis];
  };
  const float radius = std::sqrt(getGlobal(0) * getGlobal(0) + getGlobal(1) * getGlobal(1));
  return isBarrel ? LayerCoordinates{radius, getGlobal(2)} : LayerCoordinates{getGlobal(2), radius};
}

Layer measureLayer(std::span<const DetectorDescription::Module> modules, bool isBarrel, const BeamSpot& beam) {
  double positionSum = 0;
  for (const auto& module : modules) positionSum += toLayerCoordinates(module.geometry, 0, 0, isBarrel, beam).depth;
  Layer layer{.position = float(positionSum / double(modules.size())),
              .minExtent = std::numeric_limits<float>::max(),
              .maxExtent = std::numeric_limits<float>::lowest()};
  for (const auto& module : modules) {
    for (const float x : {-1.F, 0.F, 1.F}) {
      for (const float y : {-1.F, 0.F, 1.F}) {
        const auto [depth, extent] = toLayerCoordinates(module.geometry, x * module.sensor.getHalfSize(0),
                                                        y * module.sensor.getHalfSize(1), isBarrel, beam);
        layer.halfDepth = std::max(layer.halfDepth, std::abs(depth - layer.position));
        layer.minExtent = std::min(layer.minExtent, extent);
        layer.maxExtent = std::max(layer.maxExtent, extent);
      }
    }
  }
  return layer;
}

/// Adds the module `index` to the cells of `grid` in which a track from the beam can cross it.
void addToGrid(const DetectorDescription& detector, int index, ModuleGrid& grid) {
  constexpr float kMaxCrossingAngle = 0.3F;  // rad, in x–y; that of a track of low pT in an outer layer
  const auto& [geometry, sensor, id, layerIndex, isMasked] = detector.modules[index];
  const Layer& layer = detector.layers[layerIndex];
  const bool isBarrel = detector.layers.isBarrel(layerIndex);
  const float centreX = geometry.position[0] - detector.beamSpot.x,
              centreY = geometry.position[1] - detector.beamSpot.y;
  float minExtent = layer.maxExtent, maxExtent = layer.minExtent, minPhi = 0, maxPhi = 0;
  for (const float localX : {-sensor.getHalfSize(0), sensor.getHalfSize(0)}) {
    for (const float localY : {-sensor.getHalfSize(1), sensor.getHalfSize(1)}) {
      const auto [depth, extent] = toLayerCoordinates(geometry, localX, localY, isBarrel, detector.beamSpot);
      // The corner is projected from the beam spot onto the layer's surface. The margin covers other origins.
      const float projected = extent * layer.position / depth, relativeDepth = std::abs(depth / layer.position - 1);
      const float margin = relativeDepth * (isBarrel ? 2 * detector.beamSpot.sigmaZ : extent / 2);
      minExtent = std::min(minExtent, projected - margin);
      maxExtent = std::max(maxExtent, projected + margin);
      const float x = toGlobal(localX, localY, centreX, geometry.u[0], geometry.v[0]),
                  y = toGlobal(localX, localY, centreY, geometry.u[1], geometry.v[1]);
      const float phi = math::atan2(centreX * y - centreY * x, centreX * x + centreY * y),
                  phiMargin = std::min(relativeDepth, 1.F) * kMaxCrossingAngle;
      minPhi = std::min(minPhi, phi - phiMargin);
      maxPhi = std::max(maxPhi, phi + phiMargin);
    }
  }
  const float centrePhi = math::atan2(centreY, centreX);
  for (int band = ModuleGrid::findBand(layer, minExtent); band <= ModuleGrid::findBand(layer, maxExtent); ++band) {
    for (int sector = ModuleGrid::findSector(centrePhi + minPhi); sector <= ModuleGrid::findSector(centrePhi + maxPhi);
         ++sector) {
      // A module that finds the cell full is missing there, which can only hide a hole.
      ModuleGrid::Cell& cell = grid.cells[ModuleGrid::getCellIndex(layerIndex, band, sector)];
      if (const auto slot = std::ranges::find(cell, 0); slot != cell.end()) *slot = std::uint16_t(index + 1);
    }
  }
}

}  // namespace

DetectorDescription::DetectorDescription(const Rows<const Geometry>& geometry)
    : properties(*geometry->properties), beamSpot(*geometry->beamSpot), layers(*geometry->layers) {
  modules.reserve(geometry.size());
  for (int row = 0; row < geometry.size(); ++row)
    modules.push_back({geometry->modules[row], geometry->sensors[row], geometry->ids[row], geometry->layer[row]});
}

void DetectorDescription::addLayer(std::span<const Module> layerModules, bool isBarrel, float radiationLengths,
                                   float pixelThreshold) {
  if (layers.count == kMaxLayerCount)
    throw Error(fmt::format("the detector has more than {} layers, which is the limit", kMaxLayerCount));
  if (modules.size() + layerModules.size() > kMaxModuleCount)
    throw Error(fmt::format("the detector has more than {} modules, which is the limit", kMaxModuleCount));
  Layer& layer = layers.entries[layers.count] = measureLayer(layerModules, isBarrel, beamSpot);
  layer.radiationLengths = radiationLengths;
  layer.pixelThreshold = pixelThreshold;
  layer.firstModule = int(modules.size());
  for (Module module : layerModules) {
    if (const auto [rowCount, columnCount] = module.sensor.pixelCount;
        std::max(rowCount, columnCount) > kMaxPixelsPerAxis) {
      throw Error(fmt::format("module {} of volume {}, layer {} has {} × {} pixels, but the limit is {} on each axis",
                              module.id.module, module.id.volume, module.id.layer, rowCount, columnCount,
                              kMaxPixelsPerAxis));
    }
    module.layer = layers.count;
    modules.push_back(module);
  }
  layer.endModule = int(modules.size());
  ++layers.count;
  if (isBarrel) layers.barrelCount = layers.count;
  if (isBarrel || layer.position > 0) layers.firstNegativeDisk = layers.count;
}

void DetectorDescription::addPassiveSurface(const PassiveSurface& surface) {
  if (properties.passiveCount == kMaxPassiveSurfaces)
    throw Error(fmt::format("the detector has more than {} passive surfaces, which is the limit", kMaxPassiveSurfaces));
  properties.passiveSurfaces[properties.passiveCount++] = surface;
}

void DetectorDescription::fill(const Rows<Geometry>& geometry) const {
  *geometry->properties = properties;
  *geometry->beamSpot = beamSpot;
  *geometry->layers = layers;
  for (int row = 0; row < geometry.size(); ++row) {
    geometry->modules[row] = modules[row].geometry;
    geometry->sensors[row] = modules[row].sensor;
    geometry->ids[row] = modules[row].id;
    geometry->layer[row] = std::uint8_t(modules[row].layer);
    if (!modules[row].isMasked) addToGrid(*this, row, *geometry->grid);
  }
}

void setLorentzDrift(ModuleGeometry& module, float thickness, float lorentzTangent) {
  // The mean drift from the sensor's mid-plane, with the sign of a correction.
  const float fieldX = lorentzTangent * module.u[2], fieldY = lorentzTangent * module.v[2],
              fieldZ = lorentzTangent * module.normal[2];
  const float scale = thickness / 2 / (1 + fieldZ * fieldZ);
  module.shift = {scale * (fieldY + fieldZ * fieldX), scale * (fieldZ * fieldY - fieldX)};
  module.width = {2 * module.shift[0], 2 * module.shift[1]};
}

}  // namespace quadrille::pixel
