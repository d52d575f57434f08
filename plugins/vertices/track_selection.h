// The selection of the tracks for vertex finding, and the relations between two tracks that all methods share.
#pragma once

#include "vertex_workspace.h"

namespace quadrille::pixel {

/// A track's z at the beam, and the variance of that z.
struct BeamPoint {
  float z, variance;
};

QD_DEVICE bool areNear(const VertexCuts& cuts, BeamPoint a, BeamPoint b) {
  return math::abs(a.z - b.z) <= cuts.maxDistance;
}

/// Requires that `a` and `b` are near.
QD_DEVICE bool areCompatible(const VertexCuts& cuts, BeamPoint a, BeamPoint b) {
  return math::square(a.z - b.z) <= cuts.maxPairChi2 * (a.variance + b.variance);
}

QD_DEVICE bool isTrackSelected(const VertexCuts& cuts, const Rows<const Tracks>& tracks, int row) {
  return (countHits(tracks->hits[row]) >= cuts.minHits) & (tracks->pt[row] >= cuts.minPt);
}

struct TrackSelection {
  Arena& arena;
  int size;
  int* isSelected = arena.take<int>(size);
  int* rows = arena.take<int>(size);
  std::uint64_t* keys = arena.take<std::uint64_t>(size);
};

/// Copies the rows of `tracks` that pass `cuts` to `event.tracks`, sorted by z and then by row. Returns their count.
QD_DEVICE int selectTracks(Block& block, const VertexCuts& cuts, const Rows<const Tracks>& tracks,
                           const VertexEvent& event) {
  int count = 0;
  block.with<TrackSelection>(tracks.size(), [&](const TrackSelection& workspace) {
    block.each(workspace.size, [&](int row) { workspace.isSelected[row] = int(isTrackSelected(cuts, tracks, row)); });
    count = block.keep(workspace.size, [&](int row) { return workspace.isSelected[row] != 0; }, workspace.rows);
    block.each(count, [&](int i) {
      workspace.keys[i] =
          std::uint64_t(math::toOrderedBits(tracks->zip[workspace.rows[i]])) << 32U | unsigned(workspace.rows[i]);
    });
    block.sort(workspace.keys, count);
    block.each(count, [&](int i) {
      const int row = event.trackRows[i] = int(workspace.keys[i] & 0xffffffffU);
      const float variance = tracks->covariance[row][kZipVariance];
      event.tracks[i] = {tracks->zip[row], variance, 1 / variance, math::square(tracks->pt[row])};
    });
  });
  return count;
}

}  // namespace quadrille::pixel
