// The order in which a track crosses the layers of a barrel-and-disk detector.
#pragma once

#include "quadrille/kernels.h"
#include "quadrille/pixel/geometry.h"
#include "track_filter.h"

namespace quadrille::pixel {

enum class Direction : int { inward = -1, outward = 1 };

/// The point where a track crosses the mean surface of a layer.
struct LayerCrossing {
  static constexpr int kNoLayer = -1;

  int layer = kNoLayer;
  float arc;      // from the point of the `Trajectory`
  float halfArc;  // the arc length over the layer's half depth
  float x, y, z, r;
  float directionX, directionY;
  float phiPerArc;  // dφ/ds
};

/// Returns the crossing of `layer` by `track`. Its `layer` is `kNoLayer` if the track misses that layer.
QD_DEVICE LayerCrossing findCrossing(const Trajectory& track, const Layers& layers, int layerIndex) {
  constexpr float kEdgeMargin = 0.05F;  // cm
  const Layer& layer = layers[layerIndex];
  const bool isBarrel = layers.isBarrel(layerIndex);
  float arc = 0;
  if (isBarrel) {
    // With T = 2 tan(k s / 2) / k, the crossing solves a T² + 2 b T = `gap`.
    const float gap = layer.position * layer.position - track.x * track.x - track.y * track.y;
    const float b = track.x * track.directionX + track.y * track.directionY;
    const float a =
        1 + track.curvature * (track.y * track.directionX - track.x * track.directionY - track.curvature * gap / 4);
    const float t = gap / (b + math::sqrt(b * b + a * gap));
    arc = t * (1 - math::square(track.curvature * t) * (1.F / 12));
  } else {
    arc = (layer.position - track.z) / track.cotTheta;
  }
  const float angle = track.curvature * arc;
  const float forward = arc * (1 - angle * angle * (1.F / 6)), left = arc * angle * (0.5F - angle * angle * (1.F / 24));
  const float x = track.x + forward * track.directionX - left * track.directionY,
              y = track.y + forward * track.directionY + left * track.directionX, r = math::sqrt(x * x + y * y);
  const float halfArc = isBarrel ? layer.halfDepth : layer.halfDepth / math::abs(track.cotTheta);
  const float extent = isBarrel ? track.z + track.cotTheta * arc : r;
  const float depthInside = math::min(extent - layer.minExtent, layer.maxExtent - extent);
  const float margin = (isBarrel ? halfArc * math::abs(track.cotTheta) : halfArc) + kEdgeMargin;
  // The series hold for angles below 1. A NaN fails this test.
  if (!((depthInside > -margin) & (math::abs(angle) < 1) & (r > 0))) return {};
  const float cosine = 1 - track.curvature * left, sine = track.curvature * forward;
  const float directionX = cosine * track.directionX - sine * track.directionY,
              directionY = cosine * track.directionY + sine * track.directionX;
  return {layerIndex, arc,
          halfArc,    x,
          y,          track.z + track.cotTheta * arc,
          r,          directionX,
          directionY, (x * directionY - y * directionX) / (r * r)};
}

/// Returns how certain it is that a track with `cotTheta` passes through an unmasked module at `crossing`: 0 outside
/// every module, rising to 1 at `edgeWidth` inside one, in cm.
QD_DEVICE float getCoverage(const LayerCrossing& crossing, float cotTheta, const Rows<const Geometry>& geometry,
                            float edgeWidth) {
  const Layers& layers = *geometry->layers;
  const int band =
      ModuleGrid::findBand(layers[crossing.layer], layers.isBarrel(crossing.layer) ? crossing.z : crossing.r);
  const int sector = ModuleGrid::findSector(math::atan2(crossing.y, crossing.x));
  const BeamSpot& beam = *geometry->beamSpot;
  float coverage = 0;
  for (const int entry : geometry->grid->cells[ModuleGrid::getCellIndex(crossing.layer, band, sector)]) {
    if (entry == 0 || coverage >= 1) break;
    const ModuleGeometry& module = geometry->modules[entry - 1];
    const float x = crossing.x + beam.x - module.position[0], y = crossing.y + beam.y - module.position[1],
                z = crossing.z + beam.z - module.position[2];
    const auto getOffset = [&](const std::array<float, 3>& axis) { return x * axis[0] + y * axis[1] + z * axis[2]; };
    const auto getSlope = [&](const std::array<float, 3>& axis) {
      return crossing.directionX * axis[0] + crossing.directionY * axis[1] + cotTheta * axis[2];
    };
    const float arc = -getOffset(module.normal) / getSlope(module.normal);
    const Sensor& sensor = geometry->sensors[entry - 1];
    const float depthInside =
        math::min(sensor.getHalfSize(0) - math::abs(getOffset(module.u) + arc * getSlope(module.u)),
                  sensor.getHalfSize(1) - math::abs(getOffset(module.v) + arc * getSlope(module.v)));
    coverage = math::max(depthInside / edgeWidth, coverage);
  }
  return math::min(coverage, 1.F);
}

/// Merges the barrel layers with the disks on the track's side. Each are in order, so it needs one cursor for each.
class Navigator {
 public:
  /// Starts at the point of `track`, which is on `layer`, and proceeds in `direction`.
  QD_DEVICE Navigator(const Trajectory& track, const Layers& layers, int layer, Direction direction)
      : step_(int(direction)),
        disks_(track.cotTheta > 0 ? Range{layers.barrelCount, layers.firstNegativeDisk}
                                  : Range{layers.firstNegativeDisk, layers.count}) {
    const float r = math::sqrt(track.x * track.x + track.y * track.y);
    const auto findCursor = [&](Range range, auto isBeyond) {
      if (layer >= range.begin && layer < range.end) return layer + step_;
      return firstWhere(range, isBeyond) - int(direction == Direction::inward);
    };
    barrel_ = findCursor({0, layers.barrelCount}, [&](int index) { return layers[index].position > r; });
    disk_ = findCursor(disks_, [&](int index) { return (layers[index].position - track.z) * track.cotTheta > 0; });
  }

  /// Returns the next crossing of `track`, and moves past it. Its `layer` is `kNoLayer` at the end of the detector.
  QD_DEVICE LayerCrossing advance(const Trajectory& track, const Layers& layers) {
    const auto findNext = [&](int& cursor, Range range) {
      for (; cursor >= range.begin && cursor < range.end; cursor += step_) {
        const LayerCrossing crossing = findCrossing(track, layers, cursor);
        if (crossing.layer != LayerCrossing::kNoLayer) return crossing;
      }
      return LayerCrossing{};
    };
    const LayerCrossing barrel = findNext(barrel_, {0, layers.barrelCount}), disk = findNext(disk_, disks_);
    const bool isBarrelNext = disk.layer == LayerCrossing::kNoLayer ||
                              (barrel.layer != LayerCrossing::kNoLayer && float(step_) * (disk.arc - barrel.arc) > 0);
    (isBarrelNext ? barrel_ : disk_) += step_;
    return isBarrelNext ? barrel : disk;
  }

 private:
  int step_;
  Range disks_;
  int barrel_ = 0, disk_ = 0;
};

}  // namespace quadrille::pixel
