// The module that reads the truth and particles files of a directory in the TrackML layout.
#include "quadrille/pixel/truth.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <map>
#include <unordered_map>

#include "format/csv_table.h"
#include "format/directory.h"
#include "quadrille/module.h"
#include "quadrille/pixel/geometry.h"

namespace quadrille::csv {
namespace {

using enum ColumnSpec::Type;

namespace truth_column {
enum Index : int { kHitId, kParticleId };
}
constexpr auto kTruthColumns = std::to_array<ColumnSpec>({{"hit_id", integer}, {"particle_id", integer}});

namespace particle_column {
enum Index : int { kId, kMomentum, kOrigin = kMomentum + 3, kCharge = kOrigin + 3, kType, kFlavour };
}
constexpr auto kParticleColumns = std::to_array<ColumnSpec>({{"particle_id", integer},
                                                             {"px", real},
                                                             {"py", real},
                                                             {"pz", real},
                                                             {"vx", real, false},
                                                             {"vy", real, false},
                                                             {"vz", real, false},
                                                             {"q", real, false},
                                                             {"particle_type", integer, false},
                                                             {"flavour", integer, false}});

/// A particle that starts farther from the beam is a secondary, in cm.
constexpr float kMaxPrimaryRadius = 0.02F;

/// A spreadsheet keeps 15 digits of a number, which leaves the longer ids in `column` of `table` valid but wrong.
void requireUnroundedIds(const CsvTable& table, int column) {
  constexpr std::int64_t kMinLongId = 10'000'000'000'000'000;
  constexpr int kMinEvidenceCount = 10;
  int longCount = 0, lastLongRow = 0;
  for (int row = 0; row < table.getRowCount(); ++row) {
    const std::int64_t id = table.getInteger(row, column);
    if (id < kMinLongId) continue;
    if (id % 100 != 0) return;
    ++longCount;
    lastLongRow = row;
  }
  if (longCount >= kMinEvidenceCount)
    table.reject(lastLongRow, column,
                 "all digits of the id, but all long ids are rounded, as by a spreadsheet: import the column as text");
}

/// The particles file of an event, in the order of the ids.
class ParticleFile {
 public:
  ParticleFile(const std::filesystem::path& path, const pixel::BeamSpot& beam)
      : table_(path, kParticleColumns), beam_{beam.x, beam.y, beam.z} {
    using namespace particle_column;
    requireUnroundedIds(table_, kId);
    for (int row = 0; row < table_.getRowCount(); ++row) {
      if (!rowById_.emplace(table_.getInteger(row, kId), row).second)
        table_.reject(row, kId, "an id that no other particle has");
    }
  }

  /// Lists the particle `id` without properties, unless the file has it.
  void addUnknownParticle(std::int64_t id) { rowById_.emplace(id, kUnknown); }
  const std::map<std::int64_t, int>& getRowById() const { return rowById_; }

  /// Whether the file has the columns that the track parameters need.
  bool hasOrigins() const {
    using namespace particle_column;
    return std::ranges::all_of(std::array{+kOrigin, kOrigin + 1, kOrigin + 2, +kCharge},
                               [&](int column) { return table_.hasColumn(column); });
  }

  /// Returns the distinct origins of the primary particles, by descending Σ pT². Empty unless `hasOrigins()`.
  std::vector<std::array<float, 3>> findCollisions() const {
    if (!hasOrigins()) return {};
    std::map<std::array<float, 3>, double> sumPt2ByOrigin;
    for (const auto& [id, row] : rowById_) {
      if (row == kUnknown) continue;
      const pixel::ParticleState state = getState(row);
      if (isPrimary(row))
        sumPt2ByOrigin[state.position] += state.momentum[0] * state.momentum[0] + state.momentum[1] * state.momentum[1];
    }
    std::vector<std::array<float, 3>> origins;
    origins.reserve(sumPt2ByOrigin.size());
    for (const auto& entry : sumPt2ByOrigin) origins.push_back(entry.first);
    std::ranges::stable_sort(origins, std::greater{}, [&](const auto& origin) { return sumPt2ByOrigin.at(origin); });
    return origins;
  }

  /// Fills `particles` except for `layers`. `collisions` is the result of `findCollisions`.
  void fill(const Rows<pixel::TrueParticles>& particles, const std::vector<std::array<float, 3>>& collisions,
            float ptPerRadius) const {
    std::map<std::array<float, 3>, int> collisionByOrigin;
    for (int index = 0; const auto& origin : collisions) collisionByOrigin[origin] = index++;
    for (int index = 0; const auto& [id, row] : rowById_) {
      const pixel::ParticleState state = row == kUnknown ? pixel::ParticleState{} : getState(row);
      const auto collision = collisionByOrigin.find(state.position);
      particles->primary[index] = std::uint8_t(row != kUnknown && isPrimary(row));
      particles->vertex[index] = row == kUnknown || collision == collisionByOrigin.end() ? -1 : collision->second;
      particles->pdgId[index] =
          row == kUnknown ? 0 : int(table_.getInteger(row, particle_column::kType, -kMaxPdgId, kMaxPdgId));
      pixel::setTrackParameters(particles, index++, state, ptPerRadius);
    }
  }

  /// Fills `origins`, which must have a row for each entry of `getRowById()`.
  void fillOrigins(const Rows<pixel::TrueOrigins>& origins) const {
    for (int index = 0; const auto& [id, row] : rowById_) {
      const pixel::ParticleState state = row == kUnknown ? pixel::ParticleState{} : getState(row);
      origins->position[index] = state.position;
      origins->momentum[index] = state.momentum;
      origins->flavour[index++] = row == kUnknown ? pixel::kNoFlavour : getFlavour(row);
    }
  }

 private:
  static constexpr int kUnknown = -1, kMaxPdgId = 2'000'000'000;

  bool isPrimary(int row) const {
    const std::array<float, 3> position = getState(row).position;
    return std::hypot(position[0], position[1]) < kMaxPrimaryRadius && getFlavour(row) == pixel::kNoFlavour;
  }

  std::uint8_t getFlavour(int row) const {
    return std::uint8_t(table_.getInteger(row, particle_column::kFlavour, 0, pixel::kBottomFlavour));
  }

  pixel::ParticleState getState(int row) const {
    using namespace particle_column;
    constexpr double kMaxValue = 1e6;
    pixel::ParticleState state{.charge = float(table_.getReal(row, kCharge, -100, 100))};
    for (int i = 0; i < 3; ++i) {
      state.momentum[i] = float(table_.getReal(row, kMomentum + i, -kMaxValue, kMaxValue));
      if (table_.hasColumn(kOrigin + i))
        state.position[i] = float(table_.getReal(row, kOrigin + i, -kMaxValue, kMaxValue) / kMmPerCm - beam_[i]);
    }
    return state;
  }

  CsvTable table_;
  std::array<float, 3> beam_;
  std::map<std::int64_t, int> rowById_;
};

}  // namespace

class Truth : public HostProducer {
 public:
  bool acceptsAmbiguousInputs() const override { return true; }

  void beginJob(const JobContext& job) override {
    if (job.dataDirectory.empty())
      throw ConfigurationError("--data is not set: expected the directory of the truth files");
    directory_ = job.dataDirectory;
  }

  void produceEvent(Event& event) const override {
    const auto findEventFile = [&](const char* kind) {
      return findFile(directory_, getEventFileName(*event[identities_]->number, kind));
    };
    const auto geometry = event[geometry_];
    const std::vector<std::int64_t> particleIds = readParticleIds(findEventFile("truth"), event[hitIds_]);
    ParticleFile file(findEventFile("particles"), *geometry->beamSpot);
    const auto isListed = [&](std::int64_t id) { return file.getRowById().contains(id); };
    if (!file.getRowById().empty() && std::ranges::none_of(particleIds, isListed) &&
        std::ranges::count(particleIds, kNoise) < std::ssize(particleIds))
      throw Error(findEventFile("particles").string() + ": has none of the particle ids of the truth file");
    for (const std::int64_t id : particleIds) {
      if (id != kNoise) file.addUnknownParticle(id);
    }

    const std::vector<std::array<float, 3>> collisions = file.findCollisions();
    const auto vertices = event.make(vertices_, int(collisions.size()));
    for (int row = 0; row < vertices.size(); ++row)
      std::tie(vertices->x[row], vertices->y[row], vertices->z[row]) = std::tuple_cat(collisions[row]);
    const auto particles = event.make(particles_, int(file.getRowById().size()));
    file.fill(particles, collisions, geometry->properties->getPtPerRadius());
    if (file.hasOrigins()) file.fillOrigins(event.make(origins_, particles.size()));

    std::unordered_map<std::int64_t, int> particleById;
    for (int index = 0; const auto& entry : file.getRowById()) particleById[entry.first] = index++;
    const auto owners = event.make(hitParticles_, int(particleIds.size() - std::ranges::count(particleIds, kNoise)));
    std::vector<std::uint64_t> layerMasks(particles.size());
    for (int hit = 0, row = 0; hit < std::ssize(particleIds); ++hit) {
      if (particleIds[hit] == kNoise) continue;
      const int particle = owners->particle[row] = particleById.at(particleIds[hit]);
      owners->hit[row++] = hit;
      layerMasks[particle] |= std::uint64_t{1} << geometry->layer[event[hits_]->module[hit]];
    }
    for (int row = 0; row < particles.size(); ++row)
      particles->layers[row] = std::uint8_t(std::popcount(layerMasks[row]));
  }

 private:
  static constexpr std::int64_t kNoise = 0;

  /// Returns the particle id of each of `hitIds`, from the truth file at `path`.
  static std::vector<std::int64_t> readParticleIds(const std::filesystem::path& path,
                                                   const Rows<const pixel::HitIds>& hitIds) {
    using namespace truth_column;
    const CsvTable table(path, kTruthColumns);
    requireUnroundedIds(table, kParticleId);
    std::unordered_map<std::int64_t, std::int64_t> particleByHit(table.getRowCount());
    for (int row = 0; row < table.getRowCount(); ++row) {
      if (!particleByHit.emplace(table.getInteger(row, kHitId), table.getInteger(row, kParticleId)).second)
        table.reject(row, kHitId, "an id that no other line has");
    }
    std::vector<std::int64_t> particleIds(hitIds.size());
    for (int hit = 0; hit < hitIds.size(); ++hit) {
      const auto match = particleByHit.find(hitIds->hitId[hit]);
      if (match == particleByHit.end())
        throw Error(path.string() + ": has no line for the hit_id " + std::to_string(hitIds->hitId[hit]));
      particleIds[hit] = match->second;
    }
    return particleIds;
  }

  std::string directory_;

  Condition<pixel::Geometry> geometry_{this};
  HeaderInput<pixel::EventIdentity> identities_{this};
  Input<pixel::Hits> hits_{this};
  Input<pixel::HitIds> hitIds_{this};
  Output<pixel::TrueVertices> vertices_{this};
  Output<pixel::TrueParticles> particles_{this};
  Output<pixel::TrueOrigins> origins_{this};
  Output<pixel::HitParticles> hitParticles_{this};
};

QUADRILLE_MODULE(
    Truth, "Reads each event's truth and particles files from the --data directory, which is in the TrackML layout.");

}  // namespace quadrille::csv
