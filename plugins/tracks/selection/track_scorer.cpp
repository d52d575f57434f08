#include "track_scorer.h"

#include <algorithm>

#include "ambiguity_resolver.h"
#include "network.h"

namespace quadrille::pixel {

QD_DEVICE float toProbability(float logit) { return 1 / (1 + math::exp(-logit)); }

TrackScorer::TrackScorer(Module* owner)
    : scores_(owner),
      lengths_(owner),
      trackHits_(owner),
      features_(owner),
      minScore_(owner, "min_score", 0, "minimum score of a track", between(0, 1)),
      maxSharedHits_(
          owner, "max_shared_hits", 1,
          "with reject_shared_hits: the maximum number of fitted hits that a track shares with tracks of higher score",
          between(0, kMaxTrackHits)),
      usesClusters_(owner, "use_clusters", true, "whether the network sees the sizes and charges of the clusters"),
      network_(owner, "network", {},
               "the parameters of the network, from quadrille tune; if empty, the logit of a score is the "
               "log_likelihood_ratio of following, or 0") {}

void TrackScorer::validate() const {
  if (network_->empty() || network_->size() == kNetworkParameterCount) return;
  throw ConfigurationError("network has " + std::to_string(network_->size()) + " values; expected none, or the " +
                           std::to_string(kNetworkParameterCount) + " that quadrille tune writes");
}

TrackScorer::Scores TrackScorer::computeScores(Batch& batch, FeatureBuilder builder) const {
  const List<TrackSummary> tracks = builder.rounds.tracks;
  builder.usesClusters = usesClusters_;
  builder.hitUses = batch.zeroed<FeatureBuilder::HitUse>(builder.hitRanges.capacity);
  builder.zCounts = batch.zeroed<int>(std::size_t(batch.events()) * FeatureBuilder::kZBinCount);
  auto* features = batch.scratch<FeatureVector>(tracks.capacity());
  auto* logits = batch.scratch<float>(tracks.capacity());
  forEach(batch, "register tracks", tracks, [=] QD_KERNEL(int track) { builder.registerTrack(track); });
  forEach(batch, "track features", tracks, [=] QD_KERNEL(int track) { features[track] = builder.compute(track); });
  if (network_->empty()) {
    forEach(batch, "score tracks", tracks, [=, candidates = builder.candidates] QD_KERNEL(int track) {
      logits[track] = candidates.getLogLikelihoodRatio(tracks[track].candidate);
    });
    return {features, logits};
  }
  Network network{};
  std::copy(network_->begin(), network_->end(), network.parameters.begin());
  forEachPack(batch, "score tracks", tracks, [=] QD_KERNEL(const Pack& pack) {
    constexpr float kMaxLogit = 50;
    std::array<Floats, kFeatureCount> inputs;
    unrollLoop<kFeatureCount>([&](int i) { inputs[i] = pack.load([&](int track) { return features[track][i]; }); });
    // The limits also replace a NaN.
    const Floats result = math::min(math::max(network.evaluate(inputs), Floats(-kMaxLogit)), Floats(kMaxLogit));
    pack.each([&](int track, Lane lane) { logits[track] = lane.get(result); });
  });
  return {features, logits};
}

void TrackScorer::acceptBestTracks(Batch& batch, const DuplicateRounds& rounds, const EventRanges& hits,
                                   const Scores& scores) const {
  constexpr double kScoringPerPassing = 0.3;
  constexpr unsigned kRoundCount = 3;
  using Resolver = AmbiguityResolver<kMaxTrackHits>;
  const Resolver resolver(
      batch, List<Resolver::Candidate>(batch, "tracks above min_score", kScoringPerPassing * rounds.tracks.capacity()),
      hits.capacity, {.count = maxSharedHits_});
  int* trackIndices = batch.scratch<int>(resolver.candidates.capacity());
  const float minScore = minScore_;
  forEachWhere(
      batch, "cut on score", rounds.tracks,
      [=] QD_KERNEL(int track) { return toProbability(scores.logits[track]) >= minScore; },
      [=] QD_KERNEL(int track) {
        const TrackHits& trackHits = rounds.tracks[track].hits;
        const int event = hits.findEvent(trackHits[0]);
        const int index =
            resolver.add({event, scores.logits[track], countHits(trackHits), trackHits}, hits.offsets[event]);
        if (index >= 0) trackIndices[index] = track;
      });
  resolveAmbiguities(batch, resolver, kRoundCount);
  forEach(batch, "accept tracks", resolver.candidates, [=] QD_KERNEL(int index) {
    if (resolver.isAccepted(index))
      rounds.acceptedTracks[rounds.tracks[trackIndices[index]].candidate] = trackIndices[index] + 1;
  });
}

void TrackScorer::rejectLowScores(Batch& batch, const DuplicateRounds& rounds, const Scores& scores) const {
  const float minScore = minScore_;
  forEach(batch, "cut on score", rounds.tracks, [=] QD_KERNEL(int track) {
    if (toProbability(scores.logits[track]) < minScore) rounds.acceptedTracks[rounds.tracks[track].candidate] = 0;
  });
}

void TrackScorer::makeOutputs(Batch& batch, const DuplicateRounds& rounds, const AllCandidateHits& candidates,
                              const EventRanges& candidateRanges, int trackCapacity, const Scores& scores) const {
  constexpr double kHitsPerTrack = 5;
  const int* acceptedTracks = rounds.acceptedTracks;
  const auto isAccepted = [=]
      QD_KERNEL(int event, int row) { return acceptedTracks[candidateRanges.offsets[event] + row] != 0; };
  selectRows(batch, scores_, trackCapacity, candidateRanges, isAccepted,
             [=] QD_KERNEL(int event, int candidate, const Rows<TrackScores>& rows, int row) {
               rows->score[row] =
                   toProbability(scores.logits[acceptedTracks[candidateRanges.offsets[event] + candidate] - 1]);
             });
  selectRows(batch, lengths_, trackCapacity, candidateRanges, isAccepted,
             [=] QD_KERNEL(int event, int candidate, const Rows<TrackLengths>& rows, int row) {
               rows->hitCount[row] = std::uint8_t(candidates.getHitCount(candidateRanges.offsets[event] + candidate));
               rows->layerCount[row] =
                   std::uint8_t(candidates.getLayerCount(candidateRanges.offsets[event] + candidate));
             });
  if (batch.wants(features_)) {
    selectRows(batch, features_, trackCapacity, candidateRanges, isAccepted,
               [=] QD_KERNEL(int event, int candidate, const Rows<TrackFeatures>& rows, int row) {
                 rows->features[row] = scores.features[acceptedTracks[candidateRanges.offsets[event] + candidate] - 1];
               });
  }

  int* trackRows = batch.scratch<int>(candidateRanges.capacity);
  int* starts = batch.scratch<int>(candidateRanges.capacity);
  makeByBlocks<512>(
      batch, trackHits_, kHitsPerTrack * trackCapacity, 1, [=] QD_KERNEL(Block & block, Part<TrackHitList> & part) {
        const int first = candidateRanges.offsets[part.event], candidateCount = candidateRanges.getRowCount(part.event);
        const auto getHitCount = [&](int row) {
          return acceptedTracks[first + row] != 0 ? candidates.getHitCount(first + row) : 0;
        };
        block.scan(
            candidateCount, [&](int row) { return int(acceptedTracks[first + row] != 0); },
            [&](int row, int track) { trackRows[first + row] = track; });
        const int count =
            block.scan(candidateCount, getHitCount, [&](int row, int start) { starts[first + row] = start; });
        part.append(block, count, [&](Rows<TrackHitList> rows) {
          block.each(candidateCount, [&](int row) {
            for (int i = 0; i < getHitCount(row); ++i) {
              rows->track[starts[first + row] + i] = trackRows[first + row];
              rows->hit[starts[first + row] + i] = candidates.getHit(first + row, i);
            }
          });
        });
      });
}

}  // namespace quadrille::pixel
