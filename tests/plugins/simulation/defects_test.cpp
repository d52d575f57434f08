#include <catch2/catch.hpp>

#include "model/builtin_detector.h"
#include "model/simulator.h"
#include "quadrille/pixel/truth.h"
#include "support/command.h"
#include "support/files.h"
#include "support/jobs.h"

namespace quadrille::simulation {
namespace {

const pixel::DetectorDescription& getIdealDetector() {
  static const pixel::DetectorDescription kDetector = pixel::describeDetector(makeBuiltinDetector());
  return kDetector;
}

std::vector<FiredPixel> simulatePixels(const DefectSettings& defects) {
  return Simulator(getIdealDetector(), {.seed = 4, .defects = defects}).simulate(0).pixels;
}

TEST_CASE("Misalignment displaces the true modules by the given sigma along each axis") {
  const Simulator simulator(getIdealDetector(), {.defects = {.misalignment = 0.005F}});
  double sumOfSquares = 0;
  for (int module = 0; module < pixel::kModuleCount; ++module) {
    sumOfSquares += math::square(norm(toVector(simulator.getDetector().modules[module].geometry.position) -
                                      toVector(getIdealDetector().modules[module].geometry.position)));
  }
  CHECK(std::sqrt(sumOfSquares / (3 * pixel::kModuleCount)) == Approx(0.005).epsilon(0.04));
}

TEST_CASE("Dead modules depend on the seed, and lose exactly their pixels") {
  const std::vector<bool> isDead = selectDeadModules(pixel::kModuleCount, 0.02F, 4);
  CHECK(std::ranges::count(isDead, true) == 37);
  CHECK(isDead != selectDeadModules(pixel::kModuleCount, 0.02F, 5));
  const auto isAlive = [&](const FiredPixel& fired) { return !isDead[fired.module]; };
  const std::vector<FiredPixel> pixels = simulatePixels({.deadModuleFraction = 0.02F});
  CHECK(std::ranges::all_of(pixels, isAlive));
  CHECK(std::ssize(pixels) == std::ranges::count_if(simulatePixels({}), isAlive));
}

TEST_CASE("Lost columns are entire columns of layer 0") {
  const auto countByColumn = [](const std::vector<FiredPixel>& pixels) {
    std::map<std::pair<int, int>, int> counts;
    for (const FiredPixel& fired : pixels) ++counts[{fired.module, fired.column}];
    return counts;
  };
  auto remainingCounts = countByColumn(simulatePixels({.lostColumnFraction = 0.15F}));
  int innerCount = 0, lostCount = 0;
  for (const auto& [column, pixelCount] : countByColumn(simulatePixels({}))) {
    const bool isInner = column.first < pixel::getFirstModule(1), isLost = remainingCounts[column] == 0;
    REQUIRE((isLost ? isInner : remainingCounts[column] == pixelCount));
    innerCount += int(isInner);
    lostCount += int(isLost);
  }
  CHECK(double(lostCount) / innerCount == Approx(0.15).margin(0.015));
}

TEST_CASE("A simulated directory has the dead modules and the beam slope, and gives the results of the source") {
  const testing::TemporaryDirectory directory;
  const std::string data = directory / "data";
  REQUIRE(testing::runQuadrille({"simulate", "--output", data, "--events", "2", "--heavy-ion", "20", "--dead-modules",
                                 "0.1", "--misalignment", "50", "--lost-columns", "0.15", "--set",
                                 "source.beam_slope=[0.001,-0.002]"})
              .status == 0);
  const pixel::StoredConditions conditions = pixel::readConditions(data);
  CHECK(conditions.beamSpot.dxdz == 0.001F);
  CHECK(conditions.beamSpot.dydz == -0.002F);
  CHECK(conditions.modules[7].position == getIdealDetector().modules[7].geometry.position);
  const std::vector<bool> isDead = selectDeadModules(pixel::kModuleCount, 0.1F, 1);
  CHECK(std::ranges::all_of(conditions.cabling, [&](const pixel::CablingSlot& slot) {
    return !slot.isCabled() || slot.bad == isDead[slot.module];
  }));
  CHECK_THAT(testing::runQuadrille({"--data", data, "--validation"}).out, Catch::Contains("All 2 events passed"));
}

TEST_CASE("The collisions follow the slope of the beam") {
  Workflow workflow = testing::parseWorkflow(
      "source = {type = 'simulation/Events', events = 1, pileup = 30, beam_slope = [0.01, -0.005]}");
  int collisionCount = 0;
  testing::addCallbackSink<pixel::TrueVertices>(workflow, [&](const Event&, auto collisions) {
    for (; collisionCount < collisions.size(); ++collisionCount) {
      CHECK(collisions->x[collisionCount] == Approx(0.01 * collisions->z[collisionCount]).margin(0.007));
      CHECK(collisions->y[collisionCount] == Approx(-0.005 * collisions->z[collisionCount]).margin(0.007));
    }
  });
  testing::runJob(workflow, testing::makeOptions("cpu"));
  CHECK(collisionCount > 10);
}

}  // namespace
}  // namespace quadrille::simulation
