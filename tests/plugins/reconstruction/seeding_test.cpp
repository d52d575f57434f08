// The candidate finder on small constructed events. Each expected result follows from the rules in
// docs/reconstruction.md and the default cuts. Lengths are in cm.
#include <catch2/catch.hpp>
#include <cmath>
#include <numbers>
#include <set>

#include "quadrille/module_test.h"
#include "quadrille/pixel/detector.h"
#include "quadrille/pixel/products.h"
#include "support/detectors.h"

namespace quadrille::testing {
namespace {

using namespace pixel;

constexpr double kRadiansPerPhiUnit = std::numbers::pi / 32768;
/// The size of a cluster at a module's edge, to which no cut applies.
constexpr int kEdgeSize = -8;

struct SeedingHit {
  int layer;
  double x, y = 0, z = 0;
  int sizeY = kEdgeSize;
  int moduleInLayer = 0;
};

using HitLists = std::vector<std::vector<int>>;

struct SeedingResult {
  int doubletCount = 0;
  HitLists candidates;  // in the order of the table
  HitLists duplicates;  // the candidates that are flagged
};

/// Runs the candidate finder on one event. Requires that `hits` are sorted by layer and module.
SeedingResult runSeeding(const std::vector<SeedingHit>& hits, const std::vector<std::string>& settings = {}) {
  ModuleTest test("tracks/CandidateFinder", settings);
  static const DetectorDescription kDetector = makeBlankPhase1Detector();
  giveDetector(test, kDetector);
  const Rows<Hits> rows = test.give<Hits>({int(hits.size())})[0];
  for (int row = 0; row < rows.size(); ++row) {
    const SeedingHit& hit = hits[row];
    rows->module[row] = getFirstModule(hit.layer) + hit.moduleInLayer;
    rows->sizeY[row] = std::int16_t(hit.sizeY);
    rows->x[row] = float(hit.x);
    rows->y[row] = float(hit.y);
    rows->z[row] = float(hit.z);
  }
  test.run();

  SeedingResult result{.doubletCount = test.output<Doublets>()[0].size()};
  const auto candidates = test.output<Candidates>()[0];
  for (int row = 0; row < candidates.size(); ++row) {
    const TrackHits& candidate = candidates->hits[row];
    result.candidates.emplace_back(candidate.begin(), candidate.begin() + countHits(candidate));
    if (candidates->duplicate[row] != 0) result.duplicates.push_back(result.candidates.back());
  }
  return result;
}

bool isDoublet(const SeedingHit& inner, const SeedingHit& outer, const std::vector<std::string>& settings = {}) {
  return runSeeding({inner, outer}, settings).doubletCount == 1;
}

/// Requires that both adjacent pairs of the three `hits` are doublets, and that the first is on a starting pair.
bool isLink(const std::vector<SeedingHit>& hits, const std::vector<std::string>& settings = {}) {
  REQUIRE(isDoublet(hits[0], hits[1], settings));
  REQUIRE(isDoublet(hits[1], hits[2], settings));
  return runSeeding(hits, settings).candidates == HitLists{{0, 1, 2}};
}

/// `phi` is in units of π / 32768.
SeedingHit makePolarHit(int layer, double r, double phi) {
  return {.layer = layer, .x = r * std::cos(phi * kRadiansPerPhiUnit), .y = r * std::sin(phi * kRadiansPerPhiUnit)};
}

/// Returns a hit at φ = 0.
SeedingHit makeRZHit(int layer, double r, double z, int sizeY = kEdgeSize) {
  return {.layer = layer, .x = r, .z = z, .sizeY = sizeY};
}

/// Returns the hits in the first `layerCount` barrel layers of a track from the origin with `curvature`, at z = 0.
std::vector<SeedingHit> makeBarrelTrack(int layerCount, double curvature) {
  constexpr std::array kRadii{3.0, 7.0, 11.0, 16.0};
  std::vector<SeedingHit> hits(layerCount);
  for (int layer = 0; layer < layerCount; ++layer)
    hits[layer] = makePolarHit(layer, kRadii[layer], std::asin(kRadii[layer] * curvature / 2) / kRadiansPerPhiUnit);
  return hits;
}

TEST_CASE("Doublets are built on exactly the 19 layer pairs", "[seeding]") {
  const std::set<std::pair<int, int>> expected{{0, 1}, {0, 2}, {0, 4}, {0, 5}, {0, 7}, {0, 8}, {1, 2},
                                               {1, 3}, {1, 4}, {1, 7}, {2, 3}, {2, 4}, {2, 7}, {4, 5},
                                               {4, 6}, {5, 6}, {7, 8}, {7, 9}, {8, 9}};
  for (int inner = 0; inner < kLayerCount; ++inner) {
    for (int outer = inner; outer < kLayerCount; ++outer) {
      CAPTURE(inner, outer);
      CHECK(isDoublet(makeRZHit(inner, 3, 0), makeRZHit(outer, 7, 0), {"min_inner_z=-1", "max_inner_z=1"}) ==
            expected.contains({inner, outer}));
    }
  }
}

TEST_CASE("The layer pairs are settings, and a cut can have one value for all of them", "[seeding]") {
  const std::vector<std::string> settings{"inner_layers=[1, 3]", "outer_layers=[3, 9]", "pairs=[0, 1]",
                                          "starting_pairs=0",    "max_delta_phi=500",   "min_inner_z=-1",
                                          "max_inner_z=1",       "max_delta_r=[5, 3]"};
  CHECK(isDoublet(makeRZHit(1, 3, 0), makeRZHit(3, 7, 0), settings));
  CHECK(isDoublet(makeRZHit(3, 3, 0), makeRZHit(9, 5, 0), settings));
  CHECK_FALSE(isDoublet(makeRZHit(3, 3, 0), makeRZHit(9, 7, 0), settings));
  CHECK_FALSE(isDoublet(makeRZHit(0, 3, 0), makeRZHit(1, 7, 0), settings));
}

TEST_CASE("Layer pairs that the candidate finder cannot use are refused by name", "[seeding]") {
  const auto [setting, message] = GENERATE(table<std::string, std::string>(
      {{"outer_layers=[1, 2, 3, 4, 5, 6]", "allow chains of 7 hits, but the limit is 6"},
       {"outer_layers=[1, 2, 3, 4, 5, 10]", "layer pair 5 has the layers 5 and 10; expected two of the detector's 10"},
       {"outer_layers=[1, 2, 3, 4, 5, 0]", "layer pair 5 has the inner layer 5; expected less than its outer layer 0"},
       {"outer_layers=[1, 2]", "outer_layers has 2 entries; expected one, or the 6 of inner_layers"}}));
  CHECK_THROWS_WITH(runSeeding({}, {"inner_layers=[0, 1, 2, 3, 4, 5]", "pairs=[0, 1, 2, 3, 4, 5]", "starting_pairs=0",
                                    "max_delta_phi=500", "min_inner_z=-1", "max_inner_z=1", "max_delta_r=5", setting}),
                    Catch::Contains(message));
}

TEST_CASE("The doublet cut on delta phi is inclusive and wraps around at pi", "[seeding]") {
  // Layers 0–1 allow 522 units. With Δr = 6, the pT cut allows 714.
  const int sign = GENERATE(1, -1), innerPhi = GENERATE(0, 32768 - 100);
  const SeedingHit inner = makePolarHit(0, 3, sign * innerPhi);
  CHECK(isDoublet(inner, makePolarHit(1, 9, sign * (innerPhi + 522))));
  CHECK_FALSE(isDoublet(inner, makePolarHit(1, 9, sign * (innerPhi + 523))));
}

TEST_CASE("A doublet must be compatible with a pT of 0.5 GeV", "[seeding]") {
  // Δφ ≤ Δr / √(87.78² − r_i r_o) = 4 / 87.66 rad = 475.9 units.
  CHECK(isDoublet(makePolarHit(0, 3, 0), makePolarHit(1, 7, 475)));
  CHECK_FALSE(isDoublet(makePolarHit(0, 3, 0), makePolarHit(1, 7, 477)));
}

TEST_CASE("The doublet cut on the inner z includes both ends of its range", "[seeding]") {
  // Layers 0–1 allow [−20, 20], and layers 0–4 allow [0, 30].
  const double sign = GENERATE(1, -1);
  CHECK(isDoublet(makeRZHit(0, 3, sign * 20), makeRZHit(1, 6, sign * 40)));
  CHECK_FALSE(isDoublet(makeRZHit(0, 3, sign * 20.01), makeRZHit(1, 6, sign * 40)));
  CHECK(isDoublet(makeRZHit(0, 3, 0), makeRZHit(4, 11, 30)));
  CHECK_FALSE(isDoublet(makeRZHit(0, 3, -0.01), makeRZHit(4, 11, 30)));
}

TEST_CASE("The delta r of a doublet must be between 0 and the maximum of its layer pair", "[seeding]") {
  // Layers 0–4 allow 9. Each pair of hits points to within 0.1 of the origin.
  CHECK(isDoublet(makeRZHit(0, 3, 8), makeRZHit(4, 12, 32)));
  CHECK_FALSE(isDoublet(makeRZHit(0, 3, 8), makeRZHit(4, 12.01, 32)));
  CHECK_FALSE(isDoublet(makeRZHit(0, 6, 16), makeRZHit(4, 3, 8)));
}

TEST_CASE("A doublet must point to within 12 cm of the beam spot", "[seeding]") {
  // The line through (r, z) = (3, 15) and (7, 19) reaches r = 0 at z = 12.
  const double sign = GENERATE(1, -1);
  CHECK(isDoublet(makeRZHit(0, 3, sign * 15), makeRZHit(1, 7, sign * 19)));
  CHECK_FALSE(isDoublet(makeRZHit(0, 3, sign * 15), makeRZHit(1, 7, sign * 18.99)));
}

TEST_CASE("The cluster sizes of a barrel doublet may differ by 28 from layer 0 and by 20 from other layers",
          "[seeding]") {
  const auto [layer, innerSize, outerSize, expected] =
      GENERATE(table<int, int, int, bool>({{0, 40, 68, true},
                                           {0, 40, 69, false},
                                           {0, 40, 12, true},
                                           {0, 40, 11, false},
                                           {1, 40, 60, true},
                                           {1, 40, 61, false},
                                           {0, kEdgeSize, 200, true},
                                           {0, 200, kEdgeSize, true}}));
  CAPTURE(layer, innerSize, outerSize);
  CHECK(isDoublet(makeRZHit(layer, 3, 0, innerSize), makeRZHit(layer + 1, 7, 0, outerSize)) == expected);
}

TEST_CASE("The inner cluster size of a barrel-to-disk doublet must match its slope and reach a minimum", "[seeding]") {
  // The expected size is 15.2 × slope, rounded: 61, 46 and 30 for the slopes 4, 3 and 2. It may be off by 20. The
  // minimum is 36 in layer 0 and 28 in layer 1.
  const auto [layer, slope, size, expected] = GENERATE(table<int, double, int, bool>({{0, 4, 41, true},
                                                                                      {0, 4, 40, false},
                                                                                      {0, 4, 81, true},
                                                                                      {0, 4, 82, false},
                                                                                      {0, 4, kEdgeSize, true},
                                                                                      {0, 3, 36, true},
                                                                                      {0, 3, 35, false},
                                                                                      {1, 2, 28, true},
                                                                                      {1, 2, 27, false}}));
  CAPTURE(layer, slope, size);
  CHECK(isDoublet(makeRZHit(layer, 6, 6 * slope, size), makeRZHit(4, 11, 11 * slope)) == expected);
  CHECK(isDoublet(makeRZHit(layer, 6, -6 * slope, size), makeRZHit(7, 11, -11 * slope)) == expected);
}

TEST_CASE("Without ideal conditions, cluster sizes are ignored only on the odd ladders of layer 0", "[seeding]") {
  const auto passesWithMismatchedSizes = [](int layer, int module, const char* setting) {
    return isDoublet({.layer = layer, .x = 3, .sizeY = 8, .moduleInLayer = module}, makeRZHit(layer + 1, 7, 0, 200),
                     {setting});
  };
  CHECK(passesWithMismatchedSizes(0, 8, "ideal_conditions=false"));
  CHECK_FALSE(passesWithMismatchedSizes(0, 7, "ideal_conditions=false"));
  CHECK_FALSE(passesWithMismatchedSizes(1, 8, "ideal_conditions=false"));
  CHECK_FALSE(passesWithMismatchedSizes(0, 8, "ideal_conditions=true"));
}

TEST_CASE("A link must be aligned in r-z, with a wider tolerance on the disks", "[seeding]") {
  // The middle hit may be off the line through the others by Δz ≤ θ √D / 0.9.
  // In the barrel, θ = 0.002 and D = 8², so Δz ≤ 0.01778.
  CHECK(isLink({makeRZHit(0, 3, 0), makeRZHit(1, 7, 0.0176), makeRZHit(2, 11, 0)}));
  CHECK_FALSE(isLink({makeRZHit(0, 3, 0), makeRZHit(1, 7, 0.0179), makeRZHit(2, 11, 0)}));
  // On the disks, θ = 0.003 and D = 6² + 24², so Δz ≤ 0.08246.
  CHECK(isLink({makeRZHit(4, 6, 24), makeRZHit(5, 9, 36.082), makeRZHit(6, 12, 48)}));
  CHECK_FALSE(isLink({makeRZHit(4, 6, 24), makeRZHit(5, 9, 36.083), makeRZHit(6, 12, 48)}));
}

TEST_CASE("The curvature of a link must not exceed 0.03284 per cm", "[seeding]") {
  // The default doublet cuts reject such tracks already.
  const std::vector<std::string> settings{"doublet_min_pt=0", "max_delta_phi=2000"};
  const double sign = GENERATE(1, -1);
  CHECK(isLink(makeBarrelTrack(3, sign * 0.0328), settings));
  CHECK_FALSE(isLink(makeBarrelTrack(3, sign * 0.0329), settings));
}

TEST_CASE("A straight link must pass the beam within 0.15 cm from layer 0 and 0.25 cm from other layers", "[seeding]") {
  const auto [layer, y, expected] = GENERATE(table<int, double, bool>(
      {{0, 0.149, true}, {0, 0.151, false}, {0, -0.151, false}, {1, 0.249, true}, {1, 0.251, false}}));
  CAPTURE(layer, y);
  CHECK(isLink({{layer, 7, y}, {layer + 1, 11, y}, {layer + 2, 16, y}}) == expected);
}

/// Returns a hit of layer 0 whose doublet to the point (7, 0, 0) has the given `angle` to the x axis.
SeedingHit makeOverlapHit(int module, double x, double angle) {
  return {.layer = 0, .x = x, .y = (7 - x) * std::tan(angle), .moduleInLayer = module};
}

/// Appends hits at x = 7 and x = 11 to `innerHits`, and returns the candidates.
HitLists findOverlapCandidates(std::vector<SeedingHit> innerHits, const std::vector<std::string>& settings = {}) {
  innerHits.insert(innerHits.end(), {makeRZHit(1, 7, 0), makeRZHit(2, 11, 0)});
  return runSeeding(innerHits, settings).candidates;
}

TEST_CASE("The fishbone kills the longer of two aligned doublets", "[seeding]") {
  // cos² α ≥ 0.99999 means α ≤ 0.003162.
  CHECK(findOverlapCandidates({makeOverlapHit(0, 3, 0.0031), makeOverlapHit(8, 3.3, 0)}) == HitLists{{1, 2, 3}});
  CHECK(findOverlapCandidates({makeOverlapHit(0, 3.3, 0), makeOverlapHit(8, 3, 0.0031)}) == HitLists{{0, 2, 3}});
  CHECK(findOverlapCandidates({makeOverlapHit(0, 3, 0.0032), makeOverlapHit(8, 3.3, 0)}) ==
        HitLists{{0, 2, 3}, {1, 2, 3}});
}

TEST_CASE("The fishbone keeps aligned doublets that start on the same module", "[seeding]") {
  CHECK(findOverlapCandidates({makeOverlapHit(0, 3, 0), makeOverlapHit(0, 3.3, 0)}) == HitLists{{0, 2, 3}, {1, 2, 3}});
}

TEST_CASE("A killed doublet still kills a longer one", "[seeding]") {
  // `middle` is aligned with both others, which are not aligned with each other.
  const SeedingHit longest = makeOverlapHit(0, 3, 0.005), middle = makeOverlapHit(8, 3.2, 0.0025),
                   shortest = makeOverlapHit(16, 3.4, 0);
  CHECK(findOverlapCandidates({longest, shortest}) == HitLists{{0, 2, 3}, {1, 2, 3}});
  CHECK(findOverlapCandidates({longest, middle, shortest}) == HitLists{{2, 3, 4}});
}

TEST_CASE("A doublet without a link kills no other doublet", "[seeding]") {
  // The angle is 0.008 / 3.7 = 0.0022. Hit 1 has a link up to z = 16.5 × max_theta, which is 0.033 by default.
  const std::vector<SeedingHit> hits{makeOverlapHit(0, 3, 0), {.layer = 0, .x = 3.3, .z = 0.008, .moduleInLayer = 8}};
  CHECK(findOverlapCandidates(hits) == HitLists{{1, 2, 3}});
  CHECK(findOverlapCandidates(hits, {"max_theta=0.0002"}) == HitLists{{0, 2, 3}});
}

TEST_CASE("Candidates that share a doublet with a longer candidate are duplicates", "[seeding]") {
  // The doublets are 0–1, 1–2, 2–3, 0–2 and 1–3. Those that end at one hit enclose 0.02 rad, so none is killed. The
  // chain 0–1–2 is no candidate, because it can be extended.
  const SeedingResult result = runSeeding(makeBarrelTrack(4, 0.01));
  CHECK(result.doubletCount == 5);
  CHECK(result.candidates == HitLists{{0, 1, 2, 3}, {0, 1, 3}, {0, 2, 3}, {1, 2, 3}});
  CHECK(result.duplicates == HitLists{{0, 1, 3}, {0, 2, 3}, {1, 2, 3}});
}

TEST_CASE("On a straight track, the fishbone kills the doublets that skip a layer", "[seeding]") {
  CHECK(runSeeding(makeBarrelTrack(4, 0)).candidates == HitLists{{0, 1, 2, 3}, {1, 2, 3}});
}

TEST_CASE("Candidates respect min_hits, pairs and starting_pairs", "[seeding]") {
  const std::vector<SeedingHit> hits = makeBarrelTrack(4, 0.01);
  CHECK(runSeeding(hits, {"min_hits=4"}).candidates == HitLists{{0, 1, 2, 3}});
  // Pair 0 is layers 0–1, pair 3 is layers 1–2, and pair 14 is layers 1–3.
  CHECK(runSeeding(hits, {"pairs=[0, 14]"}).candidates == HitLists{{0, 1, 3}});
  const SeedingResult fromLayer1 = runSeeding(hits, {"starting_pairs=[3]"});
  CHECK(fromLayer1.candidates == HitLists{{1, 2, 3}});
  CHECK(fromLayer1.duplicates.empty());
}

TEST_CASE("Each branch of a chain is a candidate, and branches of equal length are not duplicates", "[seeding]") {
  const SeedingResult result = runSeeding({{0, 3}, {1, 7}, {2, 11, 0}, {2, 11, 0.02}});
  CHECK(result.candidates == HitLists{{0, 1, 2}, {0, 1, 3}});
  CHECK(result.duplicates.empty());
}

TEST_CASE("A chain ends before a killed doublet", "[seeding]") {
  // Hits 2 and 3 are on overlapping modules, so doublet 3–4 kills doublet 2–4.
  const SeedingResult result =
      runSeeding({{0, 3}, {1, 7}, {2, 11}, {.layer = 2, .x = 11.3, .moduleInLayer = 8}, {3, 16}}, {"pairs=[0, 3, 8]"});
  CHECK(result.candidates == HitLists{{0, 1, 2}, {0, 1, 3, 4}, {1, 3, 4}});
  CHECK(result.duplicates == HitLists{{0, 1, 2}, {1, 3, 4}});
}

TEST_CASE("A chain through three barrel layers and three disks has six hits", "[seeding]") {
  // All hits are on the line z = 2r. The tails that start on layers 1 and 4 are candidates, but 2–4 is no starting
  // pair.
  const SeedingResult result = runSeeding({makeRZHit(0, 3, 6), makeRZHit(1, 7, 14), makeRZHit(2, 11, 22),
                                           makeRZHit(4, 14, 28), makeRZHit(5, 17, 34), makeRZHit(6, 20, 40)},
                                          {"pairs=[0, 3, 9, 6, 11]"});
  CHECK(result.candidates == HitLists{{0, 1, 2, 3, 4, 5}, {1, 2, 3, 4, 5}, {3, 4, 5}});
  CHECK(result.duplicates == HitLists{{1, 2, 3, 4, 5}, {3, 4, 5}});
}

}  // namespace
}  // namespace quadrille::testing
