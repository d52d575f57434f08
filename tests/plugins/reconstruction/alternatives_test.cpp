// The alternative algorithms: the Riemann fit, the other vertex methods, and non-ideal conditions.
#include <set>

#include "pixel_jobs.h"

namespace quadrille::testing {
namespace {

using namespace pixel;

TEST_CASE("Each alternative method gives the reference's track and vertex counts in every event") {
  const auto data = getTestDataDirectory();
  const std::string method = GENERATE("riemann", "dbscan", "iterative");
  const bool isFit = method == "riemann";  // implemented from its paper, so its tolerances are wider
  std::vector<CsvRow> counts = readCsv(data / "cms-ttbar/reference/counts.csv");
  std::erase_if(counts, [&](const CsvRow& row) { return row.at("setting") != method; });

  Workflow workflow = loadBuiltInWorkflow("triplets", {(isFit ? "tracks.fit=" : "vertices.method=") + method});
  addCallbackSink<Tracks, Vertices>(workflow, [&](const Event& event, const auto& tracks, const auto& vertices) {
    INFO(method << ", event " << event.inputIndex());
    const CsvRow& expected = counts.at(event.inputIndex());
    CHECK(std::abs(tracks.size() / expected.number("tracks") - 1) <= (isFit ? 0.05 : 0.015));
    CHECK(std::abs(vertices.size() - expected.integer("vertices")) <= (isFit ? 4 : 2));
  });
  CHECK(runJob(workflow, makeCmsOptions("cpu", data)).eventCount == 7);
}

Workflow makeSimulatedWorkflow(std::vector<std::string> settings) {
  settings.insert(settings.begin(), {"source.type=simulation/Events", "source.events=3", "source.pileup=40",
                                     "conditions.type=simulation/Detector"});
  return loadBuiltInWorkflow("triplets", settings);
}

TEST_CASE("Each alternative has a distinct digest, independent of backend, level and vertex kernel count") {
  const std::vector<std::vector<std::string>> alternatives{{},
                                                           {"vertices.method=dbscan"},
                                                           {"vertices.method=mixture"},
                                                           {"vertices.method=iterative", "tracks.fit=riemann"},
                                                           {"tracks.fit_all_hits=true"},
                                                           {"tracks.fit_all_hits=true", "tracks.fit=riemann"},
                                                           {"candidates.ideal_conditions=false"}};
  const std::vector<std::string> levels = getBuiltLevels();
  std::set<std::uint64_t> allDigests;
  for (const std::vector<std::string>& settings : alternatives) {
    std::set<std::uint64_t> digests;
    const auto recordDigest = [&](const std::string& backend, const std::string& level, int kernelCount) {
      Workflow workflow = makeSimulatedWorkflow(settings);
      workflow.set("vertices.kernels=" + std::to_string(kernelCount));
      JobOptions options = makeOptions(backend);
      options.digest = true;
      options.level = level;
      digests.insert(*runJob(workflow, options).digest);
    };
    for (const std::string& level : levels) recordDigest("cpu", level, 3);
    for (const int kernelCount : {1, 3, 5}) recordDigest(getBackends().back(), "", kernelCount);
    CAPTURE(settings);
    CHECK(digests.size() == 1);
    allDigests.merge(digests);
  }
  CHECK(allDigests.size() == alternatives.size());
}

TEST_CASE("Disabling ideal conditions adds only doublets from the odd ladders of layer 0") {
  std::set<std::array<int, 3>> idealDoublets;
  int keptCount = 0, addedCount = 0, unexpectedCount = 0;
  for (const bool isIdeal : {true, false}) {
    Workflow workflow = makeSimulatedWorkflow(
        {"source.events=1", isIdeal ? "candidates.ideal_conditions=true" : "candidates.ideal_conditions=false"});
    addCallbackSink<Hits, Doublets>(workflow, [&](const Event& event, const auto& hits, const auto& doublets) {
      for (int row = 0; row < doublets.size(); ++row) {
        const std::array doublet{int(event.inputIndex()), doublets->inner[row], doublets->outer[row]};
        const int module = hits->module[doublet[1]];
        if (isIdeal) {
          idealDoublets.insert(doublet);
        } else {
          ++(idealDoublets.contains(doublet)      ? keptCount
             : module < 96 && module / 8 % 2 == 1 ? addedCount
                                                  : unexpectedCount);
        }
      }
    });
    runJob(workflow, makeOptions(getBackends().back()));
  }
  CHECK(keptCount == std::ssize(idealDoublets));
  CHECK(addedCount > 1000);
  CHECK(unexpectedCount == 0);
}

}  // namespace
}  // namespace quadrille::testing
