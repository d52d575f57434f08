// The modules that fit the candidates, apply the quality cuts and remove duplicate tracks.
//
// Both fit methods are instantiated here. Separate translation units would each parse Eigen and instantiate the same
// matrix expressions, which is most of their compile time.
#include "fitting/broken_line.h"
#include "fitting/fitting.h"
#include "fitting/riemann.h"
#include "quadrille/core/error.h"
#include "selection/track_scorer.h"

namespace quadrille::pixel {

QD_DEVICE void writeTrack(const FitResult track, const TrackHits& hits, const Rows<Tracks>& rows, int row) {
  const auto& circle = track.circleCovariance;
  const auto& line = track.lineCovariance;
  rows->hits[row] = hits;
  rows->phi[row] = track.phi;
  rows->tip[row] = track.tip;
  rows->qOverPt[row] = track.qOverPt;
  rows->cotTheta[row] = track.cotTheta;
  rows->zip[row] = track.zip;
  // The circle's and the line's parameters are taken as uncorrelated.
  rows->covariance[row] = {circle[0], circle[1], circle[2], 0, 0,       circle[3], circle[4], 0,
                           0,         circle[5], 0,         0, line[0], line[1],   line[2]};
  rows->pt[row] = track.pt;
  rows->eta[row] = track.eta;
  rows->chi2[row] = track.chi2;
}

class TrackFinder : public Producer {
 public:
  /// Rejects the settings with which no track can pass.
  void beginJob(const JobContext& job) override {
    ptPerRadius_ = field_ > 0 ? *field_ : job[geometry_]->properties->getPtPerRadius();
    const bool isRiemann = method_ == Method::riemann;
    for (const auto& [key, limit] :
         {std::pair("max_zip", *cuts_.maxZip),
          {"max_tip", std::max(cuts_.maxTip[0], cuts_.maxTip[1])},
          {isRiemann ? "riemann_chi2_scale" : "chi2_scale", isRiemann ? *riemannChi2Scale_ : *cuts_.chi2Scale}}) {
      if (limit == 0)
        throw ConfigurationError(std::string(key) + " is 0, which rejects every track; expected a positive value");
    }
    if (*std::max_element(cuts_.chi2Curve->begin(), cuts_.chi2Curve->end()) <= 0)
      throw ConfigurationError("chi2_curve has no positive term, which rejects every track; expected at least one");
  }

  void produce(Batch& batch) const override {
    const DuplicateRounds rounds = fitTracks(batch, rejectSharedHits_);
    removeDuplicates(batch, rounds);
    writeTracks(batch, rounds);
  }

  /// Returns the tracks that pass the cuts. `hasSecondRound` is as for `DuplicateRounds`.
  DuplicateRounds fitTracks(Batch& batch, bool hasSecondRound) const {
    constexpr double kPassingPerCandidate = 0.6;
    const int candidateCount = batch[candidates_].capacity;
    const DuplicateRounds rounds(batch, batch[hits_], candidateCount, kPassingPerCandidate * candidateCount,
                                 hasSecondRound);
    fitCandidates(batch, rounds);
    return rounds;
  }

  static void removeDuplicates(Batch& batch, const DuplicateRounds& rounds) {
    forEachWalk<DuplicateRounds::kDoubletsPerTrack>(
        batch, "best track by doublet", rounds.tracks,
        [=] QD_KERNEL(int track) { return countHits(rounds.tracks[track].hits) - 1; },
        [=] QD_KERNEL(int track, int doublet) { return rounds.beginDoubletLookup(track, doublet); },
        [=] QD_KERNEL(DoubletLookup & lookup, bool mayBranch) {
          rounds.bestAtDoublet.advanceLookup(lookup, mayBranch, [](int, TrackPriority) {});
        },
        [=] QD_KERNEL(const DuplicateRounds::TrackDoubletLookup& lookup) { rounds.updateBestAtDoublet(lookup); });
    forEachWhere(
        batch, "best track by hit", rounds.tracks,
        [=] QD_KERNEL(int track) { return rounds.isBestAtItsDoublets(track); },
        [=] QD_KERNEL(int track) { rounds.acceptAndUpdateBestAtHits(track); });
    if (rounds.bestAtHit != nullptr) {
      forEachWhere(
          batch, "reject shared hits", rounds.tracks, [=] QD_KERNEL(int track) { return rounds.isAccepted(track); },
          [=] QD_KERNEL(int track) { rounds.rejectSharedHits(track); });
    }
  }

  View<Tracks> writeTracks(Batch& batch, const DuplicateRounds& rounds) const {
    constexpr double kTracksPerCandidate = 0.2;
    const View<const Candidates> candidates = batch[candidates_];
    return selectRows(
        batch, tracks_, kTracksPerCandidate * candidates.capacity, candidates,
        [=] QD_KERNEL(int event, int candidate) {
          return rounds.acceptedTracks[candidates.offsets[event] + candidate] != 0;
        },
        [=] QD_KERNEL(int event, int candidate, const Rows<Tracks>& rows, int row) {
          const int track = rounds.acceptedTracks[candidates.offsets[event] + candidate] - 1;
          writeTrack(rounds.fits[track], candidates[event]->hits[candidate], rows, row);
        });
  }

  /// Fits the candidates that are not duplicates, and adds those that pass the cuts to `rounds`. They are queued by
  /// fitted hit count, so that neighbouring threads or lanes run the same code.
  void fitCandidates(Batch& batch, const DuplicateRounds& rounds) const {
    const View<const Candidates> candidates = batch[candidates_];
    const EventRanges hits = batch[hits_];
    const int maxFittedHits = fitAllHits_ ? kMaxTrackHits : 4;
    const auto makeQueue = [&](const char* name, int hitCount) {
      return List<QueuedCandidate>(batch, name, hitCount <= maxFittedHits ? candidates.capacity : 0);
    };
    const std::array queues{makeQueue("3-hit fits", 3), makeQueue("4-hit fits", 4), makeQueue("5-hit fits", 5),
                            makeQueue("6-hit fits", 6)};
    forEachRow(batch, "queue fits", candidates, [=] QD_KERNEL(int event, int row) {
      const auto rows = candidates[event];
      const int hitCount = math::min(countHits(rows->hits[row]), maxFittedHits);
      queues[hitCount - kMinTrackHits].pushIf(rows->duplicate[row] == 0, {rows.first() + row, hits.offsets[event]});
    });

    const bool isRiemann = method_ == Method::riemann;
    TrackCuts cuts = cuts_;
    if (isRiemann) cuts.chi2Scale = riemannChi2Scale_;
    const FitContext context{
        .candidates = candidates.slice(0, 0, candidates.capacity),
        .geometry = batch[geometry_],
        .settings = {.field = std::abs(ptPerRadius_),
                     .radiationLengthsPerCm = material_,
                     .scatteringScale = scatteringScale_,
                     .firstScatteringScale = firstScatteringScale_,
                     .hitVarianceScales = {math::square(hitErrorScale_[0]), math::square(hitErrorScale_[1])},
                     .maxScatteringPt = maxScatteringPt_},
        .fieldSign = std::copysign(1.F, ptPerRadius_),
        .cuts = cuts,
        .rounds = rounds};
    for (int hitCount = kMinTrackHits; hitCount <= maxFittedHits; ++hitCount)
      (isRiemann ? dispatchFit<RiemannFit> : dispatchFit<BrokenLineFit>)(batch, hitCount, context,
                                                                         queues[hitCount - kMinTrackHits]);
  }

 protected:
  enum class Method { brokenLine, riemann };

  float ptPerRadius_ = 0;

  Input<Hits> hits_{this};
  Input<Candidates> candidates_{this};
  Condition<Geometry> geometry_{this};
  Output<Tracks> tracks_{this};
  Choice<Method> method_{this, "fit", {"broken_line", "riemann"}, "the fit method"};
  Parameter<bool> fitAllHits_{this, "fit_all_hits", false, "if false, only a candidate's first 4 hits are fitted"};
  Parameter<float> field_{
      this, "field", 0,
      "the magnetic field as pT per radius of curvature, in GeV/cm; 0 for the field of the conditions",
      between(0, 1e3)};
  Parameter<float> material_{this, "material", 0.06F / 16, "radiation lengths per cm of track", between(1e-9, 1e3)};
  Parameter<float> scatteringScale_{this, "scattering_scale", 0.7F, "factor on the variance of a scattering angle",
                                    atLeast(0)};
  Parameter<float> firstScatteringScale_{
      this, "first_scattering_scale", 1,
      "for the broken-line fit: a further factor on the variance of the scattering between the beam and the first hit",
      atLeast(0)};
  Parameter<std::array<float, 2>> hitErrorScale_{
      this, "hit_error_scale", {1, 1}, "factor on the errors of the hits: [local x, local y]", between(1e-3, 1e3)};
  Parameter<float> maxScatteringPt_{this, "max_scattering_pt", 20,
                                    "upper limit on the pT used to compute multiple scattering, in GeV", atLeast(1e-3)};
  TrackCuts cuts_{this};
  Parameter<float> riemannChi2Scale_{this, "riemann_chi2_scale", 45,
                                     "factor on chi2_curve for the Riemann fit, which replaces chi2_scale", atLeast(0)};
  Parameter<bool> rejectSharedHits_{
      this, "reject_shared_hits", true,
      "if true, duplicate removal also considers shared hits, and not only shared doublets"};
};

class ScoredTrackFinder : public TrackFinder {
 public:
  void beginJob(const JobContext& job) override {
    TrackFinder::beginJob(job);
    scorer_.validate();
  }

  void produce(Batch& batch) const override {
    const DuplicateRounds rounds = fitTracks(batch, false);
    const AllCandidateHits candidates = getAllHits(batch);
    const TrackScorer::Scores scores = scorer_.computeScores(batch, {.rounds = rounds,
                                                                     .candidates = candidates,
                                                                     .hitRanges = batch[hits_],
                                                                     .geometry = batch[geometry_],
                                                                     .ptPerRadius = ptPerRadius_});
    if (rejectSharedHits_) {
      scorer_.acceptBestTracks(batch, rounds, batch[hits_], scores);
    } else {
      removeDuplicates(batch, rounds);
      scorer_.rejectLowScores(batch, rounds, scores);
    }
    scorer_.makeOutputs(batch, rounds, candidates, batch[candidates_], writeTracks(batch, rounds).capacity, scores);
  }

 protected:
  virtual AllCandidateHits getAllHits(const Batch& batch) const {
    return {batch[candidates_].slice(0, 0, batch[candidates_].capacity), {{}, 0, 0}, false};
  }

 private:
  TrackScorer scorer_{this};
};

class LongTrackFinder : public ScoredTrackFinder {
  AllCandidateHits getAllHits(const Batch& batch) const override {
    return {ScoredTrackFinder::getAllHits(batch).fitted,
            batch[candidateHits_].slice(0, 0, batch[candidateHits_].capacity), true};
  }

  Input<CandidateHits> candidateHits_{this};
};

QUADRILLE_MODULE(TrackFinder, "Fits the candidates, applies the quality cuts, and removes duplicate tracks.");
QUADRILLE_MODULE(ScoredTrackFinder,
                 "As TrackFinder, but scores the tracks with a network, and resolves shared hits by their scores.");
QUADRILLE_MODULE(LongTrackFinder, "As ScoredTrackFinder, for the candidates of TrackFollower with all their hits.");

}  // namespace quadrille::pixel
