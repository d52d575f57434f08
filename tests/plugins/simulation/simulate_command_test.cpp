#include <catch2/catch.hpp>

#include "support/command.h"
#include "support/files.h"

namespace quadrille::testing {
namespace {

namespace fs = std::filesystem;
using Catch::Contains;

std::string computeDigest(std::vector<std::string> arguments) {
  arguments.emplace_back("--digest");
  const CommandResult result = runQuadrille(arguments);
  REQUIRE(result.status == 0);
  return result.out.substr(result.out.find("Digest: "), 24);
}

TEST_CASE("Without --data, quadrille simulates events and logs that") {
  const CommandResult result = runQuadrille({"--maxEvents", "3"});
  CHECK(result.status == 0);
  CHECK_THAT(result.err, Contains("simulated in the built-in detector"));
  CHECK_THAT(result.out, Contains("Processed 3 events"));
}

TEST_CASE("A workflow file can configure the simulation without setting source.type") {
  const TemporaryDirectory directory;
  const std::string config = directory.write("light.toml", "workflow.extends = 'standard'\nsource.pileup = 2\n");
  CHECK(computeDigest({"--config", config, "--maxEvents", "2"}) ==
        computeDigest({"--set", "source.pileup=2", "--maxEvents", "2"}));
}

TEST_CASE("A simulated directory is complete and contains the same events as the source") {
  const TemporaryDirectory directory;
  const std::string first = directory / "a \"b\"/first", second = directory / "second";
  const std::vector<std::string> commonArguments{"simulate", "--events", "4", "--pileup", "20", "--seed", "3"};
  const auto simulate = [&](std::vector<std::string> arguments) {
    arguments.insert(arguments.begin(), commonArguments.begin(), commonArguments.end());
    const CommandResult result = runQuadrille(arguments);
    INFO(result.err);
    REQUIRE(result.status == 0);
  };
  simulate({"--output", first, "--numberOfThreads", "1"});
  CHECK_THAT(runQuadrille({"--data", first, "--validation"}).out, Contains("All 4 events passed"));
  CHECK(computeDigest({"--data", first}) ==
        computeDigest({"--maxEvents", "4", "--set", "source.pileup=20", "source.seed=3"}));

  simulate({"--output", second, "--data", first, "--numberOfThreads", "3", "--batch", "3"});
  int fileCount = 0;
  for (const auto& entry : fs::directory_iterator(first)) {
    CAPTURE(entry.path());
    const bool areEqual = readFile(entry) == readFile(second / entry.path().filename());
    CHECK(areEqual);
    ++fileCount;
  }
  CHECK(fileCount == 10);
}

TEST_CASE("simulate does not overwrite existing files") {
  const TemporaryDirectory directory;
  const std::string raw = directory.write("raw.bin", "existing data");
  for (const std::string& output : {directory.path().string(), raw}) {
    const CommandResult result = runQuadrille({"simulate", "--output", output, "--events", "1"});
    CHECK(result.status == 2);
    CHECK_THAT(result.err, Contains("is not an empty directory"));
    CHECK(readFile(raw) == "existing data");
  }
}

TEST_CASE("simulate rejects invalid options and leaves no files") {
  const auto [option, value, status, message] = GENERATE(table<std::string, std::string, int, std::string>({
      {"--events", "0", 2, "--events takes"},
      {"--pileup", "nan", 2, "--pileup takes"},
      {"--seed", "1.5", 2, "--seed takes"},
      {"--word-order", "random", 2, "word_order"},
      {"--set", "source.muon_pt=[5,1]", 2, "muon_pt"},
      {"--data", "no-such-directory", 1, "no-such-directory"},
  }));
  const TemporaryDirectory directory;
  const CommandResult result = runQuadrille({"simulate", "--output", directory / "new", option, value});
  CHECK(result.status == status);
  CHECK_THAT(result.err, Contains(message));
  CHECK(fs::is_empty(directory.path()));
}

TEST_CASE("simulate reports an exceeded file-size limit and removes its files") {
  const TemporaryDirectory directory;
  const std::string limit = "ulimit -f 8000;";  // in blocks of 512 bytes: the conditions fit
  const CommandResult result = runQuadrille({"simulate", "--output", directory.path(), "--events", "60"}, limit);
  CHECK(result.status == 1);
  CHECK_THAT(result.err, Contains("cannot be written"));
  CHECK(fs::is_empty(directory.path()));
}

}  // namespace
}  // namespace quadrille::testing
