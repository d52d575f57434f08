// The method `mixture`: seeds and fits the model, assigns the tracks, and computes the columns of each vertex.
#pragma once

#include "mixture_fit.h"

namespace quadrille::pixel {

struct TrackAssignment {
  int vertex;    // or `kNoVertex`
  float weight;  // in the fit of that vertex
};

/// Returns the most probable vertex of `fit` for `track`, if it passes `maxTrackChi2` and `minProbability`.
QD_DEVICE TrackAssignment assignTrack(const MixtureFit& fit, MixtureTrack track) {
  constexpr int kMaxIndexDistance = 8;  // limits the time for a track with a large error
  const float* z = fit.vertices.z;
  const float maxChi2 = math::min(fit.cuts.maxTrackChi2[0], fit.cuts.maxTrackChi2[1]);
  const auto isCompatible = [&](int vertex) { return track.computeChi2(z[vertex]) <= maxChi2; };
  const int above = firstWhere({0, fit.vertexCount}, [&](int vertex) { return z[vertex] > track.z; });
  int vertex = above;
  while (vertex > math::max(above - kMaxIndexDistance, 0) && isCompatible(vertex - 1)) --vertex;

  int bestVertex = VertexEvent::kNoVertex;
  PeakValue bestPeak{.density = 0, .weightedDensity = 0};
  float totalDensity = fit.outlierDensity;
  for (; vertex < math::min(above + kMaxIndexDistance, fit.vertexCount) && isCompatible(vertex); ++vertex) {
    const PeakValue peak = evaluatePeak(track, z[vertex], fit.vertices.yield[vertex]);
    totalDensity += peak.density;
    if (peak.density > bestPeak.density) bestPeak = peak, bestVertex = vertex;
  }
  if (bestPeak.density < fit.parameters.minProbability * totalDensity) bestVertex = VertexEvent::kNoVertex;
  return {.vertex = bestVertex, .weight = bestPeak.weightedDensity / totalDensity * math::square(track.inverseError)};
}

/// Returns the variance of the z of `vertex` that is due to unresolved collisions, given the summed `weight` of its
/// `trackCount` tracks. Such a collision is within about one track error σ, with a probability proportional to σ × the
/// local density of vertices. It shifts the vertex by about σ × its fraction of the tracks.
QD_DEVICE float computeUnresolvedVariance(const MixtureFit& fit, int vertex, int trackCount, float weight) {
  constexpr float kScale = 0.75F;  // it gives pull widths near 1 in simulated events, from pile-up 50 to 200
  constexpr float kWindow = 1;     // cm

  constexpr float kTrackCountScale = 30;  // the shift of a vertex with this many tracks is halved
  const float* z = fit.vertices.z;
  const auto countBelow = [&](float limit) {
    return firstWhere({0, fit.vertexCount}, [&](int other) { return z[other] >= limit; });
  };
  const float density = float(countBelow(z[vertex] + kWindow / 2) - countBelow(z[vertex] - kWindow / 2) - 1) / kWindow;
  const float error = math::sqrt(float(trackCount) / weight);
  return kScale * density * error * math::square(error * kTrackCountScale / (kTrackCountScale + float(trackCount)));
}

/// Returns the vertex `vertexIndex` of `fit`, with the sums over its selected tracks. Its track count is 0 if it has
/// too few. Requires its `span` in `event`, and the weight of each track as its first term.
QD_DEVICE WorkingVertex summariseVertex(const MixtureFit& fit, const VertexEvent& event, int vertexIndex) {
  const Range span = event.vertices[vertexIndex].span;
  WorkingVertex vertex{.span = span,
                       .trackCount = 0,
                       .firstTrack = span.begin,
                       .z = fit.vertices.z[vertexIndex],
                       .weight = 0,
                       .chi2 = 0,
                       .sumPt2 = 0};
  float highestPt2 = 0, secondPt2 = 0;
  for (int i = span.begin; i < span.end; ++i) {
    const bool isMember = event.vertexIndices[i] == vertexIndex;
    vertex.trackCount += int(isMember);
    vertex.weight += math::keepIf(isMember, fit.tracks.getTerm(0, 0, i));
    vertex.chi2 += math::keepIf(isMember, fit.tracks.getTrack(i).computeChi2(vertex.z));
    // The sum excludes the highest pT², whose subtraction would lose precision.
    const float pt2 = math::keepIf(isMember, event.tracks[i].pt2), lowerPt2 = math::min(pt2, highestPt2);
    vertex.sumPt2 += lowerPt2;
    secondPt2 = math::max(secondPt2, lowerPt2);
    highestPt2 = math::max(highestPt2, pt2);
  }
  if (vertex.trackCount <= fit.cuts.minCoreDensity) {
    vertex.trackCount = 0;
    return vertex;
  }
  vertex.sumPt2 += math::min(highestPt2, math::square<float>(fit.parameters.maxPtRatio) * secondPt2);
  const float weight = math::max(vertex.weight, kMinVertexWeight);
  vertex.weight = 1 / (1 / weight + computeUnresolvedVariance(fit, vertexIndex, vertex.trackCount, weight));
  return vertex;
}

/// Fills the vertices, vertex indices and counts of `event` from `fit`. The rows of `tracks` that are not selected
/// follow the selected tracks in `event.trackRows`, and have a vertex but do not contribute to it.
QD_DEVICE void assignTracks(const Block& block, const MixtureFit& fit, const Rows<const Tracks>& tracks,
                            const VertexEvent& event) {
  const int selectedCount = fit.tracks.count;
  const auto isUnselected = [&](int row) { return !isTrackSelected(fit.cuts, tracks, row); };
  const int trackCount = selectedCount + block.scan(tracks.size(), isUnselected, [&](int row, int position) {
    if (isUnselected(row)) event.trackRows[selectedCount + position] = row;
  });
  block.each(fit.vertexCount, [&](int vertex) { event.vertices[vertex].span = {selectedCount, 0}; });
  block.each(trackCount, [&](int i) {
    const TrackAssignment assignment = assignTrack(
        fit, i < selectedCount ? fit.tracks.getTrack(i) : makeMixtureTrack(fit.parameters, tracks, event.trackRows[i]));
    event.vertexIndices[i] = assignment.vertex;
    if (i >= selectedCount) return;
    fit.tracks.getTerm(0, 0, i) = assignment.weight;
    if (assignment.vertex == VertexEvent::kNoVertex) return;
    atomic::min(event.vertices[assignment.vertex].span.begin, i);
    atomic::max(event.vertices[assignment.vertex].span.end, i + 1);
  });
  block.each(fit.vertexCount, [&](int vertex) { event.vertices[vertex] = summariseVertex(fit, event, vertex); });
  block.each(trackCount, [&](int i) {
    int& vertex = event.vertexIndices[i];
    if (vertex != VertexEvent::kNoVertex && event.vertices[vertex].trackCount == 0) vertex = VertexEvent::kNoVertex;
  });
  block.once([&] { *event.counts = {.trackCount = trackCount, .vertexCount = fit.vertexCount}; });
}

/// Finds and fits the vertices of `tracks`, and fills all of `event`.
QD_DEVICE void findMixtureVertices(Block& block, const VertexCuts& cuts, const MixtureParameters& parameters,
                                   const Rows<const Tracks>& tracks, const VertexEvent& event) {
  constexpr float kSeedYield = 5;
  block.once([&] { *event.counts = {.trackCount = 0, .vertexCount = 0}; });
  block.with<MixtureTracks>(selectTracks(block, cuts, tracks, event), [&](const MixtureTracks& selected) {
    // Until the fit, `event.vertexIndices` has the seed flags, and `firstCandidates` the seed tracks.
    block.each(selected.count, [&](int i) {
      const MixtureTrack track = makeMixtureTrack(parameters, tracks, event.trackRows[i]);
      selected.z[i] = track.z;
      selected.inverseError[i] = track.inverseError;
      event.vertexIndices[i] = int(isSeedTrack(cuts, event, selected.count, i));
    });
    int* seedTracks = selected.firstCandidates;
    const int seedCount = block.keep(selected.count, [&](int i) { return event.vertexIndices[i] != 0; }, seedTracks);
    block.with<MixtureVertices>(seedCount, [&](const MixtureVertices& vertices) {
      block.each(seedCount, [&](int vertex) {
        vertices.estimates[vertex] = {.z = selected.z[seedTracks[vertex]], .yield = kSeedYield};
      });
      MixtureFit fit{.cuts = cuts,
                     .parameters = parameters,
                     .tracks = selected,
                     .vertices = vertices,
                     .outlierDensity = parameters.getOutlierDensity(selected.count),
                     .vertexCount = seedCount};
      fit.fitVertices(block);
      assignTracks(block, fit, tracks, event);
    });
  });
}

}  // namespace quadrille::pixel
