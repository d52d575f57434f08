// The report and the output of the command for events that have errors or exceed a limit.
#include <nlohmann/json.hpp>

#include "data_directory_fixture.h"
#include "plugins/output/stored.h"
#include "support/jobs.h"

namespace quadrille::testing {
namespace {

using Int64Vector = std::vector<std::int64_t>;

TEST_CASE_METHOD(DataDirectoryFixture, "The report counts each error once, by code", "[command]") {
  FedEvent faulty = simulateEvent(0, 0);
  faulty[0].bytes += "odd";
  const std::uint32_t timeout = 29U << 21U | 1U << 20U;
  overlayEvent(faulty, {Fragment::fromPayload(faulty[1].fed, {timeout, timeout, timeout})});
  setEvents({faulty, simulateEvent(1, 0), faulty});
  const CommandResult result =
      run({"--summary", directory / "s.json", "--initial-capacity", "1", "--warmupEvents", "1"});
  CHECK(result.status == 0);
  CHECK_THAT(result.out, Catch::Matches(R"([^]*digis.errors, code 29 +6 +2.00\n +digis.errors, code 33 +2 [^]*)"));
  CHECK(nlohmann::json::parse(readFile(directory / "s.json"))["counts_by_code"] ==
        nlohmann::json::parse(R"({"digis.errors": {"29": 6, "33": 2}})"));
}

TEST_CASE_METHOD(DataDirectoryFixture,
                 "An event above a limit is reported, has no tracks, and keeps its identity when read back",
                 "[command]") {
  const std::string bytes = std::to_string(serialiseEvents({simulateEvent(1, 5)}).size() - 1);
  const auto [limit, status, module] = GENERATE_COPY(table<std::string, int, std::string>(
      {{"source.max_event_bytes=" + bytes, 100, "source"}, {"candidates.max_near_pairs=2e4", 1, "candidates"}}));
  const std::string unlimited = directory / "all.h5", first = directory / "first.h5", second = directory / "second.h5";
  computeDigest({"--output", unlimited});
  checkFailure(run({"--set", limit, "--output", first}), 1, "event 1: module '" + module + "' exceeded max_");
  CHECK(readColumn(first, "events", "status") == Int64Vector{0, status, 0});
  const Int64Vector offsets = readColumn(unlimited, "tracks", "offsets");
  CHECK(readColumn(first, "tracks", "offsets") ==
        Int64Vector{0, offsets[1], offsets[1], offsets[1] + offsets[3] - offsets[2]});

  CHECK(computeDigest({"--input", first, "--output", second}) == computeDigest({"--set", limit}));
  CHECK(readColumn(second, "events", "index") == Int64Vector{0, 1, 2});
  for (const char* column : {"status", "number", "words", "clusters"}) {
    CHECK(readColumn(second, "events", column) == readColumn(first, "events", column));
  }
}

TEST_CASE_METHOD(DataDirectoryFixture, "A stored event above max_event_bytes fails without affecting other events",
                 "[command]") {
  setEvents({simulateEvent(0, 0), simulateEvent(1, 40), simulateEvent(2, 0), simulateEvent(0, 0)});
  const std::string unlimited = directory / "all.h5", limited = directory / "limited.h5";
  computeDigest({"--output", unlimited});
  checkFailure(run({"--input", unlimited, "--batch", "4", "--set", "source.max_event_bytes=2e5", "--output", limited}),
               1, "event 1: module 'source' exceeded max_");
  CHECK(readColumn(limited, "events", "status") == Int64Vector{0, 100, 0, 0});
  CHECK(readColumn(limited, "events", "index") == Int64Vector{0, 1, 2, 3});
  for (const char* table : {"hits", "tracks"}) {
    const Int64Vector offsets = readColumn(unlimited, table, "offsets");
    const std::int64_t missingRowCount = offsets[2] - offsets[1];
    CHECK(readColumn(limited, table, "offsets") ==
          Int64Vector{0, offsets[1], offsets[1], offsets[3] - missingRowCount, offsets[4] - missingRowCount});
  }
}

TEST_CASE_METHOD(DataDirectoryFixture,
                 "An event above max_tracks keeps its tracks, has no vertices, and cannot be displayed", "[command]") {
  const std::string unlimited = directory / "all.h5", limited = directory / "limited.h5";
  computeDigest({"--output", unlimited});
  const Int64Vector tracks = readColumn(unlimited, "tracks", "offsets");
  checkFailure(run({"--set", "vertices.max_tracks=" + std::to_string(tracks[2] - tracks[1] - 1), "--output", limited}),
               1, "event 1: module 'vertices' exceeded max_");
  CHECK(readColumn(limited, "tracks", "offsets") == tracks);
  Int64Vector vertexIndices = readColumn(unlimited, "tracks", "vertex");
  std::fill(vertexIndices.begin() + tracks[1], vertexIndices.begin() + tracks[2], -1);
  CHECK(readColumn(limited, "tracks", "vertex") == vertexIndices);
  checkFailure(runQuadrille({"display", limited, "--event", "1"}), 1, "failed with status 7");
}

TEST_CASE_METHOD(DataDirectoryFixture, "A run that ends early reports its failed events", "[command]") {
  const CommandResult result =
      run({"--input", data + "/raw.bin", directory.write("cut.bin", "\1"), "--set", "candidates.max_near_pairs=2e4"});
  checkFailure(result, 1, "truncated");
  CHECK_THAT(result.err, Contains("1 of 3 events failed\n  event 1: module 'candidates' exceeded max_near_pairs"));
}

TEST_CASE_METHOD(DataDirectoryFixture, "A raw skim reports that it omits an event above max_event_bytes", "[command]") {
  const std::string limit =
      "source.max_event_bytes=" + std::to_string(serialiseEvents({simulateEvent(1, 5)}).size() - 1);
  const CommandResult result = run({"--input", "-", "--output-raw", directory / "skim.bin", "--set", limit},
                                   "cat " + quoteForShell(data + "/raw.bin") + " |");
  CHECK_THAT(result.out, Contains("Wrote 2 raw events") && Contains("without 1 that"));
  CHECK(readFile(directory / "skim.bin") == serialiseEvents({simulateEvent(0, 0), simulateEvent(2, 0)}));
}

TEST_CASE_METHOD(DataDirectoryFixture, "RepeatValidator detects a repetition with a different digest", "[command]") {
  const Arguments arguments{"--set", "repeats.type=validation/RepeatValidator", "--maxEvents", "7"};
  CHECK_THAT(run(arguments).out, Contains("All 4 repetitions of 3 events had identical digests"));
  checkFailure(run({arguments[0], arguments[1]}), 1, "no event was repeated");
  // This module's result depends on the event's index in the run.
  checkFailure(run({arguments[0], arguments[1], "steps.type=testing/Collatz", "workflow.digest=totals", arguments[2],
                    arguments[3], "--plugin-path", getTestPluginDirectory()}),
               1, "event 3: the repetition of event 0 has digest");
}

}  // namespace
}  // namespace quadrille::testing
