// The properties of the CMS Phase-1 detector that its conditions files do not store.
#include "quadrille/pixel/data_directory.h"

namespace quadrille::pixel {
namespace {

constexpr double kField = 3.81120237;  // tesla
constexpr float kModuleRadiationLengths = 0.015F;
constexpr float kThreshold = 2600, kInnerLayerThreshold = 2200;  // electrons
constexpr float kChargeError = 750;  // electrons; the residual from sharing one pedestal among 80 pixels

constexpr std::array<PassiveSurface, 5> kPassiveSurfaces{{
    {true, 2.21F, 0, 54, 0.0023F, 0.0019F},  // the beam pipe: 0.8 mm of beryllium
    {true, 18, 28, 54, 0.12F, 0.04F},        // the barrel's supply tube and the disks' service cylinder
    {true, 21, 0, 54, 0.02F, 0.008F},        // the support tube
    {true, 32, 0, 54, 0.10F, 0.03F},         // the inner strip tracker, which loopers cross
    {false, 28, 3, 18, 0.08F, 0.03F},        // the barrel's end flange and cables
}};

}  // namespace

DetectorDescription describeDetector(const StoredConditions& conditions) {
  DetectorDescription detector;
  detector.beamSpot = conditions.beamSpot;
  detector.properties = {.field = kField,
                         .electronsPerCellValue = 1,
                         .chargeError = kChargeError,
                         .bigPixels = {BigPixels(kRowsPerChip, false), BigPixels(kColumnsPerChip, true)}};
  for (const PassiveSurface& surface : kPassiveSurfaces) detector.addPassiveSurface(surface);

  std::vector<int> maskedChipCounts(kModuleCount);
  for (const CablingSlot& slot : conditions.cabling) {
    if (slot.isCabled() && (slot.bad || slot.skip) && slot.module < kModuleCount) ++maskedChipCounts[slot.module];
  }

  Sensor sensor{.pitch = conditions.sensor.pitch, .pixelCount = {kRowsPerModule, kColumnsPerModule}};
  for (int axis = 0; axis < 2; ++axis) {
    const int pixelCount = sensor.pixelCount[axis];
    sensor.centre[axis] = float(detector.properties.bigPixels[axis].getLowerEdge(pixelCount, pixelCount)) / 2;
  }
  for (int layer = 0; layer < kLayerCount; ++layer) {
    sensor.thickness = isBarrel(layer) ? conditions.sensor.barrelThickness : conditions.sensor.diskThickness;
    std::vector<DetectorDescription::Module> modules;
    for (int module = getFirstModule(layer); module < getFirstModule(layer + 1); ++module)
      modules.push_back({.geometry = conditions.modules[module],
                         .sensor = sensor,
                         .id = {0, layer, module},
                         .isMasked = maskedChipCounts[module] >= kChipsPerRow});
    detector.addLayer(modules, isBarrel(layer), kModuleRadiationLengths,
                      layer == 0 ? kInnerLayerThreshold : kThreshold);
  }
  return detector;
}

}  // namespace quadrille::pixel
