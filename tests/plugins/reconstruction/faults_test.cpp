// Events with detector faults, compared with the counts of a double-precision reference implementation.
#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "pixel_jobs.h"

namespace quadrille::testing {
namespace {

using namespace pixel;

/// Returns the count of each error code, such as "32x2 33x4", and checks that `errors` is sorted.
std::string formatErrorCounts(const Rows<const Errors>& errors) {
  std::map<int, int> counts;
  std::vector<std::tuple<int, int, std::uint32_t>> rows;
  for (int row = 0; row < errors.size(); ++row) {
    ++counts[errors->code[row]];
    rows.emplace_back(errors->fed[row], errors->code[row], errors->word[row]);
  }
  CHECK(std::is_sorted(rows.begin(), rows.end()));
  std::string text;
  for (const auto& [code, count] : counts) text += fmt::format("{}{}x{}", text.empty() ? "" : " ", code, count);
  return text;
}

TEST_CASE("Events with faults give the expected counts and errors, and the same digest on every backend") {
  const auto data = getTestDataDirectory();
  const std::string file = GENERATE("../cms-ttbar/raw.bin", "bad-fragments.bin", "bad-words.bin", "corners.bin",
                                    "dense.bin", "empty.bin", "hot-module.bin", "huge.bin", "many-clusters.bin",
                                    "one-layer.bin", "other-detectors.bin", "repeated-pixels.bin");
  std::vector<CsvRow> counts = readCsv(data / "faults/expected.csv");
  std::erase_if(counts, [&](const CsvRow& row) { return row.at("file") != file; });

  Workflow workflow = loadBuiltInWorkflow("triplets");
  addCallbackSink<Digis, Errors, Clusters, Doublets, Candidates, Tracks, Vertices>(
      workflow, [&](const Event& event, const auto& digis, const auto& errors, const auto& clusters,
                    const auto& doublets, const auto& candidates, const auto& tracks, const auto& vertices) {
        INFO(file << ", event " << event.inputIndex());
        const CsvRow& expected = counts.at(event.inputIndex());
        CHECK(*digis->words == expected.integer("words"));
        CHECK(*digis->modules == expected.integer("modules"));
        CHECK(digis.size() == expected.integer("digis"));
        CHECK(clusters.size() == expected.integer("clusters"));
        CHECK(formatErrorCounts(errors) == expected.at("errors"));
        CHECK(doublets.size() == Approx(expected.number("doublets")).epsilon(0.005));
        CHECK(candidates.size() == Approx(expected.number("candidates")).epsilon(0.005));
        CHECK(tracks.size() == Approx(expected.number("tracks")).epsilon(0.005));
        CHECK(std::abs(vertices.size() - expected.integer("vertices")) <= 1);
      });

  std::set<std::uint64_t> digests;
  for (const std::string& backend : getBackends()) {
    const JobSummary summary = runJob(workflow, makeCmsOptions(backend, data, file));
    CHECK(summary.eventCount == std::ssize(counts));
    digests.insert(*summary.digest);
  }
  CHECK(digests.size() == 1);
}

TEST_CASE("An event above a limit fails without affecting the other events of its batch") {
  const auto data = getTestDataDirectory();
  JobOptions options = makeCmsOptions(GENERATE(from_range(getBackends())), data);
  options.batch = GENERATE(1, 7);
  // Returns each event's status, with its digest or, if it has failed, its track count.
  const auto collectResults = [&](const std::vector<std::string>& settings) {
    Workflow workflow = loadBuiltInWorkflow("triplets", settings);
    std::vector<std::pair<std::uint32_t, std::uint64_t>> results;
    addCallbackSink<Tracks>(workflow, [&](const Event& event, const auto& tracks) {
      results.emplace_back(event.status(), event.status() == 0 ? event.digest() : tracks.size());
    });
    runJob(workflow, options);
    return results;
  };
  auto expected = collectResults({});
  for (const int denseEvent : {2, 4, 6}) expected.at(denseEvent) = {1, 0};
  CHECK(collectResults({"candidates.max_near_pairs=1.5e6"}) == expected);
}

TEST_CASE("A corrupt file fails with its name, event and byte offset, after the preceding events are processed") {
  const auto data = getTestDataDirectory();
  const auto [file, validEventCount] =
      GENERATE(table<std::string, int>({{"cut-short.bin", 1}, {"impossible-size.bin", 1}, {"not-raw.bin", 0}}));
  Workflow workflow = loadBuiltInWorkflow("triplets");
  int eventCount = 0;
  addCallbackSink<Clusters>(workflow,
                            [&](const Event&, const auto& clusters) { eventCount += int(clusters.size() == 9599); });
  CHECK_THROWS_WITH(runJob(workflow, makeCmsOptions(GENERATE(from_range(getBackends())), data, file)),
                    Catch::Contains(fmt::format("{}, event {}, byte ", file, validEventCount)));
  CHECK(eventCount == validEventCount);
}

}  // namespace
}  // namespace quadrille::testing
