// The fit of the mixture model. It starts with too many vertices, and alternates an expectation-maximisation (EM)
// iteration with the removal or merging of the vertices that the likelihood does not need.
//
// Tracks and vertices are sorted by z, and a track interacts only with its *candidates*: the two vertices below it and
// the two above. Each pass is therefore linear in the track count. It has one step that computes the terms of each
// track, and one in which a thread sums the terms of a vertex in ascending z, with the same rounding on every backend.
#pragma once

#include "mixture_model.h"
#include "track_selection.h"

namespace quadrille::pixel {

inline constexpr int kCandidateCount = 4;
inline constexpr float kMinVertexWeight = 1e-12F;  // in 1/cm²; it avoids a division by 0

/// The `count` selected tracks, in a block's scratch memory.
struct MixtureTracks {
  QD_DEVICE MixtureTrack getTrack(long i) const { return {.z = z[i], .inverseError = inverseError[i]}; }

  /// Returns the term `index`, 0 or 1, of track `i` for its candidate `slot`.
  QD_DEVICE float& getTerm(int index, int slot, long i) const {
    return terms[long(index * kCandidateCount + slot) * count + i];
  }

  Arena& arena;
  int count;
  float* z = arena.take<float>(count);
  float* inverseError = arena.take<float>(count);
  int* firstCandidates = arena.take<int>(count);  // −2 for a track below all vertices
  float* terms = arena.take<float>(2 * kCandidateCount * count);
};

/// At most `capacity` vertices, in a block's scratch memory.
struct MixtureVertices {
  /// The number of valid elements before and after the vertices in a padded array. Their yield is 0.
  static constexpr int kPadding = kCandidateCount / 2;

  template <class T>
  QD_DEVICE T* takePadded() {
    return arena.take<T>(capacity + 2 * kPadding) + kPadding;
  }

  /// A vertex before it is stored in `z` and `yield`.
  struct Estimate {
    float z, yield;
  };

  Arena& arena;
  int capacity;
  float* z = takePadded<float>();
  float* yield = takePadded<float>();
  float* mergedZ = takePadded<float>();         // of a vertex and the next
  int* firstTracks = takePadded<int>();         // the first track that is not below the vertex
  float* weight = arena.take<float>(capacity);  // the inverse variance of z
  Estimate* estimates = arena.take<Estimate>(capacity);
  /// Element 2v is for the removal of vertex v, and 2v + 1 for its merge with the next: the loss of log-likelihood,
  /// minus `minGain`.
  float* costs = arena.take<float>(2 * capacity);
};

/// Returns whether track `i` of the `count` tracks of `event` seeds a vertex: it must have the lowest z error of all
/// near and compatible tracks within twice that error. The lower index wins a tie.
QD_DEVICE bool isSeedTrack(const VertexCuts& cuts, const VertexEvent& event, int count, int i) {
  constexpr float kMaxChi2 = 4;
  const BeamPoint track{.z = event.tracks[i].z, .variance = event.tracks[i].variance};
  if (!(track.variance > 0 && track.variance <= math::square<float>(cuts.maxSeedError))) return false;
  // Both directions alternate, so that the search ends at the closest better track.
  for (int distance = 1;; ++distance) {
    bool isInWindow = false;
    for (int j = i - distance; j <= i + distance; j += 2 * distance) {
      if (j < 0 || j >= count) continue;
      const BeamPoint other{.z = event.tracks[j].z, .variance = event.tracks[j].variance};
      if (!areNear(cuts, track, other) || math::square(track.z - other.z) > kMaxChi2 * track.variance) continue;
      isInWindow = true;
      const bool isBetter = other.variance < track.variance || (other.variance == track.variance && j < i);
      if (isBetter && other.variance > 0 && areCompatible(cuts, track, other)) return false;
    }
    if (!isInWindow) return true;
  }
}

/// The steps of the fit. Each thread has a copy, with the same `vertexCount`.
struct MixtureFit {
  using Estimate = MixtureVertices::Estimate;
  static constexpr int kPadding = MixtureVertices::kPadding;

  /// Fits the model, starting from the first `vertexCount` of `vertices.estimates`.
  QD_DEVICE void fitVertices(const Block& block) {
    // The fit has converged when a round prunes few vertices. Further rounds cost time, and do not improve the result.
    constexpr int kMinVerticesPerPruned = 16;
    bool hasConverged = false;
    for (int round = 0;; ++round) {
      findCandidates(block);
      updateVertices(block);
      if (hasConverged || round == parameters.maxRounds) break;
      computeCosts(block);
      const int prunedCount = pruneVertices(block);
      hasConverged = kMinVerticesPerPruned * prunedCount <= vertexCount;
    }
    updateVertices(block);
  }

  /// Stores the estimates as the vertices, and fills `firstTracks` and `firstCandidates`.
  QD_DEVICE void findCandidates(const Block& block) const {
    block.each(vertexCount + 2 * kPadding, [&](int index) {
      const int vertex = index - kPadding;
      const bool isPadding = vertex < 0 || vertex >= vertexCount;
      const Estimate estimate = isPadding ? Estimate{.z = 0, .yield = 0} : vertices.estimates[vertex];
      vertices.z[vertex] = vertices.mergedZ[vertex] = estimate.z;
      vertices.yield[vertex] = estimate.yield;
      const auto isAbove = [&](int i) { return tracks.z[i] >= estimate.z; };
      vertices.firstTracks[vertex] = vertex < 0 ? 0 : isPadding ? tracks.count : firstWhere({0, tracks.count}, isAbove);
    });
    block.each(vertexCount + 1, [&](int vertex) {
      const int end = vertices.firstTracks[vertex];
      for (int i = vertices.firstTracks[vertex - 1]; i < end; ++i) tracks.firstCandidates[i] = vertex - kPadding;
    });
  }

  /// Calls `body(i, term 0, term 1)` for each track i of which `vertex` is a candidate, in ascending z.
  template <class Body>
  QD_DEVICE void forEachTerm(int vertex, Body body) const {
    const int end = vertices.firstTracks[vertex + kPadding];
    for (int i = vertices.firstTracks[vertex - kPadding]; i < end; ++i) {
      const int slot = vertex - tracks.firstCandidates[i];
      body(i, tracks.getTerm(0, slot, i), tracks.getTerm(1, slot, i));
    }
  }

  struct Candidates {
    std::array<PeakValue, kCandidateCount> peaks;
    float totalDensity;  // includes the outliers
  };

  /// Evaluates the peaks of the candidates of track `i`.
  QD_DEVICE Candidates evaluateCandidates(long i) const {
    Candidates candidates{.peaks = {}, .totalDensity = outlierDensity};
    unrollLoop<kCandidateCount>([&](int slot) {
      const int vertex = tracks.firstCandidates[i] + slot;
      candidates.peaks[slot] = evaluatePeak(tracks.getTrack(i), vertices.z[vertex], vertices.yield[vertex]);
      candidates.totalDensity += candidates.peaks[slot].density;
    });
    return candidates;
  }

  /// One EM iteration. The terms are the probability that the track belongs to the vertex, and its weight in the fit.
  QD_DEVICE void updateVertices(const Block& block) const {
    block.eachVectorised(tracks.count, [&](long i) {
      const Candidates candidates = evaluateCandidates(i);
      const float normalisation = 1 / candidates.totalDensity;
      const float weightScale = normalisation * math::square(tracks.inverseError[i]);
      unrollLoop<kCandidateCount>([&](int slot) {
        tracks.getTerm(0, slot, i) = candidates.peaks[slot].density * normalisation;
        tracks.getTerm(1, slot, i) = candidates.peaks[slot].weightedDensity * weightScale;
      });
    });
    block.each(vertexCount, [&](int vertex) {
      const float z = vertices.z[vertex];
      float yield = 0, weight = kMinVertexWeight, residualSum = 0;
      forEachTerm(vertex, [&](int i, float probability, float trackWeight) {
        yield += probability;
        weight += trackWeight;
        residualSum += trackWeight * (tracks.z[i] - z);
      });
      // The midpoints to its neighbours limit a vertex, so that the vertices stay sorted.
      float newZ = z + residualSum / weight;
      if (vertex > 0) newZ = math::max(newZ, (vertices.z[vertex - 1] + z) / 2);
      if (vertex + 1 < vertexCount) newZ = math::min(newZ, (z + vertices.z[vertex + 1]) / 2);
      vertices.estimates[vertex] = {.z = newZ, .yield = yield};
      vertices.weight[vertex] = weight;
    });
    block.each(vertexCount, [&](int vertex) {
      const float z = vertices.z[vertex] = vertices.estimates[vertex].z;
      vertices.yield[vertex] = vertices.estimates[vertex].yield;
      if (vertex + 1 == vertexCount) return;
      const float nextZ = vertices.estimates[vertex + 1].z, nextWeight = vertices.weight[vertex + 1];
      vertices.mergedZ[vertex] =
          math::min(z + (nextZ - z) * nextWeight / (vertices.weight[vertex] + nextWeight), nextZ);
    });
  }

  /// Fills `costs`. The terms are the track's gain of log-likelihood from the removal and from the merge.
  QD_DEVICE void computeCosts(const Block& block) const {
    block.eachVectorised(tracks.count, [&](long i) {
      const Candidates candidates = evaluateCandidates(i);
      const float normalisation = 1 / candidates.totalDensity;
      unrollLoop<kCandidateCount>([&](int slot) {
        const float otherDensity = candidates.totalDensity - candidates.peaks[slot].density;
        tracks.getTerm(0, slot, i) = math::log(math::max(otherDensity, outlierDensity) * normalisation);
      });
      unrollLoop<kCandidateCount - 1>([&](int slot) {
        const int vertex = tracks.firstCandidates[i] + slot;
        const float otherDensity =
            candidates.totalDensity - candidates.peaks[slot].density - candidates.peaks[slot + 1].density;
        const PeakValue merged = evaluatePeak(tracks.getTrack(i), vertices.mergedZ[vertex],
                                              vertices.yield[vertex] + vertices.yield[vertex + 1]);
        tracks.getTerm(1, slot, i) =
            math::log((math::max(otherDensity, outlierDensity) + merged.density) * normalisation);
      });
      tracks.getTerm(1, kCandidateCount - 1, i) = 0;
    });
    block.each(vertexCount, [&](int vertex) {
      float removalCost = -vertices.yield[vertex] - parameters.minGain[0], mergeCost = -parameters.minGain[1];
      forEachTerm(vertex, [&](int /*i*/, float removalGain, float mergeGain) {
        removalCost -= removalGain;
        mergeCost -= mergeGain;
      });
      vertices.costs[2 * vertex] = removalCost;
      vertices.costs[2 * vertex + 1] =
          vertex + 1 == vertexCount ? 0 : math::min(mergeCost, computeSeparation(vertex) - cuts.minSplitSeparation);
    });
  }

  /// Returns Δz² / variance between `vertex` and the next.
  QD_DEVICE float computeSeparation(int vertex) const {
    return math::square(vertices.z[vertex + 1] - vertices.z[vertex]) /
           (1 / vertices.weight[vertex] + 1 / vertices.weight[vertex + 1]);
  }

  /// Returns whether the change with `index` in `costs` is applied. Its cost must be negative, and the lowest within
  /// two indices, because those changes invalidate each other's costs. The lower index wins a tie.
  QD_DEVICE bool isApplied(int index) const {
    if (index < 0 || vertices.costs[index] >= 0) return false;
    for (int other = math::max(index - 2, 0); other < math::min(index + 3, 2 * vertexCount); ++other) {
      const float cost = vertices.costs[index], otherCost = vertices.costs[other];
      if (otherCost < cost || (otherCost == cost && other < index)) return false;
    }
    return true;
  }

  /// Applies the changes, and stores the remaining vertices in `estimates`. Returns the number of changes.
  QD_DEVICE int pruneVertices(const Block& block) {
    const auto isKept = [&](int vertex) { return !isApplied(2 * vertex) && !isApplied(2 * vertex - 1); };
    const int keptCount = block.scan(vertexCount, isKept, [&](int vertex, int position) {
      if (!isKept(vertex)) return;
      const bool isMerged = isApplied(2 * vertex + 1);
      vertices.estimates[position] = {.z = isMerged ? vertices.mergedZ[vertex] : vertices.z[vertex],
                                      .yield = vertices.yield[vertex] + (isMerged ? vertices.yield[vertex + 1] : 0)};
    });
    const int prunedCount = vertexCount - keptCount;
    vertexCount = keptCount;
    return prunedCount;
  }

  const VertexCuts& cuts;
  const MixtureParameters& parameters;
  MixtureTracks tracks;
  MixtureVertices vertices;
  float outlierDensity;
  int vertexCount;
};

}  // namespace quadrille::pixel
