#include <quadrille/histogram.h>
#include <quadrille/kernels.h>
#include <quadrille/pixel/products.h>

#include "tables.h"

using namespace quadrille;

struct SelectTracks : Producer {
  Input<pixel::Tracks> tracksIn{this};
  Output<HardTracks> hardOut{this};
  Parameter<float> threshold{this, "min_pt", 2, "minimum pT of a track, in GeV", atLeast(0)};
  Histogram spectrum{this, "pt", {50, 0, 25}, "pT of the selected tracks, in GeV"};

  // The lambdas are kernels: they run on the CPU or the GPU, and may use only values captured by copy.
  void produce(Batch& batch) const override {
    const auto tracks = batch[tracksIn];
    const auto histogram = batch[spectrum];
    const float minPt = threshold;
    const double capacityEstimate = 100.0 * batch.events();  // an underestimate causes a rerun, and loses no rows
    selectRows(
        batch, hardOut, capacityEstimate, tracks,
        [=] QD_KERNEL(int event, int track) { return tracks[event]->pt[track] > minPt; },
        [=] QD_KERNEL(int event, int track, Rows<HardTracks> hard, int row) {
          hard->track[row] = track;
          hard->pt[row] = tracks[event]->pt[track];
          histogram.fill(hard->pt[row]);
        });
  }
};
QUADRILLE_MODULE(SelectTracks, "Lists the tracks above a threshold.");
