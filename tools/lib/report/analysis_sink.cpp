#include "analysis_sink.h"

#include <fmt/core.h>

#include <cmath>

#include "quadrille/pixel/products.h"
#include "quadrille/pixel/truth.h"

namespace quadrille::report {
namespace {

template <class Table>
TrackState getTrackState(const Rows<Table>& rows, int row) {
  return {rows->phi[row], rows->tip[row], rows->qOverPt[row], rows->cotTheta[row], rows->zip[row]};
}

template <class Table, class ReferenceTable>
void requireSameRowCount(const Rows<Table>& rows, const Rows<ReferenceTable>& reference) {
  if (rows.size() == reference.size()) return;
  throw Error(fmt::format("{} has {} rows, expected the {} of {}", Table::kName, rows.size(), reference.size(),
                          ReferenceTable::kName));
}

struct VertexInputs {
  explicit VertexInputs(Module* owner) : trackVertices(owner), vertices(owner), vertexTruth(owner) {}

  Input<pixel::TrackVertices> trackVertices;
  Input<pixel::Vertices> vertices;
  Input<pixel::VertexTruth> vertexTruth;
};

void recordVertices(const Event& event, const VertexInputs& inputs, EventRecord& record) {
  const auto trackVertices = event[inputs.trackVertices];
  for (int row = 0; row < trackVertices.size(); ++row) record.tracks.at(row).vertex = trackVertices->vertex[row];
  const auto vertices = event[inputs.vertices];
  const auto truth = event[inputs.vertexTruth];
  requireSameRowCount(truth, vertices);
  auto& recorded = record.vertices.emplace();
  for (int row = 0; row < vertices.size(); ++row)
    recorded.push_back({.z = vertices->z[row], .zError = vertices->zError[row], .collision = truth->collision[row]});
}

void recordHitCounts(const Rows<const pixel::TrackHitList>& trackHits, EventRecord& record) {
  for (EventRecord::Track& track : record.tracks) track.hitCount = 0;
  for (int row = 0; row < trackHits.size(); ++row) ++record.tracks.at(trackHits->track[row]).hitCount;
}

void recordScores(const Rows<const pixel::TrackScores>& scores, EventRecord& record) {
  record.hasScores = true;
  for (int row = 0; row < scores.size(); ++row) record.tracks.at(row).score = scores->score[row];
}

class AnalysisSink : public Sink {
 public:
  AnalysisSink(std::optional<Analysis>& analysis, const TrackCollection& collection) : analysis_(analysis) {
    if (collection.hasHitLists) trackHits_.emplace(this);
    if (collection.hasScores) scores_.emplace(this);
    if (collection.hasVertices) vertexInputs_.emplace(this);
  }

  void beginJob(const JobContext& /*job*/) override {
    analysis_.emplace(ParticleSelection{minPt_, maxEta_, minLayers_, primariesOnly_});
  }

  void consume(const Event& event) override {
    if (event.status() != 0) return;  // the command reports failed events
    EventRecord record;
    recordTracks(event, record);
    if (trackHits_) recordHitCounts(event[*trackHits_], record);
    if (scores_) recordScores(event[*scores_], record);
    if (vertexInputs_) recordVertices(event, *vertexInputs_, record);
    recordTruth(event, record);
    analysis_->addEvent(record);
  }

 private:
  void recordTracks(const Event& event, EventRecord& record) const {
    const auto tracks = event[tracks_];
    const auto truth = event[trackTruth_];
    requireSameRowCount(truth, tracks);
    record.tracks.reserve(tracks.size());
    for (int row = 0; row < tracks.size(); ++row) {
      TrackState variance{};
      for (int index = 0; index < kTrackParameterCount; ++index) {
        variance[index] = tracks->covariance[row][pixel::kVarianceIndices[index]];
      }
      record.tracks.push_back({.state = getTrackState(tracks, row),
                               .variance = variance,
                               .pt = tracks->pt[row],
                               .eta = tracks->eta[row],
                               .hitCount = pixel::countHits(tracks->hits[row]),
                               .vertex = EventRecord::kNone,
                               .particle = truth->particle[row]});
    }
  }

  void recordTruth(const Event& event, EventRecord& record) const {
    const auto particles = event[trueParticles_];
    record.particles.reserve(particles.size());
    for (int row = 0; row < particles.size(); ++row) {
      record.particles.push_back({.state = getTrackState(particles, row),
                                  .pt = particles->pt[row],
                                  .eta = particles->eta[row],
                                  .collision = particles->vertex[row],
                                  .layerCount = particles->layers[row],
                                  .isPrimary = particles->primary[row] != 0});
    }

    const auto origins = event[trueOrigins_];
    for (int row = 0; row < origins.size(); ++row) {
      EventRecord::Particle& particle = record.particles.at(row);
      particle.isFromBottomHadron = origins->flavour[row] == pixel::kBottomFlavour;
      particle.productionRadius = std::hypot(origins->position[row][0], origins->position[row][1]);
    }

    const auto collisions = event[trueVertices_];
    record.collisionZ.assign(collisions->z.data, collisions->z.data + collisions.size());
  }

  static constexpr ParticleSelection kDefaults{};

  std::optional<Analysis>& analysis_;
  HeaderInput<pixel::Hits> hits_{this};  // declares `analysis.inputs.hits`, which `connectMatchers` forwards
  Input<pixel::Tracks> tracks_{this};
  Input<pixel::TrackTruth> trackTruth_{this};
  std::optional<Input<pixel::TrackHitList>> trackHits_;
  std::optional<Input<pixel::TrackScores>> scores_;
  std::optional<VertexInputs> vertexInputs_;
  Input<pixel::TrueParticles> trueParticles_{this};
  Input<pixel::TrueOrigins> trueOrigins_{this};
  Input<pixel::TrueVertices> trueVertices_{this};
  Parameter<float> minPt_{this, "min_pt", kDefaults.minPt, "minimum pT of a particle or track, in GeV", atLeast(0)};
  Parameter<float> maxEta_{this, "max_eta", kDefaults.maxEta, "maximum |η| of a particle", between(0.1, 20)};
  Parameter<int> minLayers_{this, "min_layers", kDefaults.minLayers, "minimum layer count of a particle", atLeast(0)};
  Parameter<bool> primariesOnly_{this, "primaries_only", kDefaults.primariesOnly,
                                 "whether secondary particles are excluded"};
};

}  // namespace

std::unique_ptr<Module> makeAnalysisSink(std::optional<Analysis>& analysis, const TrackCollection& collection) {
  return std::make_unique<AnalysisSink>(analysis, collection);
}

}  // namespace quadrille::report
