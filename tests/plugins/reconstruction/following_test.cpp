// The track follower on ideal helices in barrels of cylinders. Lengths are in cm.
#include <catch2/catch.hpp>
#include <cmath>
#include <numbers>
#include <random>
#include <set>

#include "quadrille/pixel/products.h"
#include "support/detectors.h"

namespace quadrille::testing {
namespace {

using namespace pixel;
/// Each track as the labels of its hits, from the inside out.
using LabelLists = std::set<std::vector<int>>;

struct HelixParameters {
  double phi = 0, qOverPt = 0.5, cotTheta = 0.3, zip = 0;
};

class BarrelEvent {
 public:
  static constexpr int kModulesPerLayer = 64;

  /// The layers are `spacing` apart, from r = 3.
  explicit BarrelEvent(int layerCount, float spacing = 3) {
    for (int layer = 0; layer < layerCount; ++layer) radii_.push_back(3 + spacing * float(layer));
  }

  /// Adds a hit of `helix` on `layer`, at `depth` outside its radius, and returns its label. `moduleOffset` selects a
  /// neighbour of the nearest module.
  int addHit(const HelixParameters& helix, int layer, double depth = 0, int moduleOffset = 0) {
    const double r = radii_.at(layer) + depth, curvature = helix.qOverPt * 2 * kPtPerRadiusPerTesla;
    const double halfAngle = std::asin(curvature * r / 2), phi = helix.phi - halfAngle;
    const int module =
        (int(std::lround(phi / (2 * std::numbers::pi) * kModulesPerLayer)) + moduleOffset + 2 * kModulesPerLayer) %
        kModulesPerLayer;
    hits_.push_back({layer * kModulesPerLayer + module,
                     int(hits_.size()),
                     {float(r * std::cos(phi)), float(r * std::sin(phi)),
                      float(helix.zip + helix.cotTheta * 2 * halfAngle / curvature)}});
    return hits_.back().label;
  }

  /// Adds a hit of `helix` on each layer except those of `holes`, and returns their labels.
  std::vector<int> addTrack(const HelixParameters& helix, const std::set<int>& holes = {}) {
    std::vector<int> labels;
    for (int layer = 0; layer < std::ssize(radii_); ++layer) {
      if (!holes.contains(layer)) labels.push_back(addHit(helix, layer));
    }
    return labels;
  }

  LabelLists findCandidates(const std::vector<std::string>& settings = {}) {
    std::ranges::stable_sort(hits_, {}, &Hit::module);
    ModuleTest test("tracks/TrackFollower", settings);
    giveDetector(test, makeBarrelDetector(radii_, kModulesPerLayer));
    const auto hits = test.give<Hits>({0, int(hits_.size())})[1];
    const auto layers = test.give<HitLayers>({0, hits.size()})[1];
    for (int row = 0; row < hits.size(); ++row) {
      hits->module[row] = hits_[row].module;
      layers->layer[row] = hits_[row].module / kModulesPerLayer;
      std::tie(hits->x[row], hits->y[row], hits->z[row]) = std::tuple_cat(hits_[row].position);
      hits->varX[row] = hits->varY[row] = 1e-6F;
    }
    test.run();
    const auto candidates = test.output<CandidateHits>()[1];
    const auto toLabels = [&](const int* rows, int count) {
      std::vector<int> labels(count);
      std::transform(rows, rows + count, labels.begin(), [&](int row) { return hits_.at(row).label; });
      return labels;
    };
    LabelLists lists;
    for (int row = 0; row < candidates.size(); ++row) {
      CHECK(lists.insert(toLabels(candidates->allHits[row].data(), candidates->hitCount[row])).second);
      const TrackHits& fitHits = test.output<Candidates>()[1]->hits[row];
      lastFitHits = toLabels(fitHits.data(), countHits(fitHits));
      lastLayerCount = candidates->layerCount[row];
    }
    return lists;
  }

  std::vector<int> lastFitHits;
  int lastLayerCount = 0;

 private:
  struct Hit {
    int module, label;
    std::array<float, 3> position;
  };

  std::vector<float> radii_;
  std::vector<Hit> hits_;
};

TEST_CASE("The follower finds each of many random tracks once, with all its hits", "[following]") {
  std::mt19937 random(GENERATE(1, 2, 3));
  const auto draw = [&](double limit) { return std::uniform_real_distribution(-limit, limit)(random); };
  BarrelEvent event(8);
  LabelLists expected;
  for (int track = 0; track < 200; ++track)
    expected.insert(event.addTrack({draw(std::numbers::pi), draw(1.5), draw(1.5), draw(10)}));
  CHECK(event.findCandidates() == expected);
}

TEST_CASE("A track crosses the boundary of phi at pi", "[following]") {
  BarrelEvent event(6);
  const LabelLists expected{event.addTrack({.phi = std::numbers::pi + 0.02, .qOverPt = 1})};
  CHECK(event.findCandidates() == expected);
}

TEST_CASE("A track has up to 32 hits in a detector of 64 layers, and six spread ones are fitted", "[following]") {
  BarrelEvent event(kMaxLayerCount, 1);
  std::vector<int> labels = event.addTrack({});
  labels.resize(kMaxListedHits);
  CHECK(event.findCandidates({"seed_layers=3"}) == LabelLists{labels});
  CHECK(event.lastLayerCount == kMaxListedHits);
  CHECK(event.lastFitHits == std::vector{0, 6, 12, 18, 24, 31});
}

TEST_CASE("Following passes one layer without a hit in either direction, but not two", "[following]") {
  BarrelEvent event(11);
  const std::vector<int> withSingleHoles = event.addTrack({.phi = 1}, {1, 6});
  std::vector<int> withDoubleHole = event.addTrack({.phi = 2}, {6, 7});
  withDoubleHole.resize(6);
  CHECK(event.findCandidates() == LabelLists{withSingleHoles, withDoubleHole});
}

TEST_CASE("A hit on an overlapping module joins the track in order, but not a second hit on the same module",
          "[following]") {
  const int layer = GENERATE(0, 2, 4), moduleOffset = GENERATE(0, 1);
  BarrelEvent event(5);
  std::vector<int> labels = event.addTrack({});
  const int extraHit = event.addHit({}, layer, 0.003, moduleOffset);
  const LabelLists candidates = event.findCandidates();
  REQUIRE(candidates.size() == 1);
  CHECK(event.lastLayerCount == 5);
  CHECK(event.lastFitHits.size() == 5);
  if (moduleOffset == 0) {
    CHECK(candidates.begin()->size() == 5);
  } else {
    labels.insert(labels.begin() + layer + 1, extraHit);
    CHECK(*candidates.begin() == labels);
  }
}

TEST_CASE("Of two tracks with a common hit, the shorter survives only within max_shared_fraction", "[following]") {
  // The tracks meet on layer 0. The shorter has 5 hits.
  BarrelEvent event(7);
  const std::vector<int> longer = event.addTrack({.cotTheta = 0.5});
  std::vector<int> shorter = event.addTrack({.cotTheta = -0.5, .zip = 3}, {0, 5, 6});
  shorter.insert(shorter.begin(), longer[0]);
  CHECK(event.findCandidates({"max_shared_fraction=0.21"}) == LabelLists{longer, shorter});
  CHECK(event.findCandidates({"max_shared_fraction=0.19"}) == LabelLists{longer});
}

TEST_CASE("The follower's cuts on pT, z and layer count apply", "[following]") {
  const auto [setting, isFound] = GENERATE(table<std::string, bool>({{"min_pt=1.9", true},
                                                                     {"min_pt=2.1", false},
                                                                     {"max_z0_sigmas=1.5", true},
                                                                     {"max_z0_sigmas=1.3", false},
                                                                     {"min_layers=5", true},
                                                                     {"min_layers=6", false}}));
  BarrelEvent event(6);
  event.addTrack({.zip = 8}, {5});
  INFO(setting);
  CHECK(event.findCandidates({setting}).size() == std::size_t(isFound));
}

TEST_CASE("An event with too many triplets fails, and the follower skips it", "[following]") {
  BarrelEvent event(5);
  event.addTrack({});
  CHECK(event.findCandidates({"max_triplets=2"}).empty());
}

}  // namespace
}  // namespace quadrille::testing
