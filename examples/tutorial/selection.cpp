#include <quadrille/kernels.h>

using namespace quadrille;

struct Activity {
  static constexpr auto kName = "activity";
  Column<int, "tracks"> tracks;
  Column<float, "sum_pt", "GeV"> sumPt;
};

struct ActiveVertex : Producer {
  Input<Activity> activityIn{this};
  Decision decision{this};
  Parameter<float> threshold{this, "min_sum_pt", 20, "minimum summed pT of a vertex, in GeV", atLeast(0)};

  void produce(Batch& batch) const override {
    keepEvents(batch, decision, [activity = batch[activityIn], minSumPt = threshold] QD_KERNEL(int event) {
      for (int vertex = 0; vertex < activity[event].size(); ++vertex) {
        if (activity[event]->sumPt[vertex] >= minSumPt) return true;
      }
      return false;
    });
  }
};
QUADRILLE_MODULE(ActiveVertex, "Passes the events that have a vertex with a summed pT of at least min_sum_pt.");
