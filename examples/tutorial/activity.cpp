#include <quadrille/kernels.h>
#include <quadrille/pixel/products.h>
using namespace quadrille;
struct Activity {
  static constexpr auto kName = "activity";
  Column<int, "tracks"> tracks;
  Column<float, "sum_pt", "GeV"> sumPt;
};

struct SumTracks : Producer {
  Input<pixel::Tracks> tracksIn{this};
  Input<pixel::TrackVertices> linksIn{this};
  Input<pixel::Vertices> verticesIn{this};
  Output<Activity> activityOut{this};
  Parameter<float> threshold{this, "min_pt", 1, "pT above which a track is included, in GeV", atLeast(0)};
  void produce(Batch& batch) const override {
    const auto tracks = batch[tracksIn];
    const auto links = batch[linksIn];
    const auto out = makeLike(batch, activityOut, batch[verticesIn]);
    forEachRow(batch, "sum tracks", out, [=, minPt = threshold] QD_KERNEL(int event, int vertex) {
      int& count = out[event]->tracks[vertex] = 0;
      float& sum = out[event]->sumPt[vertex] = 0;
      for (int track = 0; track < tracks[event].size(); ++track) {
        const float pt = tracks[event]->pt[track];
        if (links[event]->vertex[track] == vertex && pt > minPt) count += 1, sum += pt;
      }
    });
  }
};
QUADRILLE_MODULE(SumTracks, "For each vertex, the number and summed pT of its tracks above a threshold.");
