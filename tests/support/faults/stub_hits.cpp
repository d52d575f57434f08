#include "stub_hits.h"

#include <cmath>
#include <numeric>

#include "checked_workflow.h"
#include "quadrille/host_source.h"
#include "quadrille/pixel/detector.h"
#include "quadrille/pixel/products.h"

namespace quadrille::testing {
namespace {

using namespace pixel;

class BundleSource : public HostSource {
 public:
  explicit BundleSource(std::vector<HitBundle> bundles) : bundles_(std::move(bundles)) {}

  std::int64_t events() const override { return std::ssize(bundles_); }

  void read(std::int64_t index, Event& event) const override {
    constexpr std::array<float, kBarrelLayerCount> kRadii{3, 6.8F, 10.9F, 16};
    const HitBundle& bundle = bundles_[index];
    const auto& copyCount = bundle.copyCountByLayer;
    const auto hits = event.make(hits_, std::accumulate(copyCount.begin(), copyCount.end(), 0));
    for (int row = 0, layer = 0, copy = 0; row < hits.size(); ++row, ++copy) {
      while (copy == copyCount.at(layer)) ++layer, copy = 0;
      const float radius = kRadii.at(layer), phi = bundle.phi + std::asin(radius * bundle.curvature / 2);
      hits->module[row] = getFirstModule(layer);
      hits->charge[row] = 20000;
      hits->sizeX[row] = hits->sizeY[row] = -8;  // marks an edge cluster, which bypasses the size cuts
      hits->localX[row] = hits->localY[row] = 0;
      hits->varX[row] = hits->varY[row] = bundle.variances.at(layer);
      hits->x[row] = radius * std::cos(phi);
      hits->y[row] = radius * std::sin(phi);
      hits->z[row] = radius * bundle.cotTheta + bundle.spacing * float(copy) + (layer % 3 == 0 ? bundle.zOffset : 0);
    }
  }

 private:
  std::vector<HitBundle> bundles_;
  Output<Hits> hits_{this};
};

class TrackSource : public HostSource {
 public:
  TrackSource(std::vector<int> trackCounts, float zSpacing)
      : trackCounts_(std::move(trackCounts)), zSpacing_(zSpacing) {}

  std::int64_t events() const override { return std::ssize(trackCounts_); }

  void read(std::int64_t index, Event& event) const override {
    const auto tracks = event.make(tracks_, trackCounts_[index]);
    for (int row = 0; row < tracks.size(); ++row) {
      tracks->hits[row] = {0, 1, 2, 3, -1, -1};
      tracks->zip[row] = 1.5F + zSpacing_ * float(row % 7 - 3);
      tracks->pt[row] = 2;
      tracks->tip[row] = tracks->cotTheta[row] = 0;
      tracks->covariance[row].fill(1e-4F);
    }
  }

 private:
  std::vector<int> trackCounts_;
  float zSpacing_;
  Output<Hits> hits_{this};
  Output<Tracks> tracks_{this};
};

}  // namespace

Workflow makeHitWorkflow(const std::vector<HitBundle>& bundles, const std::vector<std::string>& settings) {
  Workflow workflow = makeCheckedWorkflow(settings);
  for (const char* label : {"source", "digis", "clusters", "hits"}) workflow.remove(label);
  workflow.add("source", [=] { return std::make_unique<BundleSource>(bundles); });
  workflow.set("workflow.digest=['candidates', 'tracks', 'track_vertices', 'vertices']");
  return workflow;
}

Workflow makeTrackWorkflow(const std::vector<int>& trackCounts, float zSpacing,
                           const std::vector<std::string>& settings) {
  Workflow workflow = makeHitWorkflow({}, settings);
  for (const char* label : {"source", "candidates", "tracks", "checker"}) workflow.remove(label);
  workflow.add("source", [=] { return std::make_unique<TrackSource>(trackCounts, zSpacing); });
  workflow.set("workflow.digest=['track_vertices', 'vertices']");
  workflow.set("workflow.transfer=[]");
  return workflow;
}

}  // namespace quadrille::testing
