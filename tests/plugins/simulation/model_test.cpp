#include <catch2/catch.hpp>
#include <map>
#include <set>

#include "model/builtin_detector.h"
#include "model/readout.h"
#include "model/simulator.h"
#include "quadrille/module_test.h"
#include "quadrille/pixel/truth.h"
#include "support/files.h"

namespace quadrille::simulation {
namespace {

const pixel::StoredConditions& getDetector() {
  static const pixel::StoredConditions kDetector = makeBuiltinDetector();
  return kDetector;
}

constexpr float kField = 0.0114F;  // GeV/cm

RawEvent simulateRawEvent(const SimulatorSettings& settings, int index, WordOrder order = WordOrder::sorted,
                          const pixel::StoredConditions& detector = getDetector()) {
  const SimulatedEvent event = Simulator(pixel::describeDetector(detector), settings).simulate(index);
  CHECK(!event.pixels.empty());
  Random random(settings.seed, index, Stage::readout);
  return Readout(detector).encode(event.pixels, index + 1, order, random);
}

Helix drawHelix(Random& random, float minMomentum) {
  const Vector3 position = random.drawOnCircle(random.drawUniform(0, 2));
  const float momentum = minMomentum * series::exp(random.drawUniform(0, 8));
  const Vector3 direction = random.drawOnSphere();
  return Helix::fromParticle(
      {.species = kPion, .charge = random.drawIndex(3) - 1, .position = position, .momentum = momentum * direction},
      kField);
}

TEST_CASE("The simulation's exp, sin and cos agree with the C library") {
  Random random(1, 0, Stage::generation);
  for (int trial = 0; trial < 2000; ++trial) {
    const float x = random.drawUniform(-20, 20);
    CAPTURE(x);
    CHECK(series::exp(x) == Approx(std::exp(x)).epsilon(2e-6));
    CHECK(series::sinCos(x).sin == Approx(std::sin(x)).margin(2e-6));
    CHECK(series::sinCos(x).cos == Approx(std::cos(x)).margin(2e-6));
  }
}

TEST_CASE("Each random distribution has the expected mean and variance") {
  Random random(1, 2, Stage::transport);
  const auto checkMoments = [](auto draw, double mean, double variance) {
    constexpr int kDrawCount = 100'000;
    double sum = 0, sumOfSquares = 0;
    for (int trial = 0; trial < kDrawCount; ++trial) {
      const double deviation = double(draw()) - mean;
      sum += deviation;
      sumOfSquares += deviation * deviation;
    }
    CHECK(std::abs(sum / kDrawCount) < 4 * std::sqrt(variance / kDrawCount));
    CHECK(sumOfSquares / kDrawCount == Approx(variance).epsilon(0.03));
  };
  checkMoments([&] { return random.drawUniform(); }, 0.5, 1. / 12);
  checkMoments([&] { return random.drawNormal(); }, 0, 1);
  checkMoments([&] { return random.drawApproximateNormal(); }, 0, 1);
  checkMoments([&] { return random.drawGamma(3); }, 3, 3);
  checkMoments([&] { return random.drawPoisson(7.5F); }, 7.5, 7.5);
  checkMoments([&] { return random.drawOnSphere().y; }, 0, 1. / 3);
}

TEST_CASE("A helix reaches a cylinder at the computed length") {
  Random random(2, 0, Stage::transport);
  int reachedCount = 0;
  for (int trial = 0; trial < 1000; ++trial) {
    const Helix helix = drawHelix(random, 0.02F);
    if (transverseNorm(helix.direction) < 0.1F) continue;
    CAPTURE(trial);

    const float radius = random.drawUniform(2.5F, 16);
    const float length = helix.getLengthToCylinder(radius, 1);
    if (length == kUnreachable) {
      CHECK(2 * transverseNorm(helix.direction) / std::abs(helix.rotationRate) < radius + 2);
      continue;
    }
    ++reachedCount;
    CHECK(transverseNorm(helix.advance(length).position) == Approx(radius).epsilon(1e-4));
    CHECK(helix.advance(length).getRadialRate() > 0);
    CHECK(transverseNorm(helix.advance(length / 2).position) < radius);
  }
  CHECK(reachedCount > 700);
}

TEST_CASE("The true track parameters are those of the closest approach, from any point of the helix") {
  Random random(4, 0, Stage::transport);
  OwnedTable table(tableType<pixel::TrueParticles>(), {1});
  const auto rows = table.getView<pixel::TrueParticles>()[0];
  for (int trial = 0; trial < 500; ++trial) {
    const float phi = random.drawUniform(-3, 3), tip = random.drawUniform(-1, 1), zip = random.drawUniform(-9, 9);
    const float pt = 0.2F * series::exp(random.drawUniform(0, 6)), cotTheta = random.drawUniform(-5, 5);
    const Particle particle{kPion,
                            random.drawIndex(3) - 1,
                            {tip * std::sin(phi), -tip * std::cos(phi), zip},
                            pt * Vector3{std::cos(phi), std::sin(phi), cotTheta}};
    const Helix helix = Helix::fromParticle(particle, kField).advance(random.drawUniform(0, 20));
    pixel::setTrackParameters(
        rows, 0, {toArray(helix.position), toArray(norm(particle.momentum) * helix.direction), float(particle.charge)},
        kField);
    CAPTURE(trial);
    CHECK(rows->phi[0] == Approx(phi).margin(1e-5));
    CHECK(rows->tip[0] == Approx(tip).margin(1e-4));
    CHECK(rows->zip[0] == Approx(zip).margin(1e-4));
    CHECK(rows->qOverPt[0] == Approx(float(particle.charge) / pt));
    CHECK(rows->cotTheta[0] == Approx(cotTheta));
  }
}

TEST_CASE("A positive particle curves clockwise") {
  CHECK(Helix::fromParticle({kMuon, 1, {}, {1, 0, 0}, 0, true}, kField).advance(10).position.y ==
        Approx(-kField * 50).epsilon(0.01));
}

TEST_CASE("The lookup table finds every module that a track with pT = 0.5 GeV crosses") {
  const Layout layout(pixel::describeDetector(getDetector()));
  Random random(3, 0, Stage::transport);
  int crossingCount = 0;
  for (int trial = 0; trial < 1500; ++trial) {
    const Vector3 momentum = random.drawOnCircle(0.5F) + Vector3{0, 0, 0.5F * series::sinh(-2.5F + float(trial) / 300)};
    const Helix helix =
        Helix::fromParticle({kMuon, random.drawSign(), {0, 0, random.drawUniform(-5, 5)}, momentum, 0, true}, kField);
    const auto checkSurface = [&](const Surface& surface, float length) {
      if (surface.layer == Surface::kPassive || length < 0 || length > 60) return;
      const Helix atSurface = helix.advance(length);
      std::set<int> actual, expected;
      std::vector<SensorCrossing> crossings;
      layout.findCrossings(surface.layer, atSurface, crossings);
      for (const SensorCrossing& crossing : crossings) actual.insert(crossing.module);
      for (int module = pixel::getFirstModule(surface.layer); module < pixel::getFirstModule(surface.layer + 1);
           ++module) {
        const auto crossing = layout.findCrossing(module, atSurface);
        if (crossing && length + crossing->length > 0) expected.insert(module);
      }
      CAPTURE(trial, surface.layer);
      CHECK(actual == expected);
      crossingCount += int(expected.size());
    };
    for (const Surface& cylinder : layout.getCylinders())
      checkSurface(cylinder, helix.getLengthToCylinder(cylinder.coordinate, 1));
    for (const Surface& plane : layout.getPlanes())
      checkSurface(plane, (plane.coordinate - helix.position.z) / helix.direction.z);
  }
  CHECK(crossingCount > 4 * 1500);
}

TEST_CASE("Big pixels lie between chips, and at the ends of a row") {
  const auto findBigPixels = [](const pixel::BigPixels& axis, int pixelCount) {
    std::vector<int> bigPixels;
    CHECK(axis.getLowerEdge(0, pixelCount) == 0);
    for (int pixel = 0; pixel < pixelCount; ++pixel) {
      const int width = axis.getLowerEdge(pixel + 1, pixelCount) - axis.getLowerEdge(pixel, pixelCount);
      REQUIRE((width == 1 || width == 2));
      if (width == 2) bigPixels.push_back(pixel);
    }
    return bigPixels;
  };
  const auto [rows, columns] = pixel::describeDetector(getDetector()).properties.bigPixels;
  CHECK(findBigPixels(pixel::BigPixels(), pixel::kMaxPixelsPerAxis).empty());
  CHECK(findBigPixels(rows, pixel::kRowsPerModule) == std::vector{79, 80});
  CHECK(findBigPixels(columns, pixel::kColumnsPerModule) ==
        std::vector{0, 51, 52, 103, 104, 155, 156, 207, 208, 259, 260, 311, 312, 363, 364, 415});
}

TEST_CASE("The built-in detector cables each chip once") {
  std::map<std::pair<int, int>, int> slotCountByChip;
  for (const pixel::CablingSlot& slot : getDetector().cabling) {
    if (slot.isCabled()) ++slotCountByChip[{slot.module, slot.chip}];
  }
  CHECK(slotCountByChip.size() == 16 * pixel::kModuleCount);
  CHECK(std::ranges::all_of(slotCountByChip, [](const auto& entry) { return entry.second == 1; }));
}

TEST_CASE("The built-in modules have the ids, positions and orientations of the CMS modules") {
  const auto data = testing::getTestDataDirectory();
  const pixel::StoredConditions cms = pixel::readConditions(data / "cms-ttbar");
  for (int index = 0; index < pixel::kModuleCount; ++index) {
    const pixel::ModuleGeometry &builtin = getDetector().modules[index], &reference = cms.modules[index];
    CAPTURE(index);
    REQUIRE(builtin.rawId == reference.rawId);
    REQUIRE(norm(toVector(builtin.position) - toVector(reference.position)) < 0.3F);
    REQUIRE(dot(toVector(builtin.u), toVector(reference.u)) > 0.99F);
    REQUIRE(dot(toVector(builtin.v), toVector(reference.v)) > 0.99F);
    REQUIRE(std::hypot(builtin.shift[0] - reference.shift[0], builtin.shift[1] - reference.shift[1]) < 3e-4F);
  }
}

TEST_CASE("An event depends only on the seed and its index") {
  const auto simulateWords = [](std::uint64_t seed, int index) {
    return simulateRawEvent({.seed = seed, .generator = {.pileup = 3}}, index).words;
  };
  const auto words = simulateWords(5, 1);
  CHECK(words != simulateWords(5, 0));
  CHECK(words != simulateWords(6, 1));
  CHECK(words == simulateWords(5, 1));
}

TEST_CASE("Every word order contains the same words") {
  const auto simulatePayloads = [](WordOrder order) {
    const RawEvent raw = simulateRawEvent({.generator = {.pileup = 10}}, 0, order);
    std::vector<std::vector<std::uint32_t>> payloads;
    for (const auto& [fed, start, size] : raw.fragments) {
      std::erase(payloads.emplace_back(&raw.words[start / 4 + 2], &raw.words[(start + size) / 4 - 2]), 0);
    }
    return payloads;
  };
  const auto sorted = simulatePayloads(WordOrder::sorted), byChip = simulatePayloads(WordOrder::detector);
  const auto shuffled = simulatePayloads(WordOrder::shuffled);
  CHECK(sorted != byChip);
  CHECK(sorted != shuffled);
  for (std::size_t fed = 0; fed < sorted.size(); ++fed) {
    CHECK_THAT(byChip[fed], Catch::UnorderedEquals(sorted[fed]));
    CHECK_THAT(shuffled[fed], Catch::UnorderedEquals(sorted[fed]));
    CHECK(std::is_sorted(byChip[fed].begin(), byChip[fed].end(), [](auto a, auto b) { return a >> 21U < b >> 21U; }));
  }
}

TEST_CASE("Masked chips and dead pixels give no words") {
  pixel::StoredConditions faulty = getDetector();
  const int fault = GENERATE(0, 1, 2);
  for (pixel::CablingSlot& slot : faulty.cabling) {
    slot.bad = fault == 0;
    slot.skip = fault == 1;
  }
  if (fault == 2) std::fill(faulty.gainCodes.begin(), faulty.gainCodes.end(), faulty.gainScale.deadCode);
  const auto fragments = simulateRawEvent({.generator = {.pileup = 1}}, 0, WordOrder::sorted, faulty).fragments;
  CHECK(std::ranges::all_of(fragments, [](const auto& fragment) { return fragment.size == 16; }));
}

}  // namespace
}  // namespace quadrille::simulation
