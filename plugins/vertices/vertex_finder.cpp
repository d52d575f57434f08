// The module that finds the primary vertices along the beam. One block processes one event, in five steps: cluster the
// tracks, fit, split the vertices with a large chi2, fit again, and sort. The method `mixture` replaces the first four.
#include "clustering.h"
#include "mixture.h"
#include "quadrille/pixel/status_codes.h"
#include "vertex_fit.h"

namespace quadrille::pixel {

enum VertexStep : int { kCluster, kFirstFit, kSplit, kSecondFit, kSort };

struct VertexOrder {
  Arena& arena;
  int size;
  std::uint64_t* keys = arena.take<std::uint64_t>(size);
  int* outputRows = arena.take<int>(size);  // by working vertex: its row of `Vertices`
};

/// The kernel bodies of the five steps.
struct VertexKernels {
  /// Runs `steps`, a range of `VertexStep` before `kSort`, for event `eventIndex`.
  QD_DEVICE void runSteps(Block& block, int eventIndex, Range steps) const {
    const VertexEvent event = workspace[eventIndex];
    for (int step = steps.begin; step < steps.end; ++step) {
      if (step == kCluster) {
        clusterTracks(block, cuts, tracks[eventIndex], event);
      } else if (step == kSplit) {
        block.each(block.read(event.counts->vertexCount), [&](int vertex) { splitVertex(cuts, event, vertex); });
      } else {
        fitVertices(block, event, cuts.maxTrackChi2[step == kFirstFit ? 0 : 1]);
      }
    }
  }

  /// Appends the non-empty vertices to `part` by descending Σ pT², then by first track, and fills `trackVertices`.
  QD_DEVICE void writeVertices(Block& block, Part<Vertices>& part) const {
    const VertexEvent event = workspace[part.event];
    const Rows<TrackVertices> assignments = trackVertices[part.event];
    block.each(assignments.size(), [&](int row) { assignments->vertex[row] = VertexEvent::kNoVertex; });

    block.with<VertexOrder>(event.counts->vertexCount, [&](const VertexOrder& order) {
      const auto hasTracks = [&](int vertexIndex) { return event.vertices[vertexIndex].trackCount > 0; };
      const int count = block.scan(order.size, hasTracks, [&](int vertexIndex, int position) {
        const WorkingVertex& vertex = event.vertices[vertexIndex];
        if (hasTracks(vertexIndex))
          order.keys[position] =
              std::uint64_t(~math::toOrderedBits(vertex.sumPt2)) << 32U | unsigned(vertex.firstTrack);
      });
      block.sort(order.keys, count);

      part.append(block, count, [&](Rows<Vertices> rows) {
        block.each(count, [&](int row) {
          const int vertexIndex = event.vertexIndices[order.keys[row] & 0xffffffffU];
          const WorkingVertex vertex = event.vertices[vertexIndex];
          order.outputRows[vertexIndex] = row;
          rows->z[row] = vertex.z;
          rows->zError[row] = 1 / math::sqrt(vertex.weight);
          rows->chi2[row] = vertex.chi2;
          rows->ndof[row] = vertex.getNdof();
          rows->sumPt2[row] = vertex.sumPt2;
        });
        block.each(event.counts->trackCount, [&](int i) {
          if (event.vertexIndices[i] != VertexEvent::kNoVertex)
            assignments->vertex[event.trackRows[i]] = order.outputRows[event.vertexIndices[i]];
        });
      });
    });
  }

  VertexCuts cuts;
  View<const Tracks> tracks;
  View<TrackVertices> trackVertices;
  VertexWorkspace workspace;
};

class VertexFinder : public Producer {
 public:
  VertexFinder() { declareLimit(this, getEventLimit(kTooManyTracks)); }

  void beginJob(const JobContext& /*job*/) override {
    if (kernelCount_ % 2 == 0)
      throw ConfigurationError("kernels must be 1, 3 or 5, got " + std::to_string(kernelCount_));
  }

  void produce(Batch& batch) const override {
    constexpr int kThreads = 512, kSharedBytes = 40 * 1024;
    constexpr double kVerticesPerTrack = 0.1;
    const View<const Tracks> tracks = batch[tracks_];
    const Failures::Writer failures = batch[failures_];
    // The run time can be quadratic in the track count.
    const int maxTracks = maxTracks_;
    const View<TrackVertices> assignments = makeRows(batch, trackVertices_, tracks.capacity, [=] QD_KERNEL(int event) {
      if (tracks.getRowCount(event) > maxTracks) failures.fail(event, kTooManyTracks);
      return tracks.getRowCount(event);
    });
    const VertexKernels vertexKernels{
        .cuts = cuts_, .tracks = tracks, .trackVertices = assignments, .workspace = VertexWorkspace(batch, tracks)};

    if (cuts_.method == ClusterMethod::mixture) {
      constexpr int kMixtureThreads = 256;
      makeByBlocks<kMixtureThreads, kSharedBytes>(
          batch, vertices_, kVerticesPerTrack * tracks.capacity, 1,
          [=, mixture = mixture_] QD_KERNEL(Block & block, Part<Vertices> & part) {
            findMixtureVertices(block, vertexKernels.cuts, mixture, tracks[part.event],
                                vertexKernels.workspace[part.event]);
            vertexKernels.writeVertices(block, part);
          });
      return;
    }

    // With 3 kernels, the two fits and the split share one launch. With 1, all steps run in the last launch.
    int nextStep = kCluster;
    for (const int end : {kFirstFit, kSplit, kSecondFit, kSort}) {
      if (kernelCount_ == 1 || (kernelCount_ == 3 && (end == kSplit || end == kSecondFit))) continue;
      const Range steps{std::exchange(nextStep, end), end};
      forEachBlock<kThreads, kSharedBytes>(
          batch, steps.begin == kCluster ? "cluster tracks" : "fit or split vertices", batch.events(),
          [=] QD_KERNEL(Block & block, int event) { vertexKernels.runSteps(block, event, steps); });
    }
    const Range remainingSteps{nextStep, kSort};
    makeByBlocks<kThreads, kSharedBytes>(batch, vertices_, kVerticesPerTrack * tracks.capacity, 1,
                                         [=] QD_KERNEL(Block & block, Part<Vertices> & part) {
                                           vertexKernels.runSteps(block, part.event, remainingSteps);
                                           vertexKernels.writeVertices(block, part);
                                         });
  }

 private:
  Input<Tracks> tracks_{this};
  Output<Vertices> vertices_{this};
  Output<TrackVertices> trackVertices_{this};
  Failures failures_{this};
  VertexCuts cuts_{this};
  MixtureParameters mixture_{this};
  Parameter<int> maxTracks_{this, "max_tracks", 15'000, "maximum track count; an event above it fails with status 7",
                            atLeast(0)};
  Parameter<int> kernelCount_{this, "kernels", 1,
                              "number of kernel launches for the five steps, 1, 3 or 5, with identical results",
                              between(1, 5)};
};

QUADRILLE_MODULE(VertexFinder, "Clusters tracks along the beam, and fits a vertex to each cluster.");

}  // namespace quadrille::pixel
