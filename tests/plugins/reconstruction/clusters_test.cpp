// Compares the cluster finder with a flood fill, on random pixel patterns.
#include <catch2/catch.hpp>
#include <map>
#include <random>

#include "quadrille/pixel/detector.h"
#include "quadrille/pixel/products.h"
#include "stub_producer.h"
#include "support/detectors.h"

namespace quadrille::testing {
namespace {

using namespace pixel;

using PixelAddress = std::array<int, 3>;  // module, column, row
using Pattern = std::map<PixelAddress, std::uint32_t>;
/// Module, charge, then for rows and for columns: low, high, and the charge at each.
using Cluster = std::array<std::int64_t, 10>;

/// Returns patches of random density, some at a module's edge. Event 0 also has a serpentine, a checkerboard and a
/// completely filled module.
Pattern makePattern(std::int64_t eventIndex) {
  std::minstd_rand random(eventIndex + 1);
  Pattern pattern;
  const auto fillSquare = [&](int module, PixelAddress corner, int size, auto isSet) {
    for (int column = std::max(corner[1], 0); column < std::min(corner[1] + size, kColumnsPerModule); ++column) {
      for (int row = std::max(corner[2], 0); row < std::min(corner[2] + size, kRowsPerModule); ++row) {
        if (isSet(column, row))
          pattern[{module, column, row}] = 100 + random() % (size == kColumnsPerModule ? 200000 : 5000);
      }
    }
  };
  for (int patch = 0; patch < 60; ++patch) {
    const unsigned density = random() % 100;
    const PixelAddress corner{0, int(random() % (kColumnsPerModule + 20)) - 20,
                              int(random() % (kRowsPerModule + 20)) - 20};
    fillSquare(90 + int(random() % 12), corner, int(random() % 25), [&](int, int) { return random() % 100 < density; });
  }
  if (eventIndex > 0) return pattern;
  fillSquare(200, {}, kColumnsPerModule,
             [](int column, int row) { return row % 2 == 0 || column == (row % 4 == 1 ? 0 : kColumnsPerModule - 1); });
  fillSquare(201, {}, kColumnsPerModule, [](int column, int row) { return (column + row) % 2 == 0; });
  fillSquare(kModuleCount - 1, {}, kColumnsPerModule, [](int, int) { return true; });
  return pattern;
}

std::vector<Cluster> findClustersByFloodFill(Pattern unvisited, int layer0ModuleCount = getFirstModule(1)) {
  std::vector<Cluster> clusters;
  while (!unvisited.empty()) {
    std::vector<Pattern::node_type> members;
    members.push_back(unvisited.extract(unvisited.begin()));
    std::map<int, std::int64_t> byRow, byColumn;
    std::int64_t charge = 0;
    for (std::size_t next = 0; next < members.size(); ++next) {
      const auto [module, column, row] = members[next].key();
      byRow[row] += members[next].mapped();
      byColumn[column] += members[next].mapped();
      charge += members[next].mapped();
      for (int step = 0; step < 9; ++step) {
        if (auto neighbour = unvisited.extract({module, column + step / 3 - 1, row + step % 3 - 1}))
          members.push_back(std::move(neighbour));
      }
    }
    const int module = members[0].key()[0];
    if (charge <= (module < layer0ModuleCount ? 2000 : 4000)) continue;
    clusters.push_back({module, charge, byRow.begin()->first, byRow.rbegin()->first, byRow.begin()->second,
                        byRow.rbegin()->second, byColumn.begin()->first, byColumn.rbegin()->first,
                        byColumn.begin()->second, byColumn.rbegin()->second});
  }
  return clusters;
}

Cluster getCluster(const Rows<const Clusters>& rows, int row) {
  return {rows->module[row],         rows->charge[row],          rows->low[row][0], rows->high[row][0],
          rows->chargeAtLow[row][0], rows->chargeAtHigh[row][0], rows->low[row][1], rows->high[row][1],
          rows->chargeAtLow[row][1], rows->chargeAtHigh[row][1]};
}

TEST_CASE("The clusters are the connected components of the digis") {
  Workflow workflow = parseWorkflow(
      "", {"source.type=testing/Generate", "source.events=12", "clusters.type=raw_to_cluster/ClusterFinder"});
  addDetector(workflow, makeBlankPhase1Detector());
  addStubProducer<Digis>(workflow, [](Event& event, const Output<Digis>& output) {
    const Pattern pattern = makePattern(event.inputIndex());
    const auto digis = event.make(output, int(pattern.size()));
    int row = 0;
    for (const auto& [address, charge] : pattern) {
      digis->module[row] = address[0];
      digis->column[row] = address[1];
      digis->row[row] = address[2];
      digis->charge[row++] = charge;
    }
  });
  addCallbackSink<Clusters>(workflow, [](const Event& event, const Rows<const Clusters>& clusters) {
    std::vector<Cluster> actual(clusters.size());
    for (int row = 0; row < clusters.size(); ++row) actual[row] = getCluster(clusters, row);
    INFO("event " << event.inputIndex());
    CHECK(actual.size() > 50);
    CHECK((actual == findClustersByFloodFill(makePattern(event.inputIndex()))));
  });
  CHECK(runJob(workflow, makeOptions(GENERATE(from_range(getBackends())))).eventCount == 12);
}

TEST_CASE("Clusters are found in the maximum number of modules of the maximum size, and each digi knows its cluster") {
  DetectorDescription detector;
  const DetectorDescription::Module module{.sensor = {.pixelCount = {kMaxPixelsPerAxis, kMaxPixelsPerAxis}}};
  detector.addLayer(std::vector(kMaxModuleCount, module), true, 0, 0);
  // Patches in the corners of the modules at both ends of the key's groups, and of random modules.
  std::minstd_rand random(1);
  Pattern pattern;
  for (int patch = 0; patch < 400; ++patch) {
    const int moduleIndex = patch < 20    ? kMaxModuleCount - 1 - patch % 2
                            : patch < 100 ? 62 + patch % 4
                                          : int(random() % kMaxModuleCount);
    const auto drawCorner = [&] { return random() % 2 == 0 ? 0 : kMaxPixelsPerAxis - 5; };
    const int column = drawCorner(), row = drawCorner();
    for (int pixel = 0; pixel < 6; ++pixel)
      pattern[{moduleIndex, column + int(random() % 5), row + int(random() % 5)}] = 100 + random() % 3000;
  }

  ModuleTest test("raw_to_cluster/ClusterFinder");
  giveDetector(test, detector);
  const Rows<Digis> digis = test.give<Digis>({0, int(pattern.size())})[1];
  for (int row = 0; const auto& [address, charge] : pattern) {
    std::tie(digis->module[row], digis->column[row], digis->row[row]) = std::tuple_cat(address);
    digis->charge[row++] = charge;
  }
  test.run();
  const auto clusters = test.output<Clusters>()[1];
  const auto assignments = test.output<DigiClusters>()[1];
  std::vector<Cluster> actual(clusters.size());
  for (int row = 0; row < digis.size(); ++row) {
    if (assignments->cluster[row] >= 0) actual.at(assignments->cluster[row])[1] += digis->charge[row];
  }
  for (int row = 0; row < clusters.size(); ++row) {
    REQUIRE(actual[row][1] == clusters->charge[row]);
    actual[row] = getCluster(clusters, row);
  }
  CHECK(actual.size() > 400);
  CHECK(actual == findClustersByFloodFill(pattern, kMaxModuleCount));
}

}  // namespace
}  // namespace quadrille::testing
