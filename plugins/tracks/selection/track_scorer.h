// The part of a track finder that scores the fitted tracks, selects them by their scores, and lists their hits.
#pragma once

#include "track_features.h"

namespace quadrille::pixel {

class TrackScorer {
 public:
  /// Declares the settings and outputs of `owner`.
  explicit TrackScorer(Module* owner);

  /// Throws a `ConfigurationError` if the settings are invalid. Call it in `beginJob`.
  void validate() const;

  /// The scores of the tracks of one batch, by their index in `DuplicateRounds::tracks`.
  struct Scores {
    const FeatureVector* features;
    const float* logits;
  };

  /// Scores the tracks of `builder`, whose `usesClusters`, `hitUses` and `zCounts` this sets.
  Scores computeScores(Batch& batch, FeatureBuilder builder) const;
  /// Accepts the tracks of `rounds` with a high enough score, best first, unless they share too many `hits`.
  void acceptBestTracks(Batch& batch, const DuplicateRounds& rounds, const EventRanges& hits,
                        const Scores& scores) const;
  /// Rejects the accepted tracks of `rounds` whose score is too low.
  void rejectLowScores(Batch& batch, const DuplicateRounds& rounds, const Scores& scores) const;
  /// Makes the outputs for the accepted tracks of `rounds`. `candidateRanges` are the events of `candidates`, and
  /// `trackCapacity` is the expected number of accepted tracks.
  void makeOutputs(Batch& batch, const DuplicateRounds& rounds, const AllCandidateHits& candidates,
                   const EventRanges& candidateRanges, int trackCapacity, const Scores& scores) const;

 private:
  Output<TrackScores> scores_;
  Output<TrackLengths> lengths_;
  Output<TrackHitList> trackHits_;
  OptionalOutput<TrackFeatures> features_;
  Parameter<float> minScore_;
  Parameter<int> maxSharedHits_;
  Parameter<bool> usesClusters_;
  Parameter<std::vector<float>> network_;
};

}  // namespace quadrille::pixel
