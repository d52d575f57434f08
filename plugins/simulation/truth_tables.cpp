#include "truth_tables.h"

#include <bit>

namespace quadrille::simulation {

namespace {

/// The particles that get a row of `TrueParticles`: the charged ones from collisions and from decays of b and c
/// hadrons, and all others that cross a sensor.
struct ParticleSelection {
  ParticleSelection(const SimulatedEvent& event, const pixel::DetectorDescription& detector)
      : layerMasks(event.particles.size()), rowByParticle(event.particles.size()) {
    for (const Crossing& crossing : event.crossings)
      layerMasks[crossing.particle] |= std::uint64_t{1} << unsigned(detector.modules[crossing.module].layer);
    for (int index = 0; index < int(event.particles.size()); ++index) {
      const Particle& particle = event.particles[index];
      rowByParticle[index] = int(particleByRow.size());
      const bool isPrompt = particle.isPrimary || particle.flavour != pixel::kNoFlavour;
      if (layerMasks[index] != 0 || (isPrompt && particle.charge != 0)) particleByRow.push_back(index);
    }
  }

  std::vector<std::uint64_t> layerMasks;  // for each particle, one bit per crossed layer
  std::vector<int> rowByParticle, particleByRow;
};

void fillVertices(const SimulatedEvent& event, const Vector3& beam, const Rows<pixel::TrueVertices>& rows) {
  for (int row = 0; row < rows.size(); ++row) {
    const Vector3 position = event.collisions[row] - beam;
    rows->x[row] = position.x;
    rows->y[row] = position.y;
    rows->z[row] = position.z;
  }
}

void fillParticles(const SimulatedEvent& event, const ParticleSelection& selection, const Vector3& beam,
                   float ptPerRadius, const Rows<pixel::TrueParticles>& rows) {
  for (int row = 0; row < rows.size(); ++row) {
    const Particle& particle = event.particles[selection.particleByRow[row]];
    rows->pdgId[row] = particle.charge * particle.species.pdgId;
    rows->vertex[row] = particle.collision;
    rows->primary[row] = std::uint8_t(particle.isPrimary);
    rows->layers[row] = std::uint8_t(std::popcount(selection.layerMasks[selection.particleByRow[row]]));
    pixel::setTrackParameters(rows, row,
                              {toArray(particle.position - beam), toArray(particle.momentum), float(particle.charge)},
                              ptPerRadius);
  }
}

void fillOrigins(const SimulatedEvent& event, const ParticleSelection& selection, const Vector3& beam,
                 const Rows<pixel::TrueOrigins>& rows) {
  for (int row = 0; row < rows.size(); ++row) {
    const Particle& particle = event.particles[selection.particleByRow[row]];
    rows->position[row] = toArray(particle.position - beam);
    rows->momentum[row] = toArray(particle.momentum);
    rows->flavour[row] = particle.flavour;
  }
}

void fillHits(const SimulatedEvent& event, const ParticleSelection& selection,
              const pixel::DetectorDescription& detector, const Rows<pixel::TrueHits>& rows) {
  for (int row = 0; row < rows.size(); ++row) {
    const Crossing& crossing = event.crossings[row];
    const Vector3 path = getPathLength(detector, crossing) * crossing.direction;
    rows->particle[row] = selection.rowByParticle[crossing.particle];
    rows->module[row] = std::uint16_t(crossing.module);
    rows->localX[row] = crossing.position.x;
    rows->localY[row] = crossing.position.y;
    rows->pathX[row] = path.x;
    rows->pathY[row] = path.y;
  }
}

}  // namespace

void TruthTables::fill(const SimulatedEvent& simulated, const pixel::DetectorDescription& detector, const Batch& batch,
                       Event& event) const {
  const Vector3 beam{detector.beamSpot.x, detector.beamSpot.y, detector.beamSpot.z};
  if (batch.wants(vertices_)) fillVertices(simulated, beam, event.make(vertices_, int(simulated.collisions.size())));
  if (!batch.wants(particles_) && !batch.wants(origins_) && !batch.wants(hits_)) return;
  const ParticleSelection selection(simulated, detector);
  const auto particleCount = int(selection.particleByRow.size());
  if (batch.wants(particles_))
    fillParticles(simulated, selection, beam, detector.properties.getPtPerRadius(),
                  event.make(particles_, particleCount));
  if (batch.wants(origins_)) fillOrigins(simulated, selection, beam, event.make(origins_, particleCount));
  if (batch.wants(hits_)) fillHits(simulated, selection, detector, event.make(hits_, int(simulated.crossings.size())));
}

}  // namespace quadrille::simulation
