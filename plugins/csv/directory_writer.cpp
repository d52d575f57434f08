// The sink that writes simulated events as a directory in the TrackML layout.
#include <fmt/compile.h>
#include <fmt/format.h>

#include <optional>

#include "format/directory.h"
#include "format/module_file.h"
#include "quadrille/pending_file.h"
#include "quadrille/pixel/truth.h"

namespace quadrille::csv {

class DirectoryWriter : public Sink {
 public:
  void beginJob(const JobContext& job) override {
    detector_ = pixel::DetectorDescription(job[geometry_]);
    // A directory without the module table is rejected, so publishing that last makes the directory appear atomically.
    moduleFile_.emplace(*directory_ + "/" + kModuleFileName, job);
  }

  void consume(const Event& event) override {
    const auto write = [&](const char* kind, const std::string& text) {
      PendingFile(*directory_ + "/" + getEventFileName(*event[digis_]->number, kind), JobContext{}).publishText(text);
    };
    write("hits", formatHits(event));
    write("cells", formatCells(event));
    write("truth", formatTruth(event));
    write("particles", formatParticles(event));
  }

  std::string endJob() override {
    moduleFile_->publishText(formatModules(detector_));
    return {};
  }

 private:
  /// Returns the position in mm of a point in cm relative to the beam spot.
  std::array<double, 3> toFilePosition(float x, float y, float z) const {
    const pixel::BeamSpot& beam = detector_.beamSpot;
    return {(double(x) + beam.x) * kMmPerCm, (double(y) + beam.y) * kMmPerCm, (double(z) + beam.z) * kMmPerCm};
  }

  // The id of a hit or particle is its row plus 1.

  std::string formatHits(const Event& event) const {
    const auto hits = event[hits_];
    std::string text = "hit_id,x,y,z,volume_id,layer_id,module_id\n";
    for (int row = 0; row < hits.size(); ++row) {
      const auto [x, y, z] = toFilePosition(hits->x[row], hits->y[row], hits->z[row]);
      const pixel::ModuleId& id = detector_.modules[hits->module[row]].id;
      fmt::format_to(std::back_inserter(text), FMT_COMPILE("{},{},{},{},{},{},{}\n"), row + 1, float(x), float(y),
                     float(z), id.volume, id.layer, id.module);
    }
    return text;
  }

  /// It omits the digis of rejected clusters, which have no hit.
  std::string formatCells(const Event& event) const {
    const auto digis = event[digis_];
    const auto clusters = event[digiClusters_];
    std::string text = "hit_id,ch0,ch1,value\n";
    for (int row = 0; row < digis.size(); ++row) {
      if (clusters->cluster[row] < 0) continue;
      fmt::format_to(std::back_inserter(text), FMT_COMPILE("{},{},{},{}\n"), clusters->cluster[row] + 1,
                     digis->row[row], digis->column[row],
                     float(digis->charge[row]) / detector_.properties.electronsPerCellValue);
    }
    return text;
  }

  /// A hit of several particles is assigned to the first.
  std::string formatTruth(const Event& event) const {
    const auto owners = event[hitParticles_];
    std::vector<int> particleIds(event[hits_].size());
    for (int row = owners.size() - 1; row >= 0; --row) particleIds[owners->hit[row]] = owners->particle[row] + 1;
    std::string text = "hit_id,particle_id\n";
    for (int hitId = 0; const int particleId : particleIds)
      fmt::format_to(std::back_inserter(text), FMT_COMPILE("{},{}\n"), ++hitId, particleId);
    return text;
  }

  std::string formatParticles(const Event& event) const {
    const auto particles = event[particles_];
    const auto origins = event[origins_];
    std::string text = "particle_id,particle_type,vx,vy,vz,px,py,pz,q,flavour\n";
    for (int row = 0; row < particles.size(); ++row) {
      const auto [x, y, z] =
          toFilePosition(origins->position[row][0], origins->position[row][1], origins->position[row][2]);
      const auto [px, py, pz] = origins->momentum[row];
      fmt::format_to(std::back_inserter(text), FMT_COMPILE("{},{},{},{},{},{},{},{},{},{}\n"), row + 1,
                     particles->pdgId[row], float(x), float(y), float(z), px, py, pz,
                     particles->qOverPt[row] < 0 ? -1 : 1, origins->flavour[row]);
    }
    return text;
  }

  pixel::DetectorDescription detector_;
  std::optional<PendingFile> moduleFile_;

  Condition<pixel::Geometry> geometry_{this};
  Input<pixel::Digis> digis_{this};
  Input<pixel::DigiClusters> digiClusters_{this};
  Input<pixel::Hits> hits_{this};
  Input<pixel::HitParticles> hitParticles_{this};
  Input<pixel::TrueParticles> particles_{this};
  Input<pixel::TrueOrigins> origins_{this};
  Path directory_{this, "directory", ".", "the output directory; it must exist and contain none of the files"};
};

QUADRILLE_MODULE(DirectoryWriter,
                 "Writes the module table, and the hits, cells and truth of simulated events, in the TrackML layout.");

}  // namespace quadrille::csv
