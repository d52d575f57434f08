// The parameters of vertex finding, and the scratch arrays that its steps share.
#pragma once

#include "quadrille/kernels.h"
#include "quadrille/pixel/products.h"

namespace quadrille::pixel {

enum class ClusterMethod { density, dbscan, iterative, mixture };

struct VertexCuts {
  Module* owner;
  Choice<ClusterMethod> method{
      owner, "method", {"density", "dbscan", "iterative", "mixture"}, "the algorithm that clusters tracks in z"};
  Parameter<int> minHits{owner, "min_hits", 4, "minimum hit count of a selected track",
                         between(kMinTrackHits, kMaxTrackHits)};
  Parameter<float> minPt{owner, "min_pt", 0.5F, "minimum pT of a selected track, in GeV", atLeast(0)};
  Parameter<float> maxDistance{owner, "max_distance", 0.07F, "maximum |Δz| of two near tracks, in cm", atLeast(0)};
  Parameter<float> maxPairChi2{owner, "max_pair_chi2", 9,
                               "maximum Δz² / variance of two compatible tracks, which must also be near", atLeast(0)};
  Parameter<float> maxSeedError{owner, "max_seed_error", 0.01F, "a track with a larger z error has density 0, in cm",
                                atLeast(0)};
  Parameter<int> minCoreDensity{owner, "min_core_density", 2, "minimum density (neighbour count) of a core track",
                                atLeast(1)};
  Parameter<std::array<float, 2>> maxTrackChi2{
      owner,
      "max_track_chi2",
      {50, 5000},
      "a track with a larger chi2 is removed from its vertex: [first fit, second fit]",
      atLeast(0)};
  Parameter<int> minSplitNdof{owner, "split_min_ndof", 4, "minimum ndof of a vertex that may be split", atLeast(1)};
  Parameter<float> minSplitChi2{owner, "split_min_chi2", 9, "minimum chi2 / ndof of a vertex that may be split",
                                atLeast(0)};
  Parameter<int> maxSplitIterations{owner, "split_max_rounds", 20,
                                    "maximum number of iterations that reassign tracks in a split", between(1, 1000)};
  Parameter<float> minSplitSeparation{owner, "split_min_separation", 4,
                                      "minimum Δz² / variance between the two parts of a split", atLeast(0)};
};

/// A selected track. `z` is its zip, `weight` is 1 / `variance`, and `pt2` is pT².
struct alignas(16) VertexTrack {
  float z, variance, weight, pt2;
};

/// A vertex before the final sort. `weight` is the inverse variance of `z`.
struct WorkingVertex {
  QD_DEVICE int getNdof() const { return trackCount - 1; }

  Range span;  // contains all its tracks, and possibly tracks of other vertices
  int trackCount, firstTrack;
  float z, weight, chi2, sumPt2;
};

/// One event's scratch arrays. The selected tracks are sorted by z. There are never more vertices than tracks.
struct VertexEvent {
  static constexpr int kNoVertex = -1;

  struct Counts {
    int trackCount, vertexCount;
  };

  Counts* counts;
  VertexTrack* tracks;
  int* trackRows;      // by selected track: its row of `Tracks`
  int* vertexIndices;  // by selected track: its index in `vertices`, or `kNoVertex`
  WorkingVertex* vertices;
};

/// The scratch arrays of a batch, with one entry for each row of `tracks`.
class VertexWorkspace {
 public:
  VertexWorkspace(Batch& batch, const EventRanges& tracks)
      : offsets_(tracks.offsets),
        batchArrays_{.counts = batch.scratch<VertexEvent::Counts>(tracks.events),
                     .tracks = batch.scratch<VertexTrack>(tracks.capacity),
                     .trackRows = batch.scratch<int>(tracks.capacity),
                     .vertexIndices = batch.scratch<int>(tracks.capacity),
                     .vertices = batch.scratch<WorkingVertex>(tracks.capacity)} {}

  QD_DEVICE VertexEvent operator[](int event) const {
    const int first = offsets_[event];
    return {.counts = batchArrays_.counts + event,
            .tracks = batchArrays_.tracks + first,
            .trackRows = batchArrays_.trackRows + first,
            .vertexIndices = batchArrays_.vertexIndices + first,
            .vertices = batchArrays_.vertices + first};
  }

 private:
  const int* offsets_;
  VertexEvent batchArrays_;
};

}  // namespace quadrille::pixel
