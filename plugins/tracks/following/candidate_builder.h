// Builds a candidate from a triplet, by following it through the layers to the best hit of each.
//
// A candidate's *score* is the logarithm of the likelihood ratio of a track to random hits. Each hit adds the logarithm
// of the probability density of its residual, divided by the density of hits in its layer. Each *hole*, an unmasked
// module that is crossed without a hit, subtracts a penalty.
#pragma once

#include "hit_properties.h"
#include "navigation.h"
#include "seeding/triplet_search.h"
#include "selection/ambiguity_resolver.h"

namespace quadrille::pixel {

/// The settings of following, as kernels use them.
struct FollowingCuts {
  float tipVariance;
  float maxCurvature;
  float z0Weight;                 // the inverse variance of z at the beam
  float priorDensity;             // 4π times the density of tracks in curvature and z, at z = 0
  float scatteringPerCurvature2;  // the variance of the angle in x–y, per radiation length and squared curvature
  float minCurvature2;            // added to the squared curvature for the scattering
  float maxChi2, holePenalty;
  int maxHoles, minLayers;
  float minSeedScore, minFollowedScore, minScore;
};

using FollowedCandidate = ScoredHits<kMaxListedHits>;

/// The kernel bodies of following, for one batch.
struct CandidateBuilder {
  /// The maximum number of hits of a track in one layer.
  static constexpr int kMaxHitsPerLayer = 4;

  /// A track that passes closer than this to the edge of a module may miss it, in cm.
  static constexpr float kEdgeWidth = 0.03F;

  struct Match {
    int hit = -1;
    float chi2;
  };

  QD_DEVICE FilterHit getHit(int row) const {
    return {hits->x[row], hits->y[row], hits->z[row], properties.variances[row]};
  }

  /// Returns 2π times the density of hits around the hit `row`, per unit of both residuals of `filter`.
  QD_DEVICE float getDensity(const TrackFilter& filter, int row) const {
    return properties.densities[row] / (layers->isBarrel(hitLayers[row]) ? 1 : math::abs(filter.cotTheta));
  }

  /// Returns the score of the hit `row` with `residual`, which follows Student's t distribution with 4 degrees of
  /// freedom.
  QD_DEVICE float scoreHit(const TrackFilter& filter, int row, const Residual& residual) const {
    const float tail = 1 + residual.getChi2() / 4;
    return -0.5F * math::log(math::square(tail * tail * tail * getDensity(filter, row)) * residual.acrossVariance *
                             residual.alongVariance);
  }

  /// As `scoreHit` for the second hit of a seed, which the first does not predict. For a track, its position follows
  /// from a Gaussian z at the beam and a uniform curvature. `filter` is at the first hit.
  QD_DEVICE float scoreSecondHit(const TrackFilter& filter, int row, const Residual& residual) const {
    const float r = math::sqrt(filter.x * filter.x + filter.y * filter.y), z0 = filter.z - filter.cotTheta * r;
    const float jacobian = r / (residual.arc * residual.arc * (r + residual.arc));
    return math::log(cuts.priorDensity * jacobian / getDensity(filter, row)) - z0 * z0 * cuts.z0Weight / 2;
  }

  /// Adds the scattering in a module of `layer` to `filter`.
  QD_DEVICE void scatter(TrackFilter& filter, int layer) const {
    const float secant = math::sqrt(filter.getCosecant2());
    // The limit is that of a track that crosses a disk at 75° to its normal.
    const float pathFactor = layers->isBarrel(layer) ? secant : math::min(secant / math::abs(filter.cotTheta), 4.F);
    filter.scatter(cuts.scatteringPerCurvature2 * (*layers)[layer].radiationLengths * pathFactor *
                   (filter.curvature * filter.curvature + cuts.minCurvature2));
  }

  /// Adds the hit `row` to `filter`, and returns its score.
  QD_DEVICE float addHit(TrackFilter& filter, int row) const {
    const FilterHit hit = getHit(row);
    const Residual residual = filter.getResidual(hit);
    const float score = scoreHit(filter, row, residual);
    filter.addHit(hit, residual);
    scatter(filter, hitLayers[row]);
    return score;
  }

  /// Returns the hit with the lowest χ² below `cuts.maxChi2` near `crossing`, for which `isAllowed(row)` is true.
  template <class IsAllowed>
  QD_DEVICE Match findBestHit(const TrackFilter& filter, const LayerCrossing& crossing, int event,
                              IsAllowed isAllowed) const {
    constexpr float kPhiUnitsPerRadian = kHalfTurn / math::kPi, kMargin = 0.01F;  // cm; covers the errors of a hit
    const float farArc = crossing.arc + (crossing.arc < 0 ? -crossing.halfArc : crossing.halfArc);
    const float maxAcross = math::sqrt(cuts.maxChi2 * filter.across.propagate(farArc).offset) + kMargin;
    const float maxAlong = math::sqrt(cuts.maxChi2 * filter.along.propagate(farArc).offset) +
                           (kMargin + 0.02F * crossing.halfArc) * (1 + math::abs(filter.cotTheta));
    const auto phi = float(computeIntegerPhi(crossing.x, crossing.y));
    const int halfWidth = math::toInt(
        kPhiUnitsPerRadian * (maxAcross / crossing.r + math::abs(crossing.phiPerArc) * crossing.halfArc) + 1, 1,
        float(index.margin));
    const Range window = index.findWindow(event, crossing.layer, {phi, phi}, float(halfWidth));

    // Across the depth of a layer, the track is a straight line in r–z.
    const float slope =
        filter.cotTheta / math::sqrt(math::max(1 - math::square(crossing.phiPerArc * crossing.r), 0.1F));
    const float intercept = filter.z + filter.cotTheta * crossing.arc - slope * crossing.r;
    Match best{.chi2 = cuts.maxChi2};
    for (int position = window.begin; position < window.end; ++position) {
      const PolarHit polar = index.hits[position];
      if (!(math::abs(polar.z - intercept - slope * polar.r) < maxAlong)) continue;
      const int row = index.points[position].getRow();
      const float chi2 = filter.getResidual(getHit(row)).getChi2();
      // The order within a bin of the index varies, so the row decides a tie.
      if ((chi2 < best.chi2 || (chi2 == best.chi2 && row < best.hit)) && isAllowed(row)) best = {row, chi2};
    }
    return best;
  }

  /// Adds to `candidate` the hits on other modules in the layer of its last hit, at which `filter` must be.
  QD_DEVICE void addOverlaps(TrackFilter& filter, FollowedCandidate& candidate, int reservedCount) const {
    const int first = candidate.hitCount - 1, layer = hitLayers[candidate.hits[first]];
    const auto isOnNewModule = [&](int row) {
      for (int i = first; i < candidate.hitCount; ++i) {
        if (hits->module[candidate.hits[i]] == hits->module[row]) return false;
      }
      return true;
    };
    while (candidate.hitCount < math::min(first + kMaxHitsPerLayer, kMaxListedHits - reservedCount)) {
      const LayerCrossing crossing = findCrossing(filter, *layers, layer);
      if (crossing.layer == LayerCrossing::kNoLayer) return;
      const int row = findBestHit(filter, crossing, candidate.event, isOnNewModule).hit;
      if (row < 0) return;
      TrackFilter updated = filter;
      // Most tracks have no such hit, which is as unlikely as a hole.
      const float score = addHit(updated, row) - cuts.holePenalty / 2;
      if (!(score > 0)) return;
      filter = updated;
      candidate.score += score;
      candidate.append(row);
    }
  }

  /// Follows `filter`, which is on `layer`, in `direction`, and appends the best hit of each layer to `candidate`.
  /// Calls `onHit()` after each.
  template <class OnHit>
  QD_DEVICE void follow(TrackFilter& filter, int layer, Direction direction, FollowedCandidate& candidate,
                        OnHit onHit) const {
    Navigator navigator(filter, *layers, layer, direction);
    for (int holeCount = 0; holeCount < cuts.maxHoles && candidate.hitCount < kMaxListedHits;) {
      const LayerCrossing crossing = navigator.advance(filter, *layers);
      if (crossing.layer == LayerCrossing::kNoLayer) return;

      const int row = findBestHit(filter, crossing, candidate.event, [&](int hit) {
                        return !hasLayer(candidate, hitLayers[hit]);
                      }).hit;
      TrackFilter updated = filter;
      const float score = row < 0 ? -cuts.holePenalty : addHit(updated, row);
      const float coverage = score > 0 ? 1 : getCoverage(crossing, filter.cotTheta, geometry, kEdgeWidth);
      if (score > -coverage * cuts.holePenalty) {
        filter = updated;
        candidate.score += score;
        candidate.append(row);
        holeCount = 0;
        onHit();
      } else {
        candidate.score -= coverage * cuts.holePenalty;
        holeCount += int(coverage > 0.5F);
      }
    }
  }

  QD_DEVICE bool hasLayer(const FollowedCandidate& candidate, int layer) const {
    for (int i = 0; i < candidate.hitCount; ++i) {
      if (hitLayers[candidate.hits[i]] == layer) return true;
    }
    return false;
  }

  struct Seed {
    TrackFilter filter;
    float score;
  };

  /// Filters the hits `inner`, `middle` and `outer`.
  QD_DEVICE Seed filterSeed(int inner, int middle, int outer) const {
    TrackFilter filter(getHit(inner), getHit(outer), cuts.tipVariance);
    scatter(filter, hitLayers[inner]);
    const FilterHit hit = getHit(middle);
    const Residual residual = filter.getResidual(hit);
    float score = scoreSecondHit(filter, middle, residual);
    filter.addHit(hit, residual);
    scatter(filter, hitLayers[middle]);
    score += addHit(filter, outer);
    return {filter, score};
  }

  QD_DEVICE bool isGoodSeed(const Seed& seed) const {
    return (seed.score > cuts.minSeedScore) & (math::abs(seed.filter.curvature) < cuts.maxCurvature);
  }

  /// Completes `followed`, whose last hit is at `filter`, on the way back: with the hits of overlapping modules, and of
  /// the layers inside the seed. The hits of the result are in no particular order.
  QD_DEVICE FollowedCandidate completeCandidate(const FollowedCandidate& followed, TrackFilter filter) const {
    FollowedCandidate candidate{.event = followed.event, .score = followed.score, .hitCount = 0};
    filter.inflate(2);  // the hits are used a second time
    for (int i = followed.hitCount - 1; i >= 0; --i) {
      if (i < followed.hitCount - 1) addHit(filter, followed.hits[i]);
      candidate.append(followed.hits[i]);
      addOverlaps(filter, candidate, i);
    }
    follow(filter, hitLayers[followed.hits[0]], Direction::inward, candidate,
           [&] { addOverlaps(filter, candidate, 0); });
    return candidate;
  }

  Rows<const Hits> hits;  // of the entire batch, as is `hitLayers`
  const std::uint8_t* hitLayers;
  HitProperties properties;
  Rows<const Geometry> geometry;
  const Layers* layers;
  HitIndex index;
  FollowingCuts cuts;
};

}  // namespace quadrille::pixel
