#include "detectors.h"

#include <cmath>
#include <numbers>

#include "quadrille/pixel/data_directory.h"

namespace quadrille::testing {

pixel::DetectorDescription makeBlankPhase1Detector() {
  return pixel::describeDetector({.sensor = {0.0285F, 0.029F, {0.01F, 0.015F}},
                                  .modules = std::vector<pixel::ModuleGeometry>(pixel::kModuleCount)});
}

pixel::DetectorDescription makeBarrelDetector(const std::vector<float>& radii, int modulesPerLayer) {
  constexpr float kPitch = 0.005F;
  pixel::DetectorDescription detector;
  detector.properties.field = 2;
  detector.beamSpot.sigmaZ = 5;
  for (const float radius : radii) {
    std::vector<pixel::DetectorDescription::Module> modules(modulesPerLayer);
    const float halfWidth = radius * std::tan(std::numbers::pi_v<float> / float(modulesPerLayer));
    for (int index = 0; auto& module : modules) {
      const float azimuth = 2 * std::numbers::pi_v<float> * float(index) / float(modulesPerLayer);
      const float cosine = std::cos(azimuth), sine = std::sin(azimuth);
      module.geometry = {.position = {radius * cosine, radius * sine, 0},
                         .u = {-sine, cosine, 0},
                         .v = {0, 0, 1},
                         .normal = {cosine, sine, 0}};
      module.sensor = {.pitch = {kPitch, 0.1F},
                       .centre = {halfWidth / kPitch, 500},
                       .pixelCount = {int(2 * halfWidth / kPitch) + 1, 1000},
                       .thickness = 0.02F};
      module.id = {0, detector.layers.count, index++};
    }
    detector.addLayer(modules, true, 0.01F, 1000);
  }
  return detector;
}

void addDetector(Workflow& workflow, const pixel::DetectorDescription& detector) {
  class FixedDetector : public ConditionsSource {
   public:
    explicit FixedDetector(pixel::DetectorDescription detector) : detector_(std::move(detector)) {}
    void load(const JobContext& /*job*/, Event& conditions) const override {
      detector_.fill(conditions.make(geometry_, int(detector_.modules.size())));
    }

   private:
    pixel::DetectorDescription detector_;
    Output<pixel::Geometry> geometry_{this};
  };
  workflow.add("geometry", [detector] { return std::make_unique<FixedDetector>(detector); });
}

}  // namespace quadrille::testing
