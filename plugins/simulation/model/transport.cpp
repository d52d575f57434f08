#include "transport.h"

#include <algorithm>

#include "interactions.h"

namespace quadrille::simulation {

namespace {

constexpr float kMaxFlightLength = 750;     // cm: 25 ns, after which a hit belongs to the next bunch crossing
constexpr int kMaxCylinderCrossings = 40;   // stops a looper that makes no progress along z
constexpr float kMinCosine = 0.03F;         // a grazing particle exits at the surface's edge or by its curvature
constexpr float kDetectorFreePaths = 0.3F;  // the maximum thickness along a straight line to the last sensor

/// Returns the index of the first of `surfaces` whose `coordinate` exceeds the given `coordinate`.
int findFirstSurfaceBeyond(const std::vector<Surface>& surfaces, float coordinate) {
  const auto isBeyond = [=](const Surface& surface) { return surface.coordinate > coordinate; };
  return int(std::ranges::find_if(surfaces, isBeyond) - surfaces.begin());
}

class Transport {
 public:
  Transport(const Layout& layout, std::vector<Particle>& particles, Random& random)
      : layout_(layout), particles_(particles), random_(random) {}

  std::vector<Crossing> run() && {
    crossings_.reserve(3 * particles_.size());
    particles_.reserve(2 * particles_.size());
    for (particleIndex_ = 0; particleIndex_ < int(particles_.size()); ++particleIndex_) transportParticle();
    return std::move(crossings_);
  }

 private:
  struct Step {
    float length;  // the path length from `helix_.position`
    int sense;     // 1 toward larger r or z, −1 toward smaller
  };

  void transportParticle() {
    particle_ = particles_[particleIndex_];
    remainingFreePaths_ = random_.drawExponential();
    if (particle_.charge == 0 && remainingFreePaths_ > kDetectorFreePaths) return;
    helix_ = Helix::fromParticle(particle_, layout_.getPtPerRadius());
    pathLength_ = 0;
    outerCylinder_ = findFirstSurfaceBeyond(layout_.getCylinders(), transverseNorm(particle_.position));
    upperPlane_ = findFirstSurfaceBeyond(layout_.getPlanes(), particle_.position.z);
    for (int remaining = kMaxCylinderCrossings; remaining > 0 && isInsideWorld() && mayReachSensor(); --remaining) {
      if (!advanceToNextCylinder()) return;
    }
  }

  bool isInsideWorld() const {
    return outerCylinder_ < int(layout_.getCylinders().size()) && upperPlane_ > 0 &&
           upperPlane_ < int(layout_.getPlanes().size());
  }

  bool mayReachSensor() const {
    if (outerCylinder_ <= layout_.getLastLayerCylinder() || helix_.getRadialRate() < 0) return true;
    const float diameter = 2 * transverseNorm(helix_.direction) / std::abs(helix_.rotationRate);
    return diameter < layout_.getCylinders().back().coordinate;
  }

  /// Returns whether the transport of the particle continues, as do `crossSurface`, `crossLayer`, `crossSensor` and
  /// `interact`.
  bool advanceToNextCylinder() {
    Step toCylinder = computeStepToCylinder();
    for (Step toPlane = computeStepToPlane(); toPlane.length < toCylinder.length; toPlane = computeStepToPlane()) {
      const Surface& plane = layout_.getPlanes()[upperPlane_ - int(toPlane.sense < 0)];
      upperPlane_ += toPlane.sense;
      if (!isInsideWorld() || pathLength_ + toPlane.length > kMaxFlightLength) return false;
      const Helix atSurface = helix_.advance(toPlane.length);
      if (!isWithinExtent(plane, transverseNorm(atSurface.position))) continue;
      if (!crossSurface(plane, atSurface, toPlane.length, atSurface.direction.z)) return false;
      toCylinder = computeStepToCylinder();
    }

    const Surface& cylinder = layout_.getCylinders()[outerCylinder_ - int(toCylinder.sense < 0)];
    outerCylinder_ += toCylinder.sense;
    if (!isInsideWorld() || pathLength_ + toCylinder.length > kMaxFlightLength) return false;
    const Helix atSurface = helix_.advance(toCylinder.length);
    if (!isWithinExtent(cylinder, std::abs(atSurface.position.z))) {
      moveTo(atSurface, toCylinder.length);
      return true;
    }
    return crossSurface(cylinder, atSurface, toCylinder.length, atSurface.getRadialRate() / cylinder.coordinate);
  }

  Step computeStepToPlane() const {
    if (helix_.direction.z == 0) return {kUnreachable, 1};
    const int sense = helix_.direction.z > 0 ? 1 : -1;
    const float gap = layout_.getPlanes()[upperPlane_ - int(sense < 0)].coordinate - helix_.position.z;
    return {std::max(0.F, gap / helix_.direction.z), sense};
  }

  Step computeStepToCylinder() const {
    const float outwardLength = helix_.getLengthToCylinder(layout_.getCylinders()[outerCylinder_].coordinate, 1);
    // An outgoing particle that reaches the outer cylinder cannot cross the inner cylinder first.
    if (outerCylinder_ == 0 || (helix_.getRadialRate() > 0 && outwardLength != kUnreachable)) return {outwardLength, 1};
    const float inwardLength = helix_.getLengthToCylinder(layout_.getCylinders()[outerCylinder_ - 1].coordinate, -1);
    return inwardLength < outwardLength ? Step{inwardLength, -1} : Step{outwardLength, 1};
  }

  /// A neutral particle deposits no charge, so a layer is passive material for it.
  bool isSensitive(const Surface& surface) const { return surface.layer != Surface::kPassive && particle_.charge != 0; }

  bool isWithinExtent(const Surface& surface, float longitudinal) const {
    const float margin = isSensitive(surface) ? Surface::kEdgeMargin : 0;
    return longitudinal >= surface.minExtent - margin && longitudinal <= surface.maxExtent + margin;
  }

  bool crossSurface(const Surface& surface, const Helix& atSurface, float length, float cosine) {
    if (isSensitive(surface)) return crossLayer(surface, atSurface, length);
    moveTo(atSurface, length);
    return interact(surface.material, cosine);
  }

  /// A layer's modules lie on both sides of its surface, and may overlap.
  bool crossLayer(const Surface& surface, const Helix& atSurface, float length) {
    constexpr float kMinAdvance = 0.01F;  // cm; keeps a secondary from crossing the sensor in which it was produced
    layout_.findCrossings(surface.layer, atSurface, layerCrossings_);
    std::erase_if(layerCrossings_,
                  [=](const SensorCrossing& crossing) { return length + crossing.length < kMinAdvance; });
    if (layerCrossings_.empty()) {
      moveTo(atSurface, length);
      return true;
    }
    pathLength_ += length;
    if (!crossSensor(layerCrossings_.front(), surface.material)) return false;
    return std::all_of(layerCrossings_.begin() + 1, layerCrossings_.end(), [&](const SensorCrossing& beforeScattering) {
      const auto crossing = layout_.findCrossing(beforeScattering.module, helix_);
      return !crossing || crossSensor(*crossing, surface.material);
    });
  }

  bool crossSensor(const SensorCrossing& crossing, const Material& material) {
    moveTo(crossing.helix, crossing.length);
    const Sensor& sensor = layout_.getSensor(crossing.module);
    const Vector3 direction = sensor.toLocal(helix_.direction);
    crossings_.push_back({.particle = particleIndex_,
                          .module = crossing.module,
                          .position = sensor.toLocal(helix_.position - sensor.position),
                          .direction = direction,
                          .ionisation = getRelativeIonisation(particle_)});
    return interact(material, direction.z);
  }

  void moveTo(const Helix& atSurface, float length) {
    helix_ = atSurface;
    pathLength_ += length;
  }

  bool interact(const Material& material, float cosine) {
    const Material crossed = material.scale(1 / std::max(kMinCosine, std::abs(cosine)));
    remainingFreePaths_ -= countFreePaths(crossed, particle_.species);
    particle_.position = helix_.position;
    if (particle_.charge != 0) particle_.momentum = norm(particle_.momentum) * helix_.direction;
    if (remainingFreePaths_ < 0) {
      absorbParticle(particle_, particles_, random_);
      return false;
    }
    if (particle_.charge == 0) return true;
    if (!applyLossAndScattering(crossed.radiationLengths, particle_, particles_, random_)) return false;
    helix_ = Helix::fromParticle(particle_, layout_.getPtPerRadius());
    return true;
  }

  const Layout& layout_;
  std::vector<Particle>& particles_;
  Random& random_;
  std::vector<Crossing> crossings_;
  std::vector<SensorCrossing> layerCrossings_;

  // The state of the current particle. `helix_` has its current position and direction.
  int particleIndex_ = 0;
  Particle particle_{};
  Helix helix_{};
  float pathLength_ = 0;
  float remainingFreePaths_ = 0;  // mean free paths until absorption
  int outerCylinder_ = 0, upperPlane_ = 0;
};

}  // namespace

std::vector<Crossing> transportParticles(const Layout& layout, std::vector<Particle>& particles, Random& random) {
  return Transport(layout, particles, random).run();
}

}  // namespace quadrille::simulation
