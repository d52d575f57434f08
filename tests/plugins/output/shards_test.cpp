#include <fmt/core.h>

#include <catch2/catch.hpp>
#include <random>

#include "quadrille/hdf5/file.h"
#include "quadrille/hdf5/results_file.h"
#include "quadrille/hdf5/shard.h"
#include "support/command.h"
#include "support/files.h"
#include "support/jobs.h"

namespace quadrille::testing {
namespace {

using Catch::Contains;
using Arguments = std::vector<std::string>;

std::string requireDigest(const CommandResult& result) {
  INFO(result.err);
  REQUIRE(result.status == 0);
  return result.out.substr(result.out.find("Digest: "), 24);
}

/// Runs and merges jobs on a few small simulated events.
struct ShardRunner {
  CommandResult run(const std::string& name, Arguments arguments) const {
    arguments.insert(arguments.end(), {"--data", directory / "data", "--digest", "--output", directory / name});
    return runQuadrille(arguments);
  }
  CommandResult merge(const Arguments& names, const std::string& output = "merged.h5") const {
    Arguments arguments{"merge", "--output", directory / output};
    for (const std::string& name : names) arguments.push_back(directory / name);
    return runQuadrille(arguments);
  }

  TemporaryDirectory directory;
  CommandResult simulation =
      runQuadrille({"simulate", "--output", directory / "data", "--events", "7", "--pileup", "3"});
};

TEST_CASE("Shards partition their run evenly, and round-trip through their text") {
  std::mt19937_64 random(1);
  for (int trial = 0; trial < 300; ++trial) {
    const auto drawBelow = [&](std::int64_t end) { return std::int64_t(random() % end); };
    hdf5::Shard shard{0, 1 + drawBelow(40), drawBelow(trial % 2 == 0 ? 60 : 1'000'000'000'000'000), drawBelow(100)};
    std::int64_t inputIndex = shard.firstEvent;
    for (; shard.index < shard.count; ++shard.index) {
      REQUIRE(shard.begin() == inputIndex);
      const std::int64_t extra = shard.end() - inputIndex - shard.eventCount / shard.count;
      REQUIRE((extra == 0 || extra == 1));
      REQUIRE(hdf5::Shard::parse(shard.toString()).value_or(hdf5::Shard{}).toString() == shard.toString());
      inputIndex = shard.end();
    }
    REQUIRE(inputIndex == shard.firstEvent + shard.eventCount);
    REQUIRE(!hdf5::Shard::parse(shard.toString()));
  }
}

TEST_CASE("Merged shards equal one run") {
  const auto [count, commonArguments] = GENERATE(table<int, Arguments>({
      {5, {}},
      {3, {"--skipEvents", "4", "--maxEvents", "2"}},  // one shard is empty
      {2, {"--set", "source.hold_mib=0", "source.file_events=[7]"}},
  }));
  const ShardRunner runner;
  Arguments names;
  for (int index = count - 1; index >= 0; --index) {
    Arguments arguments = commonArguments;
    arguments.insert(arguments.end(), {"--shard", fmt::format("{}/{}", index, count)});
    requireDigest(runner.run(names.emplace_back(fmt::format("{}.h5", index)), arguments));
  }
  CHECK(requireDigest(runner.merge(names)) == requireDigest(runner.run("complete.h5", commonArguments)));
  CHECK(runQuadrille({"compare", runner.directory / "complete.h5", runner.directory / "merged.h5"}).status == 0);
  CHECK(hdf5::File::open(runner.directory / "complete.h5").readAttributes() ==
        hdf5::File::open(runner.directory / "merged.h5").readAttributes());
}

TEST_CASE("Merging adds up histograms and counts") {
  const TemporaryDirectory directory;
  const std::string config = directory.write("draw.toml",
                                             "workflow = {write = ['draws'], digest = ['draws']}\nsource.type = "
                                             "'testing/Generate'\ndraw.type = 'authoring/Draw'");
  const auto run = [&](const std::string& shard, const std::string& name) {
    requireDigest(runQuadrille({"--config", config, "--plugin-path", getTestPluginDirectory(), "--digest", "--shard",
                                shard, "--output", directory / name}));
    return directory / name;
  };
  const auto readTotals = [](const std::string& path) {
    std::unique_ptr<hdf5::ResultsFile> file;
    quadrilleOpenResults(path, file);
    std::map<std::string, std::vector<std::int64_t>> totals;
    for (const Total& total : file->readTotals()) totals[total.name] = total.counts;
    return totals;
  };
  requireDigest(runQuadrille({"merge", run("0/2", "a.h5"), run("1/2", "b.h5"), "--output", directory / "merged.h5"}));
  const auto merged = readTotals(directory / "merged.h5");
  CHECK(merged == readTotals(run("0/1", "complete.h5")));
  CHECK(merged.at("draw.values") != readTotals(directory / "a.h5").at("draw.values"));
}

TEST_CASE("Merging keeps failed events, and exits as their run would") {
  const ShardRunner runner;
  for (const char* shard : {"0/2", "1/2"}) {
    runner.run(shard[0] + std::string(".h5"), {"--shard", shard, "--set", "candidates.max_hits=1"});
  }
  const CommandResult merged = runner.merge({"0.h5", "1.h5"});
  CHECK(merged.status == 1);
  CHECK_THAT(merged.err, Contains("7 of 7 events failed"));
  CHECK(std::filesystem::exists(runner.directory / "merged.h5"));
  CHECK(runQuadrille({"merge", runner.directory / "0.h5", runner.directory / "1.h5", "--output",
                      runner.directory / "allowed.h5", "--allow-failed-events"})
            .status == 0);
}

TEST_CASE("Merging rejects shards of an input that was replaced between their runs") {
  const ShardRunner runner;
  runner.run("0.h5", {"--shard", "0/2"});
  runQuadrille({"simulate", "--output", runner.directory / "other", "--events", "7", "--pileup", "4"});
  std::filesystem::rename(runner.directory / "other/raw.bin", runner.directory / "data/raw.bin");
  runner.run("1.h5", {"--shard", "1/2"});
  CHECK_THAT(runner.merge({"0.h5", "1.h5"}).err, Contains("differ in their input_bytes"));
}

TEST_CASE("A stopped shard must be rerun from its start") {
  const TemporaryDirectory directory;
  const CommandResult stopped = runQuadrille(
      {"--shard", "0/2", "--maxEvents", "1e9", "--set", "source.pileup=0", "--output", directory / "out.h5"},
      "stop() { \"$@\" & until test -s " + quoteForShell(directory / "out.h5") +
          ".$!.partial || ! kill -0 $!; do sleep 0.01; done; kill $!; wait $!; }; stop");
  CHECK_THAT(stopped.err, Contains("run this shard again") && !Contains("--skipEvents"));
}

TEST_CASE("Merging rejects gaps, overlaps and different runs, and replaces no file") {
  const ShardRunner runner;
  runner.run("a.h5", {"--shard", "1/4"});
  runner.run("other-count.h5", {"--shard", "0/3"});
  runner.run("other-cut.h5", {"--shard", "0/4", "--set", "tracks.max_zip=3"});
  runner.run("plain.h5", {"--maxEvents", "1"});
  const auto getMergeError = [&](const Arguments& names) {
    const CommandResult result = runner.merge(names);
    CHECK(result.status == 1);
    CHECK(!std::filesystem::exists(runner.directory / "merged.h5"));
    return result.err;
  };
  CHECK_THAT(getMergeError({"a.h5"}), Contains("still to be run: 0,2-3"));
  CHECK_THAT(getMergeError({"a.h5", "a.h5"}), Contains("overlap"));
  CHECK_THAT(getMergeError({"a.h5", "other-count.h5"}), Contains("different runs"));
  CHECK_THAT(getMergeError({"a.h5", "other-cut.h5"}), Contains("differ in their config") && Contains("max_zip = 3"));
  CHECK_THAT(getMergeError({"plain.h5"}), Contains("is not a shard"));
  CHECK_THAT(runner.run("failed.h5", {"--shard", "0/1", "--set", "source.hold_mib=0", "source.file_events=[3]"}).err,
             Contains("file_events says 3"));
  CHECK_THAT(getMergeError({"failed.h5"}), Contains("still to be run: 0") && Contains("is incomplete"));
  CHECK(runner.merge({"a.h5"}, "a.h5").status == 2);
  CHECK(runner.merge({"a.h5"}, "plain.h5").status == 2);

  for (const char* invalidShard : {"4/4", "1", "-1/2", "0/0", "a/b", ""})
    CHECK(runner.run("x.h5", {"--shard", invalidShard}).status == 2);
  CHECK_THAT(runner.run("x.h5", {"--shard", "0/2", "--input", "/dev/null"}).err, Contains("a pipe cannot be counted"));
}

}  // namespace
}  // namespace quadrille::testing
