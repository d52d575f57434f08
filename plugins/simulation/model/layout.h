// The detector geometry for transport: nested cylinders and parallel planes of sensors or passive material.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "helix.h"
#include "quadrille/pixel/geometry.h"

namespace quadrille::simulation {

/// The thickness of material at normal incidence, unless it has been scaled.
struct Material {
  float radiationLengths = 0, interactionLengths = 0;

  Material scale(float factor) const { return {factor * radiationLengths, factor * interactionLengths}; }
};

/// A cylinder around the z axis or a plane perpendicular to it.
struct Surface {
  static constexpr int kPassive = -1;
  static constexpr float kEdgeMargin = 2.5F;  // cm; a particle this far beyond a layer's edge can still cross a module

  float coordinate;            // r of a cylinder, z of a plane
  float minExtent, maxExtent;  // |z| on a cylinder, r on a plane
  Material material;           // for a layer, that of one module
  int layer = kPassive;
};

struct Sensor {
  Vector3 position, u, v, normal;
  std::array<float, 2> halfSize;  // along `u` and `v`

  Vector3 toLocal(const Vector3& global) const { return {dot(global, u), dot(global, v), dot(global, normal)}; }
};

struct SensorCrossing {
  int module;
  float length;  // the path length from the start of the search
  Helix helix;   // on the sensor's mid-plane
};

class Layout {
 public:
  explicit Layout(const pixel::DetectorDescription& detector);

  /// Both are sorted by `coordinate`. The last cylinder and the first and last planes bound the simulated volume.
  const std::vector<Surface>& getCylinders() const { return cylinders_; }
  const std::vector<Surface>& getPlanes() const { return planes_; }
  float getPtPerRadius() const { return ptPerRadius_; }
  int getLastLayerCylinder() const { return lastLayerCylinder_; }
  const Sensor& getSensor(int module) const { return sensors_[module]; }

  /// Sets `crossings` to the modules of `layer` that `helix` crosses, sorted by path length. Requires that
  /// `helix.position` is on the layer's surface.
  void findCrossings(int layer, const Helix& helix, std::vector<SensorCrossing>& crossings) const;
  /// Returns the crossing of the active area of `module` that is nearest to `helix.position`, forward or backward.
  std::optional<SensorCrossing> findCrossing(int module, const Helix& helix) const;

 private:
  using Cells = std::vector<std::vector<std::uint16_t>>;

  /// The division of a layer into cells along z or r, and how far a particle may travel parallel to the layer between
  /// its surface and one of its sensors. Lengths are in cm.
  struct LayerGrid {
    float getLongitudinalCoordinate(const Vector3& point) const { return isBarrel ? point.z : transverseNorm(point); }
    int findLengthCell(float longitudinal) const;
    /// Returns the half sizes of `sensor`: across the longitudinal coordinate, and along it.
    std::array<float, 2> orientHalfSizes(const Sensor& sensor) const;

    bool isBarrel;
    float cellLength, azimuthalMargin, longitudinalMargin;
  };

  /// The intersection of a helix's tangent with a module's plane.
  struct Approach {
    float length;
    float margin;  // twice the maximum deviation of the helix from its tangent over `length`
    bool mayHit;
  };

  Approach computeApproach(int module, const Helix& helix) const;
  std::span<const std::uint16_t> getNearbyModules(int layer, const Vector3& point) const;
  void addLayer(const pixel::Layers& layers, int layer, Cells& cells);
  void addWorldBoundary();
  void addModuleToCells(int layer, int module, Cells& cells) const;

  std::vector<Sensor> sensors_;
  std::vector<LayerGrid> grids_;  // by layer
  float ptPerRadius_;
  std::vector<Surface> cylinders_, planes_;
  int lastLayerCylinder_ = 0;
  // The modules of each cell in (layer, azimuth, z or r), stored contiguously for cache locality.
  std::vector<int> cellStarts_{0};
  std::vector<std::uint16_t> cellModules_;
};

}  // namespace quadrille::simulation
