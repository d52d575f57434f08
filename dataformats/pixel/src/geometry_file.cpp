// The readers and writers of cpefast.bin and beamspot.bin.
#include <fmt/ranges.h>

#include <limits>

#include "binary_file.h"
#include "conditions_files.h"

namespace quadrille::pixel {

namespace {

constexpr float kMaxLength = 1000;   // cm; larger than any tracker, and small enough that no product overflows
constexpr float kMinLength = 1e-6F;  // cm; its square is a normal float
constexpr int kLadderCount = getFirstModule(kBarrelLayerCount) / kModulesPerLadder;

/// Derived from the modules. Only pixeltrack-standalone reads these two blocks.
struct LadderAverages {
  std::array<float, kLadderCount> z, x, y, r, minZ, maxZ;
  std::array<float, 2> firstDiskZ;
};
struct LayerIndex {
  static constexpr int kModulesPerGroup = 16;
  std::array<std::uint32_t, kLayerCount + 1> firstModule;
  std::array<std::uint8_t, kModuleCount / kModulesPerGroup> layerByGroup;
};

constexpr std::size_t kGeometryBytes =
    sizeof(SensorShape) + 4 + kModuleCount * sizeof(ModuleGeometry) + sizeof(LadderAverages) + sizeof(LayerIndex);

LadderAverages averageLadders(const std::vector<ModuleGeometry>& modules) {
  constexpr float kActiveHalfLength = 3.15F;  // cm, of a module
  constexpr float kOuterRingOffset = 1.5F;    // cm, along z from a disk's farthest module to its outer ring
  LadderAverages averages{};
  averages.minZ.fill(kMaxLength);
  averages.maxZ.fill(-kMaxLength);
  for (int module = 0; module < getFirstModule(kBarrelLayerCount); ++module) {
    const int ladder = module / kModulesPerLadder;
    const auto [x, y, z] = modules[module].position;
    averages.x[ladder] += x / kModulesPerLadder;
    averages.y[ladder] += y / kModulesPerLadder;
    averages.z[ladder] += z / kModulesPerLadder;
    averages.r[ladder] += std::sqrt(x * x + y * y) / kModulesPerLadder;
    averages.minZ[ladder] = std::min(averages.minZ[ladder], z - kActiveHalfLength);
    averages.maxZ[ladder] = std::max(averages.maxZ[ladder], z + kActiveHalfLength);
  }
  const auto getDiskZ = [&](int layer) {
    float maxAbsZ = 0;
    for (int module = getFirstModule(layer); module < getFirstModule(layer + 1); ++module) {
      maxAbsZ = std::max(maxAbsZ, std::abs(modules[module].position[2]));
    }
    return maxAbsZ - kOuterRingOffset;
  };
  averages.firstDiskZ = {getDiskZ(kBarrelLayerCount), -getDiskZ((kBarrelLayerCount + kLayerCount) / 2)};
  return averages;
}

LayerIndex makeLayerIndex() {
  LayerIndex index{};
  for (int layer = 0; layer <= kLayerCount; ++layer) index.firstModule[layer] = getFirstModule(layer);
  for (int group = 0; group < std::ssize(index.layerByGroup); ++group)
    index.layerByGroup[group] = std::uint8_t(getModuleLayer(group * LayerIndex::kModulesPerGroup));
  return index;
}

template <std::size_t N>
bool areValidLengths(const std::array<float, N>& lengths) {
  return std::ranges::all_of(lengths, [](float x) { return x >= kMinLength && x <= kMaxLength; });
}

bool hasOrthonormalAxes(const ModuleGeometry& module) {
  constexpr float kTolerance = 1e-3F;
  const std::array axes{module.u, module.v, module.normal};
  for (int a = 0; a < 3; ++a) {
    for (int b = a; b < 3; ++b) {
      const float dot = axes[a][0] * axes[b][0] + axes[a][1] * axes[b][1] + axes[a][2] * axes[b][2];
      if (!areAllWithin(dot - (a == b ? 1.F : 0.F), kTolerance)) return false;
    }
  }
  return true;
}

void checkModule(const BinaryReader& reader, const ModuleGeometry& module, int index) {
  reader.require(module.index == index, "module {} has index {}, expected {}", index, module.index, index);
  reader.require((module.inBarrel != 0) == isBarrel(getModuleLayer(index)),
                 "module {} has barrel flag {}, but the barrel consists of the first {} modules", index,
                 module.inBarrel, getFirstModule(kBarrelLayerCount));
  reader.require(
      areAllWithin(std::array{module.shift, module.width}, kMaxLength) &&
          areAllWithin(std::array{module.origin, module.position}, kMaxLength),
      "module {} has shift {}, width {}, origin {} and position {}, expected finite magnitudes of at most {} cm", index,
      module.shift, module.width, module.origin, module.position, kMaxLength);
  reader.require(std::abs(module.origin[2]) >= kMinLength,
                 "module {} has an origin with z = {}, expected a magnitude of at least {} cm", index, module.origin[2],
                 kMinLength);
  reader.require(areValidLengths(module.sigma[0]) && areValidLengths(module.sigma[1]),
                 "module {} has position errors {}, expected {} to {} cm", index, module.sigma, kMinLength, kMaxLength);
  reader.require(hasOrthonormalAxes(module), "module {} has axes {}, {} and {}, expected orthonormal vectors", index,
                 module.u, module.v, module.normal);
}

}  // namespace

void readGeometry(const std::filesystem::path& file, StoredConditions& conditions) {
  BinaryReader reader(file, kGeometryBytes);
  const auto sensor = reader.read<SensorShape>();
  const auto moduleCount = reader.read<std::uint32_t>();
  reader.require(moduleCount == kModuleCount, "has {} modules, expected {}", moduleCount, kModuleCount);
  reader.require(
      areValidLengths(std::array{sensor.barrelThickness, sensor.diskThickness}) && areValidLengths(sensor.pitch),
      "has thicknesses {} and {} and pitch {}, expected {} to {} cm", sensor.barrelThickness, sensor.diskThickness,
      sensor.pitch, kMinLength, kMaxLength);
  conditions.sensor = sensor;
  conditions.modules = reader.readArray<ModuleGeometry>(kModuleCount);
  for (int index = 0; index < kModuleCount; ++index) checkModule(reader, conditions.modules[index], index);
  reader.skip(sizeof(LadderAverages));
  const auto layerStarts = reader.read<LayerIndex>().firstModule, expectedStarts = makeLayerIndex().firstModule;
  reader.require(layerStarts == expectedStarts, "the layers start at modules {}, expected {} for the Phase-1 detector",
                 layerStarts, expectedStarts);
}

void writeGeometry(const std::filesystem::path& file, const StoredConditions& conditions) {
  BinaryWriter writer(file);
  writer.write(conditions.sensor);
  writer.writeCount(conditions.modules.size());
  writer.writeArray(conditions.modules);
  writer.write(averageLadders(conditions.modules));
  writer.write(makeLayerIndex());
  writer.close();
}

void readBeamSpot(const std::filesystem::path& file, StoredConditions& conditions) {
  BinaryReader reader(file, sizeof(BeamSpot));
  const auto beamSpot = reader.read<BeamSpot>();
  reader.require(areAllWithin(beamSpot, std::numeric_limits<float>::max()), "contains {}, expected finite values",
                 std::bit_cast<std::array<float, sizeof(BeamSpot) / sizeof(beamSpot.x)>>(beamSpot));
  const std::array position{beamSpot.x, beamSpot.y, beamSpot.z};
  reader.require(areAllWithin(position, kMaxLength), "the beam position is {}, expected magnitudes of at most {} cm",
                 position, kMaxLength);
  conditions.beamSpot = beamSpot;
}

void writeBeamSpot(const std::filesystem::path& file, const StoredConditions& conditions) {
  BinaryWriter writer(file);
  writer.write(conditions.beamSpot);
  writer.close();
}

}  // namespace quadrille::pixel
