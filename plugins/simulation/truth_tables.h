// Converts a simulated event into the truth tables.
#pragma once

#include "model/simulator.h"
#include "quadrille/module.h"
#include "quadrille/pixel/truth.h"

namespace quadrille::simulation {

/// The optional truth outputs of the module `owner`.
class TruthTables {
 public:
  explicit TruthTables(Module* owner) : vertices_(owner), particles_(owner), origins_(owner), hits_(owner) {}

  /// Creates in `event` each truth table that `batch` requests, from `simulated`. `detector` is the simulated detector.
  void fill(const SimulatedEvent& simulated, const pixel::DetectorDescription& detector, const Batch& batch,
            Event& event) const;

 private:
  OptionalOutput<pixel::TrueVertices> vertices_;
  OptionalOutput<pixel::TrueParticles> particles_;
  OptionalOutput<pixel::TrueOrigins> origins_;
  OptionalOutput<pixel::TrueHits> hits_;
};

}  // namespace quadrille::simulation
