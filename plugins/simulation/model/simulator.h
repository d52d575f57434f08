// A fast simulation of the pixel detector, from collisions to pixels. It does not use modules or jobs.
#pragma once

#include <cstdint>
#include <vector>

#include "defects.h"
#include "digitiser.h"
#include "generator.h"
#include "layout.h"
#include "transport.h"

namespace quadrille::simulation {

struct SimulatorSettings {
  std::uint64_t seed = 1;
  GeneratorSettings generator;
  DefectSettings defects;
};

struct SimulatedEvent {
  std::vector<FiredPixel> pixels;   // sorted by module, column and row
  std::vector<Vector3> collisions;  // the signal collision first
  std::vector<Particle> particles;  // in their initial states
  std::vector<Crossing> crossings;  // sorted by particle
};

class Simulator {
 public:
  Simulator(pixel::DetectorDescription detector, const SimulatorSettings& settings);
  Simulator(const Simulator&) = delete;
  Simulator& operator=(const Simulator&) = delete;

  /// Returns the detector with the true, misaligned positions of its modules.
  const pixel::DetectorDescription& getDetector() const { return detector_; }

  /// Returns the event `index`, which depends only on the detector, the settings and `index`. Thread-safe.
  SimulatedEvent simulate(std::uint64_t index) const;

 private:
  pixel::DetectorDescription detector_;
  SimulatorSettings settings_;
  Layout layout_;
  std::vector<bool> isModuleDead_;
};

}  // namespace quadrille::simulation
