#include "simulator.h"

#include <utility>

namespace quadrille::simulation {

Simulator::Simulator(pixel::DetectorDescription detector, const SimulatorSettings& settings)
    : detector_(misalignModules(std::move(detector), settings.defects.misalignment, settings.seed)),
      settings_(settings),
      layout_(detector_),
      isModuleDead_(
          selectDeadModules(int(detector_.modules.size()), settings.defects.deadModuleFraction, settings.seed)) {}

SimulatedEvent Simulator::simulate(std::uint64_t index) const {
  Random generationRandom(settings_.seed, index, Stage::generation);
  Random transportRandom(settings_.seed, index, Stage::transport);
  Random digitisationRandom(settings_.seed, index, Stage::digitisation);
  Random lostColumnRandom(settings_.seed, index, Stage::lostColumns);

  GeneratedEvent generated = generateEvent(settings_.generator, detector_.beamSpot, generationRandom);
  std::vector<Crossing> crossings = transportParticles(layout_, generated.particles, transportRandom);
  std::vector<FiredPixel> pixels = digitise(detector_, crossings, digitisationRandom);
  removeLostColumns(pixels, detector_.layers[0], settings_.defects.lostColumnFraction, lostColumnRandom);
  std::erase_if(pixels, [&](const FiredPixel& fired) { return isModuleDead_[fired.module]; });
  return {std::move(pixels), std::move(generated.collisions), std::move(generated.particles), std::move(crossings)};
}

}  // namespace quadrille::simulation
