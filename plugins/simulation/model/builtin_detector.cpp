#include "builtin_detector.h"

#include <numeric>

#include "random.h"

namespace quadrille::simulation {

namespace {

using pixel::ModuleGeometry;

// Lengths are in cm and angles in degrees, unless a comment says otherwise.
constexpr float kDegree = math::kPi / 180;
constexpr float kMicron = 1e-4F;
constexpr pixel::SensorShape kSensor{.barrelThickness = 0.0285F, .diskThickness = 0.029F, .pitch = {0.01F, 0.015F}};
constexpr pixel::BeamSpot kBeamSpot{.sigmaZ = 4, .widthX = 0.0015F, .widthY = 0.0015F};

struct SensorResponse {
  float tanLorentzAngle;
  std::array<std::array<float, 3>, 2> sigma;  // µm; x and y of a wide cluster, one pixel and one big pixel
};

/// Ladders alternate between two radii. The ladders at the larger radius face outward.
struct BarrelLayer {
  std::array<float, 2> radii;
  float firstAzimuth;
  SensorResponse response;
};
constexpr float kModuleSpacing = 6.7F;
constexpr std::array<BarrelLayer, pixel::kBarrelLayerCount> kBarrel{{
    {{3.06F, 2.74F}, 15.9F, {0.25F, {{{4.4F, 16, 42}, {21, 43, 87}}}}},
    {{6.94F, 6.58F}, 7.4F, {0.30F, {{{4.2F, 11, 39}, {19, 43, 87}}}}},
    {{11.04F, 10.71F}, 4.0F, {0.34F, {{{5.1F, 7.6F, 35}, {15, 43, 77}}}}},
    {{15.82F, 16.15F}, 2.8F, {0.38F, {{{6.0F, 6.0F, 33}, {13, 37, 59}}}}},
}};

/// A ring of tilted blades with one module on each face. Within each quarter, successive blades are farther from z = 0.
struct Ring {
  int bladeCount;
  float radius;
  float z, zStep, faceGap;  // relative to the disk's z
  float faceAzimuth;        // of the module of blade 0 that faces away from z = 0; negated for the other face
  float cone;               // tilt toward the collisions
};
constexpr std::array<Ring, 2> kRings{
    {{.bladeCount = 22, .radius = 7.80F, .z = 2.04F, .zStep = 0.41F, .faceGap = 0.19F, .faceAzimuth = 3.8F, .cone = 12},
     {.bladeCount = 34, .radius = 12.79F, .z = 0, .zStep = 0.26F, .faceGap = 0.15F, .faceAzimuth = 2.05F, .cone = 0}}};
constexpr std::array kDiskZ{29.84F, 37.34F, 46.84F};
constexpr float kBladeTwist = 20;
constexpr SensorResponse kDiskResponse{0.29F, {{{5.4F, 7.7F, 36}, {8.5F, 11, 53}}}};

constexpr int kUsedFedCount = 108;
constexpr int kChipsPerModule = 2 * pixel::kChipsPerRow;
constexpr std::uint32_t kNotCabled = 9999;

constexpr std::uint32_t kCodeBinCount = 253;
constexpr pixel::GainScale kGainScale{.pedestalMin = 0,
                                      .pedestalMax = 255,
                                      .gainMin = 0,
                                      .gainMax = 10,
                                      .pedestalStep = 255.F / kCodeBinCount,
                                      .gainStep = 10.F / kCodeBinCount,
                                      .rowsPerBlock = 80,
                                      .bins = kCodeBinCount,
                                      .deadCode = 255,
                                      .noisyCode = 254};
constexpr float kGain = 3.17F, kGainSigma = 0.055F;
constexpr float kPedestal = 16, kPedestalSigma = 5.4F;  // ADC counts

std::uint32_t makeBarrelId(int layer, int ladder, int indexInLadder) {
  constexpr int kBarrelBits = 0x12000000;
  return kBarrelBits | layer << 20 | ladder << 12 | indexInLadder << 2;
}

std::uint32_t makeDiskId(int side, int disk, int blade, int panel) {
  constexpr int kDiskBits = 0x14000004;
  return kDiskBits | side << 23 | disk << 18 | blade << 12 | panel << 10;
}

/// A module's `position`, `v` and `normal` before the rotation by `azimuth` around z.
struct ModulePlacement {
  std::uint32_t rawId;
  int layerOrDisk;
  float azimuth;
  Vector3 position, v, normal;
};

void addModule(std::vector<ModuleGeometry>& modules, const ModulePlacement& placement, const SensorResponse& response) {
  const series::SinCos rotation = series::sinCos(placement.azimuth * kDegree);
  const auto rotate = [&](const Vector3& a) {
    return toArray({rotation.cos * a.x - rotation.sin * a.y, rotation.sin * a.x + rotation.cos * a.y, a.z});
  };
  const Vector3 u = cross(placement.v, placement.normal);

  ModuleGeometry module{};
  module.index = std::uint16_t(modules.size());
  module.inBarrel = std::uint8_t(pixel::isBarrel(pixel::getModuleLayer(module.index)));
  module.atPositiveZ = std::uint8_t(placement.position.z > 0);
  module.layerOrDisk = std::uint16_t(placement.layerOrDisk);
  module.rawId = placement.rawId;
  module.position = rotate(placement.position);
  module.u = rotate(u);
  module.v = rotate(placement.v);
  module.normal = rotate(placement.normal);
  module.origin = toArray(
      {-dot(placement.position, u), -dot(placement.position, placement.v), -dot(placement.position, placement.normal)});
  pixel::setLorentzDrift(module, module.inBarrel != 0 ? kSensor.barrelThickness : kSensor.diskThickness,
                         response.tanLorentzAngle);
  module.sigma = response.sigma;
  for (auto& axis : module.sigma) {
    for (float& sigma : axis) sigma *= kMicron;
  }
  modules.push_back(module);
}

void addBarrelLayer(std::vector<ModuleGeometry>& modules, int layer) {
  const auto& [radii, firstAzimuth, response] = kBarrel[layer];
  const int ladderCount = (pixel::getFirstModule(layer + 1) - pixel::getFirstModule(layer)) / pixel::kModulesPerLadder;
  for (int ladder = 0; ladder < ladderCount; ++ladder) {
    const float radius = radii[ladder % 2];
    const float outward = radius > radii[1 - ladder % 2] ? 1 : -1;
    for (int index = 0; index < pixel::kModulesPerLadder; ++index) {
      addModule(modules,
                {.rawId = makeBarrelId(layer + 1, ladder + 1, index + 1),
                 .layerOrDisk = layer + 1,
                 .azimuth = firstAzimuth + 360.F * ladder / ladderCount,
                 .position = {radius, 0, kModuleSpacing * (index - (pixel::kModulesPerLadder - 1) / 2.F)},
                 .v = {0, 0, -1},
                 .normal = {outward, 0, 0}},
                response);
    }
  }
}

/// `side` is the sign of z. `facing` is 1 for the modules that face away from the collisions, and −1 for the others.
void addDiskFace(std::vector<ModuleGeometry>& modules, int side, int disk, int facing) {
  const auto twist = series::sinCos(kBladeTwist * kDegree);
  int bladeNumber = 0;
  for (const Ring& ring : kRings) {
    const auto cone = series::sinCos(ring.cone * kDegree);
    const int bladesPerHalf = ring.bladeCount / 2;
    for (int blade = 0; blade < ring.bladeCount; ++blade) {
      const int step = blade % bladesPerHalf % ((bladesPerHalf + 1) / 2);
      const float z = kDiskZ[disk] + ring.z + step * ring.zStep + (facing < 0 ? ring.faceGap : 0);
      addModule(modules,
                {.rawId = makeDiskId(side > 0 ? 2 : 1, disk + 1, ++bladeNumber, facing > 0 ? 2 : 1),
                 .layerOrDisk = disk + 1,
                 .azimuth = facing * ring.faceAzimuth + 360.F * blade / ring.bladeCount,
                 .position = {ring.radius, 0, side * z},
                 .v = {cone.cos, 0, side * cone.sin},
                 .normal = facing * Vector3{-cone.sin * twist.cos, twist.sin, side * cone.cos * twist.cos}},
                kDiskResponse);
    }
  }
}

std::vector<ModuleGeometry> makeModules() {
  std::vector<ModuleGeometry> modules;
  for (int layer = 0; layer < pixel::kBarrelLayerCount; ++layer) addBarrelLayer(modules, layer);
  for (const int side : {1, -1}) {
    for (int disk = 0; disk < int(kDiskZ.size()); ++disk) {
      for (const int facing : {1, -1}) addDiskFace(modules, side, disk, facing);
    }
  }
  return modules;
}

/// Assigns modules to FEDs round-robin, which balances their load. Modules of the inner layers get more links.
void fillCabling(pixel::StoredConditions& detector) {
  detector.fedIds.resize(kUsedFedCount);
  std::ranges::iota(detector.fedIds, pixel::kFirstFed);
  detector.cabling.resize(pixel::kSlotCount);
  for (const std::uint32_t fed : detector.fedIds) {
    for (std::uint32_t link = 1; link <= pixel::kLinksPerFed; ++link) {
      for (std::uint32_t roc = 1; roc <= pixel::kRocsPerLink; ++roc) {
        detector.cabling[pixel::slotOf(int(fed), int(link), int(roc))] = {.fed = fed,
                                                                          .link = link,
                                                                          .roc = roc,
                                                                          .rawId = kNotCabled,
                                                                          .chip = kNotCabled,
                                                                          .module = kNotCabled,
                                                                          .bad = true,
                                                                          .skip = true};
      }
    }
  }
  std::array<int, kUsedFedCount> usedLinkCounts{};
  for (const ModuleGeometry& module : detector.modules) {
    const int fed = module.index % kUsedFedCount;
    const int chipsPerLink = std::min(2 << pixel::getModuleLayer(module.index), pixel::kRocsPerLink);
    for (int chip = 0; chip < kChipsPerModule; ++chip) {
      const int link = usedLinkCounts[fed] + chip / chipsPerLink + 1;
      auto& slot = detector.cabling[pixel::slotOf(pixel::kFirstFed + fed, link, chip % chipsPerLink + 1)];
      slot = {.fed = slot.fed,
              .link = slot.link,
              .roc = slot.roc,
              .rawId = module.rawId,
              .chip = std::uint32_t(chip),
              .module = module.index};
    }
    usedLinkCounts[fed] += kChipsPerModule / chipsPerLink;
  }
}

void fillGains(pixel::StoredConditions& detector) {
  constexpr std::uint32_t kModuleBytes = 2 * pixel::kPixelsPerModule / kGainScale.rowsPerBlock;
  detector.gainScale = kGainScale;
  for (std::uint32_t module = 0; module < pixel::kModuleCount; ++module) {
    detector.gainRanges.push_back({module * kModuleBytes, (module + 1) * kModuleBytes, pixel::kColumnsPerModule});
  }
  Random random(0, 0, Stage::gains);
  const auto drawCode = [&](float mean, float sigma, float step) {
    return std::uint8_t(series::roundToInteger(std::max(0.F, mean + sigma * random.drawApproximateNormal()) / step));
  };
  detector.gainCodes.resize(std::size_t{pixel::kModuleCount} * kModuleBytes);
  for (std::size_t pair = 0; pair < detector.gainCodes.size(); pair += 2) {
    detector.gainCodes[pair] = drawCode(kGain, kGainSigma, kGainScale.gainStep);
    detector.gainCodes[pair + 1] = drawCode(kPedestal, kPedestalSigma, kGainScale.pedestalStep);
  }
}

}  // namespace

pixel::StoredConditions makeBuiltinDetector() {
  pixel::StoredConditions detector;
  detector.sensor = kSensor;
  detector.modules = makeModules();
  detector.beamSpot = kBeamSpot;
  fillCabling(detector);
  fillGains(detector);
  return detector;
}

}  // namespace quadrille::simulation
