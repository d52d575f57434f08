#include "layout.h"

#include <algorithm>

namespace quadrille::simulation {

namespace {

constexpr float kRadiationPerInteractionLength = 3;

/// The simulated volume has at least this size, and extends `kWorldMargin` beyond every surface. Lengths are in cm.
constexpr float kMinWorldRadius = 60, kMinWorldHalfLength = 54, kWorldMargin = 3;

constexpr int kAzimuthCellCount = 128;
constexpr int kLengthCellCount = 16;

/// Returns a cell index that is monotonic, but not linear, in the azimuth of (`x`, `y`). It avoids the arc tangent.
int findAzimuthCell(float x, float y) {
  const float quadrants = x == 0 ? 1 : 1 - x / (std::abs(x) + std::abs(y));
  return int((y < 0 ? 4 - quadrants : quadrants) * (kAzimuthCellCount / 4.F)) % kAzimuthCellCount;
}

int getCellIndex(int layer, int azimuth, int length) {
  return (layer * kLengthCellCount + length) * kAzimuthCellCount + azimuth;
}

}  // namespace

int Layout::LayerGrid::findLengthCell(float longitudinal) const {
  const float cell = isBarrel ? longitudinal * (1 / cellLength) + kLengthCellCount / 2.F : longitudinal / cellLength;
  return int(std::clamp(cell, 0.F, kLengthCellCount - 1.F));
}

std::array<float, 2> Layout::LayerGrid::orientHalfSizes(const Sensor& sensor) const {
  const Vector3 direction = isBarrel ? Vector3{0, 0, 1} : Vector3{sensor.position.x, sensor.position.y, 0};
  const bool isAlongV = std::abs(dot(direction, sensor.v)) >= std::abs(dot(direction, sensor.u));
  return isAlongV ? sensor.halfSize : std::array{sensor.halfSize[1], sensor.halfSize[0]};
}

Layout::Layout(const pixel::DetectorDescription& detector) : ptPerRadius_(detector.properties.getPtPerRadius()) {
  for (const auto& [module, sensor, id, layer, isMasked] : detector.modules) {
    sensors_.push_back({toVector(module.position),
                        toVector(module.u),
                        toVector(module.v),
                        toVector(module.normal),
                        {sensor.getHalfSize(0), sensor.getHalfSize(1)}});
  }
  for (const pixel::PassiveSurface& passive : detector.properties.getPassiveSurfaces()) {
    const Surface surface{
        passive.position, passive.minExtent, passive.maxExtent, {passive.radiationLengths, passive.interactionLengths}};
    (passive.isCylinder ? cylinders_ : planes_).push_back(surface);
    if (!passive.isCylinder) planes_.emplace_back(surface).coordinate = -surface.coordinate;
  }
  Cells cells(getCellIndex(detector.layers.count, 0, 0));
  for (int layer = 0; layer < detector.layers.count; ++layer) addLayer(detector.layers, layer, cells);
  addWorldBoundary();
  for (const auto& modules : cells) {
    cellModules_.insert(cellModules_.end(), modules.begin(), modules.end());
    cellStarts_.push_back(int(cellModules_.size()));
  }
  for (auto* surfaces : {&cylinders_, &planes_}) {
    std::stable_sort(surfaces->begin(), surfaces->end(),
                     [](const auto& a, const auto& b) { return a.coordinate < b.coordinate; });
  }
  for (int cylinder = 0; cylinder < int(cylinders_.size()); ++cylinder) {
    if (cylinders_[cylinder].layer != Surface::kPassive) lastLayerCylinder_ = cylinder;
  }
}

void Layout::addWorldBoundary() {
  float radius = kMinWorldRadius, halfLength = kMinWorldHalfLength;
  for (const Surface& cylinder : cylinders_) {
    radius = std::max(radius, cylinder.coordinate + kWorldMargin);
    if (cylinder.layer != Surface::kPassive) halfLength = std::max(halfLength, cylinder.maxExtent + kWorldMargin);
  }
  for (const Surface& plane : planes_) {
    halfLength = std::max(halfLength, std::abs(plane.coordinate) + kWorldMargin);
    if (plane.layer != Surface::kPassive) radius = std::max(radius, plane.maxExtent + kWorldMargin);
  }
  cylinders_.push_back({radius});
  planes_.insert(planes_.end(), {{halfLength}, {-halfLength}});
}

void Layout::addLayer(const pixel::Layers& layers, int layer, Cells& cells) {
  const bool inBarrel = layers.isBarrel(layer);
  const int first = layers[layer].firstModule, end = layers[layer].endModule;
  const float radiationLengths = layers[layer].radiationLengths;
  Surface surface{.coordinate = 0,
                  .minExtent = kUnreachable,
                  .maxExtent = 0,
                  .material = {radiationLengths, radiationLengths / kRadiationPerInteractionLength},
                  .layer = layer};
  // The minimum cell length and margins.
  LayerGrid& grid = grids_.emplace_back(inBarrel ? LayerGrid{true, 3.35F, 0.4F, Surface::kEdgeMargin}
                                                 : LayerGrid{false, 2, 0.7F, 1.5F});
  const auto getCoordinate = [&](const Sensor& sensor) {
    return inBarrel ? transverseNorm(sensor.position) : sensor.position.z;
  };
  const auto sensors = std::span(sensors_).subspan(first, end - first);
  for (const Sensor& sensor : sensors) {
    const float longitudinal = std::abs(grid.getLongitudinalCoordinate(sensor.position)),
                halfLength = grid.orientHalfSizes(sensor)[1];
    surface.coordinate += getCoordinate(sensor) / float(end - first);
    surface.minExtent = std::min(surface.minExtent, longitudinal - halfLength);
    surface.maxExtent = std::max(surface.maxExtent, longitudinal + halfLength);
  }
  grid.cellLength = std::max(grid.cellLength, (inBarrel ? 2.F : 1.F) * surface.maxExtent / kLengthCellCount);
  for (const Sensor& sensor : sensors) {
    constexpr float kSafetyFactor = 1.3F;  // on the slope of a track from the origin to the sensor's far edge
    const float farEdge = std::abs(grid.getLongitudinalCoordinate(sensor.position)) + grid.orientHalfSizes(sensor)[1];
    const float depth = std::abs(getCoordinate(sensor) - surface.coordinate);
    grid.longitudinalMargin =
        std::max(grid.longitudinalMargin, kSafetyFactor * depth * farEdge / std::abs(surface.coordinate));
  }
  for (int module = first; module < end; ++module) addModuleToCells(layer, module, cells);
  (inBarrel ? cylinders_ : planes_).push_back(surface);
}

void Layout::addModuleToCells(int layer, int module, Cells& cells) const {
  const LayerGrid& grid = grids_[layer];
  const auto [halfWidth, halfLength] = grid.orientHalfSizes(sensors_[module]);
  const Vector3& centre = sensors_[module].position;
  const float azimuth = math::atan2(centre.y, centre.x);
  const float longitudinal = grid.getLongitudinalCoordinate(centre);
  const int lastLength = grid.findLengthCell(longitudinal + halfLength + grid.longitudinalMargin);
  for (int length = grid.findLengthCell(longitudinal - halfLength - grid.longitudinalMargin); length <= lastLength;
       ++length) {
    const float radius = grid.isBarrel ? transverseNorm(centre) : length * grid.cellLength;
    const float halfAngle = math::atan2(halfWidth + grid.azimuthalMargin, radius);
    const auto first = series::sinCos(azimuth - halfAngle);
    const auto last = series::sinCos(azimuth + halfAngle);
    const int end = (findAzimuthCell(last.cos, last.sin) + 1) % kAzimuthCellCount;
    for (int cell = findAzimuthCell(first.cos, first.sin); cell != end; cell = (cell + 1) % kAzimuthCellCount) {
      cells[getCellIndex(layer, cell, length)].push_back(std::uint16_t(module));
    }
  }
}

std::span<const std::uint16_t> Layout::getNearbyModules(int layer, const Vector3& point) const {
  const int cell = getCellIndex(layer, findAzimuthCell(point.x, point.y),
                                grids_[layer].findLengthCell(grids_[layer].getLongitudinalCoordinate(point)));
  return {cellModules_.data() + cellStarts_[cell], cellModules_.data() + cellStarts_[cell + 1]};
}

inline Layout::Approach Layout::computeApproach(int module, const Helix& helix) const {
  constexpr float kMaxStepLength = 8;  // cm
  const Sensor& sensor = sensors_[module];
  const Vector3 offset = helix.position - sensor.position;
  const float length = -dot(offset, sensor.normal) / dot(helix.direction, sensor.normal);
  const Vector3 tangentIntersection = offset + length * helix.direction;
  const float margin = std::abs(helix.rotationRate) * length * length;
  const float distanceOutside = std::max(std::abs(dot(tangentIntersection, sensor.u)) - sensor.halfSize[0],
                                         std::abs(dot(tangentIntersection, sensor.v)) - sensor.halfSize[1]);
  return {length, margin, std::max(distanceOutside - margin, std::abs(length) - kMaxStepLength) < 0};
}

void Layout::findCrossings(int layer, const Helix& helix, std::vector<SensorCrossing>& crossings) const {
  // Most modules are missed, unpredictably, so the first test of each module is branch-free.
  constexpr std::size_t kMaxOverlapCount = 15;
  std::array<std::uint16_t, kMaxOverlapCount + 1> candidateModules{};
  std::size_t count = 0;
  for (const std::uint16_t module : getNearbyModules(layer, helix.position)) {
    candidateModules[count] = module;
    count = std::min(count + std::size_t(computeApproach(module, helix).mayHit), kMaxOverlapCount);
  }
  crossings.clear();
  for (const int module : std::span(candidateModules).first(count)) {
    if (const auto crossing = findCrossing(module, helix)) crossings.push_back(*crossing);
  }
  if (crossings.size() < 2) return;
  std::ranges::sort(crossings, [](const auto& a, const auto& b) { return a.length < b.length; });
}

std::optional<SensorCrossing> Layout::findCrossing(int module, const Helix& helix) const {
  constexpr int kMaxNewtonSteps = 6;
  constexpr float kTolerance = 2e-4F;  // cm
  SensorCrossing crossing{module, 0, helix};
  for (int step = 0; step < kMaxNewtonSteps; ++step) {
    const auto [length, margin, mayHit] = computeApproach(module, crossing.helix);
    if (!mayHit) break;
    crossing.length += length;
    crossing.helix = crossing.helix.advance(length);
    if (margin < kTolerance) return crossing;
  }
  return std::nullopt;
}

}  // namespace quadrille::simulation
