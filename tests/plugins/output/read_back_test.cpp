// Runs that start from an output file, valid or corrupt.
#include <catch2/catch.hpp>
#include <cmath>
#include <filesystem>

#include "sample_fixture.h"

namespace quadrille::testing {
namespace {

namespace fs = std::filesystem;
using Catch::Contains;

TEST_CASE_METHOD(SampleFixture, "A run from stored hits or tracks equals the direct one") {
  const std::string change = GENERATE("vertices.method=dbscan", "vertices.method=iterative");
  const std::string direct = writeOutput("direct.h5", {"--data", data, "--backend", "cpu", "--set", change});
  runSuccessfully({"compare", direct, writeOutput("tracks.h5", {"--input", file, "--set", change})});
  runSuccessfully(
      {"compare", direct, writeOutput("hits.h5", {"--input", file, "--data", data, "--batch", "3", "--set", change})});

  const std::string slim = writeOutput("slim.h5", {"--data", data, "--set", "workflow.write=['tracks', 'hits/x']"});
  const std::string twice = writeOutput("twice.h5", {"--input", slim, slim, "--set", change});
  std::vector<float> expectedZ = readColumn<float>(direct, "vertices", "z");
  const std::vector<float> once = expectedZ;
  expectedZ.insert(expectedZ.end(), once.begin(), once.end());
  CHECK(readColumn<float>(twice, "vertices", "z") == expectedZ);
  CHECK_THAT(runQuadrille({"--input", slim, "--data", data}).err, Contains("slim.h5: hits/module is missing"));
}

TEST_CASE_METHOD(SampleFixture, "Reading back keeps the stored settings and provenance through a chain of files") {
  const std::string first =
      writeOutput("first.h5", {"--data", data, "--config", "quadruplets", "--set", "vertices.method=dbscan"});
  const std::string second = writeOutput("second.h5", {"--input", first});
  const std::string third = writeOutput("third.h5", {"--input", second, "--data", data});
  runSuccessfully({"compare", first, second});
  runSuccessfully({"compare", first, third});
  runSuccessfully(
      {"compare", file, writeOutput("reset.h5", {"--input", first, "--data", data, "--config", "standard"})});

  auto original = openResults(first)->attributes;
  CHECK(openResults(second)->attributes["conditions_sha256"] == original["conditions_sha256"]);
  CHECK(openResults(third)->attributes["input0.input0.config"] == original["config"]);
  CHECK_THAT(runQuadrille({"--input", first, file}).err, Contains("made with different settings"));
}

TEST_CASE_METHOD(SampleFixture, "Conditions that differ from the stored ones require other_conditions") {
  const fs::path other = directory / "other";
  fs::copy(data, other);
  std::string beamSpot = readFile(other / "beamspot.bin");
  beamSpot[0] ^= 1;
  directory.write("other/beamspot.bin", beamSpot);
  for (const std::string& input :
       {file, writeOutput("again.h5", {"--input", file}), writeOutput("simulated.h5", {"--maxEvents", "1"})}) {
    const CommandResult result = runQuadrille({"--input", input, "--data", other});
    CHECK(result.status == 2);
    CHECK_THAT(result.err, Contains("--set source.other_conditions=true"));
    runSuccessfully({"--input", input, "--data", other, "--set", "source.other_conditions=true"});
  }
}

TEST_CASE_METHOD(SampleFixture, "A file made from an incomplete file is marked incomplete") {
  const std::string raw = readFile(data + "/raw.bin"), cut = directory.write("cut.bin", raw.substr(0, raw.size() - 9));
  REQUIRE(runQuadrille({"--data", data, "--input", cut, "--output", directory / "cut.h5"}).status == 1);
  const CommandResult result = runQuadrille({"--input", file, directory / "cut.h5", "--output", directory / "next.h5"});
  CHECK(result.status == 0);
  CHECK_THAT(result.err, Contains("cut.h5 is incomplete"));
  CHECK_THAT(openResults(directory / "next.h5")->attributes["incomplete"], Contains("cut.h5") && Contains("truncated"));
}

TEST_CASE_METHOD(SampleFixture, "A run reports settings that its input does not support, and an unused input") {
  CHECK_THAT(runQuadrille({"--input", file, "--set", "tracks.fit=riemann"}).err, Contains("needs --data"));
  CHECK_THAT(runQuadrille({"--input", file, "--data", data, "--set", "digis.min_charge=1"}).err,
             Contains("needs raw data"));
  CHECK_THAT(runQuadrille({"--input", "-", "--data", data}, "cat " + quoteForShell(file) + " |").err,
             Contains("HDF5, which cannot come from a pipe"));
  CHECK_THAT(runQuadrille({"--input", "-"}, "exec <" + quoteForShell(file) + ";").err,
             Contains("cannot come from a pipe"));
  const std::string busy = writeOutput("busy.h5", {"--data", data, "--set", "busy.type=skim/BusyEvents"});
  CHECK_THAT(runQuadrille({"--input", busy}).err, Contains("do not run again: busy.\n"));
  const std::string config = directory.write("p.toml", runSuccessfully({"--print-config", "--set", "source.events=1"}));
  CHECK_THAT(runQuadrille({"--config", config, "--data", data}).err, Contains("simulated and not read from --data"));
}

TEST_CASE_METHOD(SampleFixture, "A corrupt string attribute is read from its copy or reported") {
  const std::string original = readFile(file), config = openResults(file)->attributes["config"];
  std::string bytes = original;
  REQUIRE(original.contains("GCOL"));
  for (std::size_t heap = 0; (heap = original.find("GCOL", heap + 1)) != std::string::npos;) {
    bytes.replace(heap + 16, 32, 32, '\xff');  // includes the size of its first object
  }
  const std::string damaged = directory.write("heap.h5", bytes);
  runSuccessfully({"compare", file, damaged});
  CHECK(runSuccessfully({"inspect", damaged, "--print-config"}) == config);

  bytes = original;
  for (std::size_t offset = 0; (offset = original.find(config, offset + 1)) != std::string::npos;) bytes[offset] ^= 1;
  const CommandResult result = runQuadrille({"inspect", directory.write("text.h5", bytes)}, kAllowHdf5Leaks);
  CHECK(result.status == 1);
  CHECK_THAT(result.err, Contains("text.h5: cannot be read"));
}

TEST_CASE_METHOD(SampleFixture, "Stored values that violate the preconditions of kernels are rejected") {
  const auto getError = [&](const std::string& changed, const std::string& from = "tracks") {
    const CommandResult result = runQuadrille({"--input", changed, "--data", data, "--start-from", from, "--digest"});
    CHECK(result.status == 1);
    return result.err;
  };
  CHECK_THAT(getError(copyWithValue<std::uint16_t>("hits", "module", 3, 60000), "hits"),
             Contains("event 0: row 3 of hits"));
  for (const float variance : {-1e-6F, 0.F, NAN, 1e30F}) {
    CHECK_THAT(getError(copyWithValue<float>("hits", "var_y", 5, variance), "hits"),
               Contains("event 0: row 5 of hits"));
  }
  CHECK_THAT(getError(copyWithValue<float>("tracks", "zip", 2, NAN)), Contains("event 0: row 2 of tracks"));
  CHECK_THAT(getError(copyWithValue<int>("tracks", "hits", 7, -7)), Contains("event 0: row 1 of tracks"));
  CHECK_THAT(getError(copyWithValue<std::int64_t>("hits", "offsets", 2, -5)), Contains("hits/offsets is damaged"));
}

TEST_CASE_METHOD(SampleFixture, "The events before a corrupt offset are kept for any batch size") {
  const std::string damaged = copyWithValue<std::int64_t>("hits", "offsets", 3, 5), kept = directory / "kept.h5";
  const CommandResult result = runQuadrille({"--input", damaged, "--output", kept, "--batch", GENERATE("1", "64")});
  CHECK(result.status == 1);
  CHECK_THAT(result.err, Contains("hits/offsets is damaged between entries 2 and 3"));
  CHECK(openResults(kept)->eventCount == 2);
}

}  // namespace
}  // namespace quadrille::testing
