// The inputs of the network that scores tracks: the fit, the holes, the clusters, and the competing tracks.
#pragma once

#include "duplicate_rounds.h"
#include "following/navigation.h"
#include "quadrille/pixel/track_classifier.h"

namespace quadrille::pixel {

/// All hits of the candidates of a batch. Without following, they are the hits of the fit.
struct AllCandidateHits {
  QD_DEVICE int getHitCount(int candidate) const {
    return isFollowed ? int(followed->hitCount[candidate]) : countHits(fitted->hits[candidate]);
  }
  QD_DEVICE int getLayerCount(int candidate) const {
    return isFollowed ? int(followed->layerCount[candidate]) : getHitCount(candidate);
  }
  /// Returns the row within its event of hit `i` of `candidate`.
  QD_DEVICE int getHit(int candidate, int i) const {
    return isFollowed ? followed->allHits[candidate][i] : fitted->hits[candidate][i];
  }
  QD_DEVICE float getLogLikelihoodRatio(int candidate) const {
    return isFollowed ? followed->logLikelihoodRatio[candidate] : 0;
  }

  Rows<const Candidates> fitted;
  Rows<const CandidateHits> followed;
  bool isFollowed;
};

/// Computes the features of the tracks that have passed the cuts.
struct FeatureBuilder {
  /// Tracks of at least this many layers mark the collisions, in a histogram of z with these bins.
  static constexpr int kMinMarkerLayers = 4, kZBinCount = 4096;
  static constexpr float kZBinWidth = 0.0125F;  // cm

  /// What the tracks through one hit have in common.
  struct alignas(8) HitUse {
    int trackCount;
    std::uint32_t bestRank;
  };

  /// Returns a rank that increases with the layer count of `track`, and then with falling χ².
  QD_DEVICE std::uint32_t getRank(int track) const {
    constexpr unsigned kChi2Bits = 24;
    return unsigned(candidates.getLayerCount(rounds.tracks[track].candidate)) << kChi2Bits |
           ~math::toOrderedBits(rounds.fits[track].chi2) >> (32 - kChi2Bits);
  }
  QD_DEVICE static int getLayerCount(std::uint32_t rank) { return int(rank >> 24U); }
  QD_DEVICE static int findZBin(float z) { return math::toInt(z / kZBinWidth + kZBinCount / 2.F, 0, kZBinCount - 1); }
  QD_DEVICE int findEvent(int track) const { return hitRanges.findEvent(rounds.tracks[track].hits[0]); }

  /// Records `track` at its hits and in the histogram of z. It must have run for all tracks before `compute`.
  QD_DEVICE void registerTrack(int track) const {
    const TrackHits& hits = rounds.tracks[track].hits;
    const std::uint32_t rank = getRank(track);
    for (int i = 0; i < countHits(hits); ++i) {
      atomic::add(hitUses[hits[i]].trackCount, 1);
      atomic::max(hitUses[hits[i]].bestRank, rank);
    }
    if (getLayerCount(rank) >= kMinMarkerLayers)
      atomic::add(zCounts[long(findEvent(track)) * kZBinCount + findZBin(rounds.fits[track].zip)], 1);
  }

  /// Returns the sums of `getCoverage` over the layers without a hit: before the first hit, between hits, and after the
  /// last.
  QD_DEVICE std::array<float, 3> countHoles(const Trajectory& trajectory, int candidate, int firstHit, float firstR,
                                            float lastR) const {
    constexpr float kEdgeWidth = 0.05F;  // cm
    std::uint64_t layerBits = 0;
    for (int i = 0; i < candidates.getHitCount(candidate); ++i)
      layerBits |= std::uint64_t{1} << geometry->layer[rounds.hits->module[firstHit + candidates.getHit(candidate, i)]];
    const Layers& layers = *geometry->layers;
    float before = 0, between = 0, after = 0;
    for (int layer = 0; layer < layers.count; ++layer) {
      if ((layerBits >> unsigned(layer) & 1U) != 0 ||
          (!layers.isBarrel(layer) && (layers[layer].position - trajectory.z) * trajectory.cotTheta <= 0))
        continue;
      const LayerCrossing crossing = findCrossing(trajectory, layers, layer);
      if (crossing.layer == LayerCrossing::kNoLayer) continue;
      const float coverage = getCoverage(crossing, trajectory.cotTheta, geometry, kEdgeWidth);
      before += crossing.r < firstR ? coverage : 0;
      between += crossing.r >= firstR && crossing.r < lastR ? coverage : 0;
      after += crossing.r >= lastR ? coverage : 0;
    }
    return {math::min(before, 3.F), math::min(between, 3.F), math::min(after, 3.F)};
  }

  struct ClusterSummary {
    float meanLengthError = 0, maxLengthError = 0, meanWidthError = 0;  // along local y and x
    float minChargeRatio = 0, maxChargeRatio = 0;  // logarithms, relative to a minimum-ionising particle
  };

  /// Compares the clusters of `hits` with the path of `trajectory` through each sensor. It skips unknown and edge
  /// clusters.
  QD_DEVICE ClusterSummary summariseClusters(const Trajectory& trajectory, const TrackHits& hits) const {
    constexpr float kElectronsPerCm = 8e5F, kMaxError = 3;
    ClusterSummary summary;
    int count = 0;
    for (int i = 0; i < countHits(hits) && usesClusters; ++i) {
      const int hit = hits[i], sizeX = rounds.hits->sizeX[hit], sizeY = rounds.hits->sizeY[hit];
      if (sizeX <= 0 || sizeY <= 0) continue;
      const ModuleGeometry& module = geometry->modules[rounds.hits->module[hit]];
      const Sensor& sensor = geometry->sensors[rounds.hits->module[hit]];
      const float directionX = trajectory.directionX - trajectory.curvature * (rounds.hits->y[hit] - trajectory.y);
      const float directionY = trajectory.directionY + trajectory.curvature * (rounds.hits->x[hit] - trajectory.x);
      const auto project = [&](const std::array<float, 3>& axis) {
        return directionX * axis[0] + directionY * axis[1] + trajectory.cotTheta * axis[2];
      };
      const float arc = sensor.thickness / project(module.normal);
      const auto getSizeError = [&](int eighths, int axis, float slope) {
        const float expected = 1 + math::abs(arc * slope - module.width[axis]) / sensor.pitch[axis];
        return math::min(math::abs(float(eighths) / 8 - expected) / (0.9F + 0.1F * expected), kMaxError);
      };
      const float lengthError = getSizeError(sizeY, 1, project(module.v));
      const float chargeRatio = math::log(float(rounds.hits->charge[hit] + 1) /
                                          (kElectronsPerCm * math::abs(arc) * math::sqrt(trajectory.getCosecant2())));
      summary.meanLengthError += lengthError;
      summary.maxLengthError = math::max(summary.maxLengthError, lengthError);
      summary.meanWidthError += getSizeError(sizeX, 0, project(module.u));
      summary.minChargeRatio = count == 0 ? chargeRatio : math::min(summary.minChargeRatio, chargeRatio);
      summary.maxChargeRatio = count == 0 ? chargeRatio : math::max(summary.maxChargeRatio, chargeRatio);
      ++count;
    }
    summary.meanLengthError /= float(math::max(count, 1));
    summary.meanWidthError /= float(math::max(count, 1));
    return summary;
  }

  /// Returns the number of other marker tracks within about 2.5σ of the zip of `track`, in `event`.
  QD_DEVICE int countNeighbours(int track, int event, float zipError) const {
    constexpr float kMaxHalfWidth = 8;
    const int bin = findZBin(rounds.fits[track].zip),
              halfWidth = math::toInt(2.5F * zipError / kZBinWidth + 1, 1, kMaxHalfWidth);
    int count = -int(getLayerCount(getRank(track)) >= kMinMarkerLayers);
    for (int i = math::max(bin - halfWidth, 0); i <= math::min(bin + halfWidth, kZBinCount - 1); ++i)
      count += zCounts[long(event) * kZBinCount + i];
    return count;
  }

  QD_DEVICE FeatureVector compute(int track) const {
    constexpr float kMaxPt = 20, kMaxLayerCount = 8;
    const TrackSummary& summary = rounds.tracks[track];
    const FitResult& fit = rounds.fits[track];
    const int event = findEvent(track), fittedCount = countHits(summary.hits),
              layerCount = candidates.getLayerCount(summary.candidate);
    const auto direction = math::sinCos(fit.phi);
    const Trajectory trajectory{fit.tip * direction.sin, -fit.tip * direction.cos,   fit.zip,     direction.cos,
                                direction.sin,           -fit.qOverPt * ptPerRadius, fit.cotTheta};
    const BeamSpot& beam = *geometry->beamSpot;
    const float tip = math::abs(fit.tip - fit.zip * (beam.dxdz * direction.sin - beam.dydz * direction.cos));
    const float zipError = math::sqrt(fit.lineCovariance[2]);
    const auto getRadius = [&](int hit) {
      return math::sqrt(math::square(rounds.hits->x[hit]) + math::square(rounds.hits->y[hit]));
    };
    const float firstR = getRadius(summary.hits[0]), lastR = getRadius(summary.hits[fittedCount - 1]);
    const std::array<float, 3> holes =
        countHoles(trajectory, summary.candidate, hitRanges.offsets[event], firstR, lastR);
    const ClusterSummary clusters = summariseClusters(trajectory, summary.hits);

    const std::uint32_t rank = getRank(track);
    int useCount = 0, minUseCount = 1 << 30, longerCount = 0, bestCount = 0;
    for (int i = 0; i < fittedCount; ++i) {
      const HitUse use = hitUses[summary.hits[i]];
      useCount += use.trackCount;
      minUseCount = math::min(minUseCount, use.trackCount);
      longerCount += int(getLayerCount(use.bestRank) > layerCount);
      bestCount += int(use.bestRank == rank);
    }
    return {math::log(math::min(fit.pt, kMaxPt)),
            math::abs(fit.eta),
            math::log(math::max(fit.chi2, 0.F) + 0.05F),
            math::log(1 + tip / math::sqrt(fit.circleCovariance[3])),
            math::log(tip + 0.003F),
            math::min(math::abs(fit.zip) / (beam.sigmaZ + 1), 5.F),
            math::log(zipError),
            math::min(float(layerCount), kMaxLayerCount),
            math::min(float(candidates.getHitCount(summary.candidate) - layerCount), 4.F),
            holes[0],
            holes[1],
            holes[2],
            math::log(firstR),
            math::log(lastR),
            math::asinh(candidates.getLogLikelihoodRatio(summary.candidate) / 4),
            clusters.meanLengthError,
            clusters.maxLengthError,
            clusters.meanWidthError,
            clusters.minChargeRatio,
            clusters.maxChargeRatio,
            math::log(float(useCount) / float(fittedCount)),
            math::log(float(minUseCount)),
            float(longerCount),
            float(fittedCount - bestCount),
            math::log(float(1 + countNeighbours(track, event, zipError))),
            math::log(float(hitRanges.getRowCount(event) + 1000))};
  }

  DuplicateRounds rounds;
  AllCandidateHits candidates;
  EventRanges hitRanges;
  Rows<const Geometry> geometry;
  float ptPerRadius;
  bool usesClusters;
  HitUse* hitUses;  // by hit of the batch; initially 0
  int* zCounts;     // by event and bin; initially 0
};

}  // namespace quadrille::pixel
