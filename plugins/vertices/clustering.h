// The first step of vertex finding: clustering the tracks in z.
//
// Two tracks are *near* if |Δz| ≤ max_distance, and *compatible* if also Δz² ≤ max_pair_chi2 × (σa² + σb²). A track's
// *density* is its number of neighbours, or 0 if its σ exceeds max_seed_error. A *core* track has a density of at least
// min_core_density. Each method builds a forest, and each tree whose root is a core track is a cluster.
//
//   Method     Neighbours  Forest
//   density    compatible  a track's parent is its closest compatible track of higher density
//   dbscan     near        neighbouring core tracks are united; any other track joins its closest compatible core track
//   iterative  compatible  as for dbscan
#pragma once

#include "quadrille/union_find.h"
#include "track_selection.h"

namespace quadrille::pixel {

/// Returns whether the core tracks `a` and `b` belong to one cluster. Requires that they are near.
QD_DEVICE bool areJoined(const VertexCuts& cuts, BeamPoint a, BeamPoint b) {
  return (cuts.method == ClusterMethod::dbscan) | areCompatible(cuts, a, b);
}

/// The clustering of `count` tracks that are sorted by z, in a block's scratch memory.
struct Clustering {
  QD_DEVICE BeamPoint getTrack(long i) const { return {z[i], variance[i]}; }

  /// Fills `nearRanges` and `density`.
  QD_DEVICE void computeDensities(const Block& block, const VertexCuts& cuts) const {
    block.each(count, [&](int i) {
      const BeamPoint track = getTrack(i);
      nearRanges[i] = {firstWhere({0, i}, [&](int j) { return areNear(cuts, track, getTrack(j)); }),
                       firstWhere({i + 1, count}, [&](int j) { return !areNear(cuts, track, getTrack(j)); })};
    });
    // A separate loop, so that the CPU can overlap the binary searches above.
    block.each(count, [&](int i) {
      const BeamPoint track = getTrack(i);
      const Range range = nearRanges[i];
      const int neighbourCount = cuts.method == ClusterMethod::dbscan ? range.size() : countWhere(range, [&](long j) {
        return areCompatible(cuts, track, getTrack(j));
      });
      density[i] = track.variance > math::square<float>(cuts.maxSeedError) ? 0 : neighbourCount - 1;
    });
  }

  /// Returns the closest track j that is compatible with track `i` and passes `isEligible(j)`, or `i` if there is none.
  /// The lower z wins a tie.
  template <class IsEligible>
  QD_DEVICE int findClosestTrack(const VertexCuts& cuts, int i, IsEligible isEligible) const {
    const BeamPoint track = getTrack(i);
    const auto isMatch = [&](int j) { return isEligible(j) & areCompatible(cuts, track, getTrack(j)); };
    int below = i - 1;
    while (below >= nearRanges[i].begin && !isMatch(below)) --below;
    const bool hasBelow = below >= nearRanges[i].begin;
    for (int j = i + 1; j < nearRanges[i].end && !(hasBelow && z[j] - track.z >= track.z - z[below]); ++j) {
      if (isMatch(j)) return j;
    }
    return hasBelow ? below : i;
  }

  QD_DEVICE bool isCore(const VertexCuts& cuts, int i) const { return density[i] >= cuts.minCoreDensity; }

  /// Fills `parent` by the density method. Each root is a local maximum of the density.
  QD_DEVICE void linkToDenserTracks(const Block& block, const VertexCuts& cuts) const {
    block.each(count, [&](int i) {
      parent[i] = findClosestTrack(cuts, i, [&](int j) {
        // Equal densities are ordered by index, not by z: tracks with identical z would otherwise each be a maximum.
        return (density[j] > density[i]) | ((density[j] == density[i]) & (j < i));
      });
    });
  }

  /// Fills `parent` by the dbscan or the iterative method.
  QD_DEVICE void joinCoreTracks(const Block& block, const VertexCuts& cuts) const {
    block.each(count, [&](int i) {
      parent[i] = isCore(cuts, i) ? i : findClosestTrack(cuts, i, [&](int j) { return isCore(cuts, j); });
    });
    block.each(count, [&](int i) {
      for (int j = nearRanges[i].begin; j < i && isCore(cuts, i); ++j) {
        if (isCore(cuts, j) && areJoined(cuts, getTrack(i), getTrack(j))) unite(parent, i, j);
      }
    });
  }

  /// Creates a vertex in `event` for each tree whose root is a core track, and returns the vertex count.
  QD_DEVICE int createVertices(const Block& block, const VertexCuts& cuts, const VertexEvent& event) const {
    const auto isRoot = [&](int i) { return (parent[i] == i) & isCore(cuts, i); };
    const int clusterCount = block.scan(
        count, isRoot, [&](int i, int index) { clusterIndices[i] = isRoot(i) ? index : int(VertexEvent::kNoVertex); });
    block.each(clusterCount, [&](int vertex) { nearRanges[vertex] = {count, 0}; });
    block.each(count, [&](int i) {
      int root = i;
      while (parent[root] != root) root = parent[root];
      const int vertex = event.vertexIndices[i] = clusterIndices[root];
      if (vertex == VertexEvent::kNoVertex) return;
      atomic::min(nearRanges[vertex].begin, i);
      atomic::max(nearRanges[vertex].end, i + 1);
    });
    block.each(clusterCount, [&](int vertex) { event.vertices[vertex] = {nearRanges[vertex]}; });
    return clusterCount;
  }

  Arena& arena;
  int count;
  float* z = arena.take<float>(count);
  float* variance = arena.take<float>(count);
  /// By track: its near tracks, itself included. `createVertices` reuses it for the spans of the vertices.
  Range* nearRanges = arena.take<Range>(count);
  int* density = arena.take<int>(count);
  int* parent = arena.take<int>(count);
  int* clusterIndices = arena.take<int>(count);  // by root track
};

/// Selects and clusters `tracks`. Fills all of `event`, except that each vertex has only its span.
QD_DEVICE void clusterTracks(Block& block, const VertexCuts& cuts, const Rows<const Tracks>& tracks,
                             const VertexEvent& event) {
  block.once([&] { *event.counts = {0, 0}; });
  block.with<Clustering>(selectTracks(block, cuts, tracks, event), [&](const Clustering& workspace) {
    block.each(workspace.count,
               [&](int i) { workspace.z[i] = event.tracks[i].z, workspace.variance[i] = event.tracks[i].variance; });
    workspace.computeDensities(block, cuts);
    if (cuts.method == ClusterMethod::density) {
      workspace.linkToDenserTracks(block, cuts);
    } else {
      workspace.joinCoreTracks(block, cuts);
    }
    const int clusterCount = workspace.createVertices(block, cuts, event);
    block.once([&] { *event.counts = {workspace.count, clusterCount}; });
  });
}

}  // namespace quadrille::pixel
