// Reconstructs simulated events. Only the comparison with the published counts needs external data.
#include <catch2/catch.hpp>
#include <cmath>
#include <random>

#include "quadrille/pixel/products.h"
#include "quadrille/pixel/truth.h"
#include "support/files.h"
#include "support/jobs.h"

namespace quadrille::testing {
namespace {

using namespace pixel;

Workflow makeSimulationWorkflow(const std::vector<std::string>& settings, const std::string& base = "triplets") {
  return parseWorkflow("workflow.extends = '" + base + R"('
                    source.type = 'simulation/Events'
                    conditions.type = 'simulation/Detector')",
                       settings);
}

TEST_CASE("The digest does not depend on word order, threads, streams, batch, backend or vector level") {
  std::mt19937 random(GENERATE(1, 2, 3, 4));
  const auto pickRandom = [&](const std::vector<std::string>& names) { return names[random() % names.size()]; };
  const std::string workflow = pickRandom({"triplets", "quadruplets"});
  std::vector<std::string> settings{"source.events=7", "source.seed=" + std::to_string(random()),
                                    "source.pileup=" + std::to_string(random() % 80)};
  JobOptions referenceOptions = makeOptions("cpu");
  referenceOptions.digest = true;
  referenceOptions.threadCount = 1;
  const auto expected = runJob(makeSimulationWorkflow(settings, workflow), referenceOptions).digest;
  REQUIRE(expected);

  for (const std::string order : {"sorted", "detector", "shuffled"}) {
    const std::string backend = pickRandom(getBackends());
    JobOptions options = makeOptions(backend, random());
    options.digest = true;
    options.threadCount = 1 + random() % 4;
    options.streamCount = 1 + random() % 4;
    options.batch = 1 + random() % 8;
    options.level = pickRandom(getBuiltLevels());
    settings.push_back("source.word_order=" + order);
    CAPTURE(workflow, settings, backend, *options.threadCount, *options.streamCount, *options.batch, options.level);
    CHECK(runJob(makeSimulationWorkflow(settings, workflow), options).digest == expected);
  }
  settings.emplace_back("source.seed=0");
  CHECK(runJob(makeSimulationWorkflow(settings, workflow), referenceOptions).digest != expected);
}

TEST_CASE("Reconstructed hits match the muon's true crossings") {
  Workflow workflow = makeSimulationWorkflow({"source.events=500", "source.signal=muon", "source.pileup=0"});
  int crossingCount = 0, matchCount = 0;
  std::array<double, 2> offsetSums{};
  addCallbackSink<Errors, Hits, TrueHits, TrueParticles>(workflow, [&](const Event&, auto errors, auto hits, auto truth,
                                                                       auto particles) {
    REQUIRE(errors.size() == 0);
    REQUIRE(std::abs(particles->pdgId[0]) == 13);
    for (int crossing = 0; crossing < truth.size() && truth->particle[crossing] == 0; ++crossing, ++crossingCount) {
      for (int hit = 0; hit < hits.size(); ++hit) {
        const float dx = hits->localX[hit] - truth->localX[crossing], dy = hits->localY[hit] - truth->localY[crossing];
        if (hits->module[hit] != truth->module[crossing] || std::abs(dx) > 0.01F || std::abs(dy) > 0.015F) continue;
        ++matchCount;
        offsetSums = {offsetSums[0] + dx, offsetSums[1] + dy};
      }
    }
  });
  runJob(workflow, makeOptions("cpu"));
  CHECK(crossingCount > 4 * 500);
  CHECK(matchCount > 0.97 * crossingCount);
  // An uncorrected Lorentz drift would give a mean offset of tens of µm.
  CHECK(std::abs(offsetSums[0] / matchCount) < 2e-4);
  CHECK(std::abs(offsetSums[1] / matchCount) < 2e-4);
}

struct Moments {
  void add(double value) {
    ++count;
    sum += value;
    sumOfSquares += value * value;
  }
  double getMean() const { return sum / count; }
  double getStandardDeviation() const { return std::sqrt(sumOfSquares / count - getMean() * getMean()); }

  double count = 0, sum = 0, sumOfSquares = 0;
};

TEST_CASE("At pile-up 50, the counts per event have the mean and standard deviation of CMS events") {
  const auto data = getTestDataDirectory();
  std::map<std::string, Moments> simulated, published;
  Workflow workflow = makeSimulationWorkflow({"source.events=200"});
  addCallbackSink<Digis, Clusters, Candidates, Vertices>(
      workflow, [&](const Event&, auto digis, auto clusters, auto candidates, auto vertices) {
        simulated["modules"].add(*digis->modules);
        simulated["words"].add(*digis->words);
        simulated["clusters"].add(clusters.size());
        simulated["candidates"].add(candidates.size());
        simulated["vertices"].add(vertices.size());
      });
  runJob(workflow, makeOptions("cpu"));
  for (const CsvRow& row : readCsv(data / "published-counts.csv")) {
    for (const auto& entry : simulated) published[entry.first].add(row.number(entry.first));
  }
  REQUIRE(simulated.size() == 5);
  for (const auto& entry : simulated) {
    const std::string& name = entry.first;
    CAPTURE(name);
    const double tolerance = name == "candidates" || name == "vertices" ? 0.25 : 0.15;
    CHECK(entry.second.getMean() == Approx(published[name].getMean()).epsilon(tolerance));
    CHECK(entry.second.getStandardDeviation() == Approx(published[name].getStandardDeviation()).epsilon(0.25));
  }
}

}  // namespace
}  // namespace quadrille::testing
