// The fit and the splitting of vertices. One thread sums a vertex's tracks in ascending z, so that the rounding is the
// same on every backend.
#pragma once

#include "vertex_workspace.h"

namespace quadrille::pixel {

/// The mean z, weighted by 1/σ², of the tracks of `vertex` within `span`. Tracks of other vertices get weight 0, which
/// is faster than a branch.
struct WeightedMean {
  QD_DEVICE WeightedMean(const VertexEvent& event, int vertex, Range span) {
    for (int i = span.begin; i < span.end; ++i) {
      const VertexTrack track = event.tracks[i];
      const double trackWeight = math::keepIf(event.vertexIndices[i] == vertex, track.weight);
      weight += trackWeight;
      sum += trackWeight * track.z;
    }
  }

  QD_DEVICE double getZ() const { return sum / weight; }

  double weight = 0, sum = 0;
};

QD_DEVICE float computeChi2(VertexTrack track, float vertexZ) { return math::square(track.z - vertexZ) * track.weight; }

/// Computes the track count, first track, chi2 and Σ pT² of vertex `vertexIndex`, and scales its variance by chi2 /
/// ndof.
QD_DEVICE void accumulateVertex(const VertexEvent& event, int vertexIndex) {
  WorkingVertex vertex = event.vertices[vertexIndex];
  for (int i = vertex.span.begin; i < vertex.span.end; ++i) {
    const VertexTrack track = event.tracks[i];
    const bool isMember = event.vertexIndices[i] == vertexIndex;
    vertex.trackCount += int(isMember);
    vertex.firstTrack += int(vertex.trackCount == 0);
    vertex.chi2 += math::keepIf(isMember, computeChi2(track, vertex.z));
    vertex.sumPt2 += math::keepIf(isMember, track.pt2);
  }
  if (vertex.getNdof() > 0 && vertex.chi2 > 0) vertex.weight *= float(vertex.getNdof()) / vertex.chi2;
  event.vertices[vertexIndex] = vertex;
}

/// Sets the z of each vertex of `event` to the weighted mean of its tracks. Then removes the tracks whose chi2 exceeds
/// `maxTrackChi2`, without updating that mean or the summed weight.
QD_DEVICE void fitVertices(const Block& block, const VertexEvent& event, float maxTrackChi2) {
  const VertexEvent::Counts counts = *event.counts;
  block.each(counts.vertexCount, [&](int vertexIndex) {
    const Range span = event.vertices[vertexIndex].span;
    const WeightedMean mean(event, vertexIndex, span);
    event.vertices[vertexIndex] = {.span = span,
                                   .trackCount = 0,
                                   .firstTrack = span.begin,
                                   .z = float(mean.getZ()),
                                   .weight = float(mean.weight),
                                   .chi2 = 0,
                                   .sumPt2 = 0};
  });
  block.each(counts.trackCount, [&](int i) {
    const int vertex = event.vertexIndices[i];
    if (vertex == VertexEvent::kNoVertex || computeChi2(event.tracks[i], event.vertices[vertex].z) <= maxTrackChi2)
      return;
    event.vertexIndices[i] = VertexEvent::kNoVertex;
  });
  block.each(counts.vertexCount, [&](int vertexIndex) { accumulateVertex(event, vertexIndex); });
}

/// Splits vertex `vertexIndex` in two if its chi2 is large, by weighted k-means with k = 2: each track goes to the
/// nearer of the two means, until no track moves. The split is kept if the means differ significantly. The tracks are
/// sorted by z, so one boundary index separates the groups. Requires `fitVertices` before and after.
QD_DEVICE void splitVertex(const VertexCuts& cuts, const VertexEvent& event, int vertexIndex) {
  const WorkingVertex vertex = event.vertices[vertexIndex];
  if (vertex.getNdof() < cuts.minSplitNdof || vertex.chi2 < cuts.minSplitChi2 * float(vertex.getNdof())) return;

  const Range span = vertex.span;
  int boundary = firstWhere(span, [&](int i) { return event.tracks[i].z >= vertex.z; });
  for (int iteration = 1;; ++iteration) {
    const WeightedMean lower(event, vertexIndex, {span.begin, boundary}),
        upper(event, vertexIndex, {boundary, span.end});
    if (lower.weight == 0 || upper.weight == 0) return;
    const double midpoint = (lower.getZ() + upper.getZ()) / 2;
    const int previousBoundary = boundary;
    boundary = firstWhere(span, [&](int i) { return event.tracks[i].z >= midpoint; });
    if (boundary != previousBoundary && iteration < cuts.maxSplitIterations) continue;
    if (math::square(lower.getZ() - upper.getZ()) < cuts.minSplitSeparation * (1 / lower.weight + 1 / upper.weight))
      return;
    break;
  }

  const int newVertex = atomic::add(event.counts->vertexCount, 1);
  for (int i = boundary; i < span.end; ++i) {
    if (event.vertexIndices[i] == vertexIndex) event.vertexIndices[i] = newVertex;
  }
  event.vertices[vertexIndex] = {{span.begin, boundary}};
  event.vertices[newVertex] = {{boundary, span.end}};
}

}  // namespace quadrille::pixel
