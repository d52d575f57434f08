// The plugin author's API: totals, random numbers, ModuleTest, checked builds, the log and the related commands.
#include <catch2/catch.hpp>
#include <numeric>
#include <random>

#include "framework/authoring/modules/draws.h"
#include "quadrille/hdf5/file.h"
#include "quadrille/hdf5/results_file.h"
#include "quadrille/histogram.h"
#include "quadrille/module_test.h"
#include "quadrille/random.h"
#include "support/command.h"
#include "support/files.h"
#include "support/jobs.h"
#include "support/modules/tables.h"
#include "support/simulated_device.h"

namespace quadrille::testing {
namespace {

using Catch::Contains;
using Counts = std::vector<std::int64_t>;

constexpr auto kDrawWorkflow = "source.type = 'testing/Generate'\ndraw.type = 'authoring/Draw'\n";

ModuleTest makeModuleTest(const std::string& type, std::vector<std::string> settings = {}) {
  ModuleTest test(type, std::move(settings));
  test.options.pluginFolders = {getTestPluginDirectory()};
  if (!hasGpu()) test.options.device = std::make_shared<SimulatedDevice>(1);
  return test;
}

CommandResult runWorkflow(const std::string& file, std::vector<std::string> arguments = {}) {
  arguments.insert(arguments.end(), {"--config", file, "--plugin-path", getTestPluginDirectory()});
  return runQuadrille(arguments);
}

template <class Number>
std::vector<Number> readDataset(const hdf5::File& file, const std::string& group, const std::string& name) {
  const hdf5::Dataset dataset = file.openDataset(group, hdf5::makeColumnType<Number>(name));
  std::vector<Number> values(dataset.getRowCount());
  dataset.read(0, dataset.getRowCount(), values.data());
  return values;
}

/// Returns the totals of `Draw` for the first `eventCount` events of `Generate`: its histogram, and then its sum.
Counts computeExpectedTotals(int eventCount) {
  Counts counts(13);
  for (int inputIndex = 0; inputIndex < eventCount; ++inputIndex) {
    for (int row = 0; row < getGeneratedRowCount(inputIndex, 20); ++row) {
      const int value = getGeneratedValue(inputIndex, row, 1000);
      ++counts[value < 100 ? 0 : std::min(11, 1 + (value - 100) / 80)];
      counts[12] += value;
    }
  }
  return counts;
}

}  // namespace

TEST_CASE("Totals and random numbers do not depend on the backend, streams, batch size, warm-up or initial capacity") {
  std::mt19937 random(8);
  std::optional<std::uint64_t> digest;
  for (const std::string& backend : getBackends()) {
    for (int iteration = 0; iteration < 6; ++iteration) {
      JobOptions options = makeOptions(backend, iteration);
      options.digest = true;
      options.streamCount = 1 + random() % 4;
      options.batch = 1 + random() % 40;
      if (iteration % 2 == 0) options.warmupEventCount = 17;
      if (iteration % 3 == 0) options.initialCapacity = 1;
      CAPTURE(backend, iteration);
      const JobSummary summary = runJob(parseWorkflow(kDrawWorkflow, {"workflow.digest=draws"}), options);
      Counts totals = summary.totals.at(0).counts;
      totals.push_back(summary.totals.at(1).counts.at(0));
      CHECK(totals == computeExpectedTotals(100));
      if (iteration % 3 == 0) CHECK(summary.rerunCount > 0);
      if (!digest) digest = summary.digest;
      CHECK(summary.digest == digest);
    }
  }
  JobOptions options = makeOptions("cpu");
  options.digest = true;
  CHECK(runJob(parseWorkflow(kDrawWorkflow, {"workflow.digest=draws", "draw.seed=2"}), options).digest != digest);
  const auto renamed = "source.type = 'testing/Generate'\nother.type = 'authoring/Draw'\n";
  CHECK(runJob(parseWorkflow(renamed, {"workflow.digest=draws"}), options).digest != digest);
  CHECK_THROWS_WITH(runJob(parseWorkflow(kDrawWorkflow, {"draw.bins=0"}), makeOptions("cpu")),
                    Contains("histogram 'values' needs 1 to"));
}

TEST_CASE("A histogram bin includes its lower edge, and NaN is overflow") {
  std::mt19937 random(9);
  std::uniform_real_distribution<double> real(-50, 50);
  for (int iteration = 0; iteration < 2000; ++iteration) {
    const double lowerEdge = real(random);
    const Binning axis{1 + int(random() % 300), lowerEdge, lowerEdge + std::abs(real(random)) + 1e-3};
    const Histogram::Filler filler{nullptr, axis};
    const int edge = int(random() % (axis.bins + 1));
    REQUIRE(filler.findBin(axis.edge(edge)) == edge + 1);
    REQUIRE(filler.findBin(std::nextafter(axis.edge(edge), -1e9)) == edge);
    REQUIRE(filler.findBin(std::nan("")) == axis.bins + 1);
  }
}

TEST_CASE("Philox matches the published test vectors") {
  using Words = std::array<std::uint32_t, 4>;
  CHECK(philox<10>(Words{}, {}) == Words{0x6627e8d5, 0xe169c58d, 0xbc57ac4c, 0x9b00dbd8});
  CHECK(philox<10>(Words{0x243f6a88, 0x85a308d3, 0x13198a2e, 0x03707344}, {0xa4093822, 0x299f31d0}) ==
        Words{0xd16cfe09, 0x94fdcceb, 0x5001e420, 0x24126ea1});
  using WideWords = std::array<std::uint64_t, 4>;
  CHECK(philox<10>(WideWords{}, {}) ==
        WideWords{0x16554d9eca36314c, 0xdb20fe9d672d0fdc, 0xd7e772cee186176b, 0x7e68b68aec7ba23b});
}

TEST_CASE("Random numbers have the expected moments, and adjacent and branched sequences are uncorrelated") {
  constexpr int kDraws = 200000;
  std::array<double, 8> means{};
  for (int inputIndex = 0; inputIndex < kDraws; ++inputIndex) {
    Random random(5, inputIndex, 0), neighbour(5, inputIndex + 1, 0);
    const double first = random.uniformDouble() - 0.5, normal = random.normal();
    Random child = random.branch();
    // Each term has mean 0 and variance 1.
    const std::array terms{first * std::sqrt(12.0),
                           normal,
                           (normal * normal - 1) / std::sqrt(2.0),
                           random.exponential() - 1.0,
                           (random.below(3) - 1) * std::sqrt(1.5),
                           12 * first * (neighbour.uniformDouble() - 0.5),
                           12 * first * (child.uniformDouble() - 0.5),
                           12 * (random.uniform() - 0.5) * (child.uniform() - 0.5)};
    for (std::size_t term = 0; term < terms.size(); ++term) means[term] += terms[term] / kDraws;
  }
  for (const double mean : means) CHECK(std::abs(mean) < 4 / std::sqrt(kDraws));
}

TEST_CASE("ModuleTest provides tables and conditions, and returns tables, decisions, statuses and totals") {
  ModuleTest shift = makeModuleTest("testing/Shift", {"times=2"});
  shift.give<Numbers>({0, 2})[1]->value[1] = 5;
  *shift.giveCondition<Offset>()->by = 10;
  shift.run();
  CHECK(shift.backends().size() == 2);
  const auto shifted = shift.output<Numbers>()[1];
  CHECK(copyValues(shifted, shifted->value) == std::vector{20, 25});
  CHECK_THROWS_WITH(shift.output<Totals>(), Contains("makes no table 'totals'"));

  ModuleTest combine = makeModuleTest("testing/Combine");
  combine.give<Numbers>({1}, "a")[0]->value[0] = 6;
  combine.give<Numbers>({1}, "b")[0]->value[0] = 7;
  combine.run();
  CHECK(*combine.output<Totals>()[0]->total == 42);

  ModuleTest filter = makeModuleTest("testing/Multiples");
  filter.events = 3;
  filter.run();
  CHECK(std::vector{filter.passed(0), filter.passed(1), filter.passed(2)} == std::vector{true, false, true});

  ModuleTest limit = makeModuleTest("testing/Limit", {"max_rows=2"});
  limit.give<Numbers>({1, 4});
  limit.run();
  CHECK(std::pair(limit.status(0), limit.status(1)) == std::pair(0U, 4U));

  ModuleTest draw = makeModuleTest("authoring/Draw", {"bins=2"});
  draw.give<Numbers>({2})[0]->value[1] = 500;
  draw.run();
  CHECK(draw.total("values") == Counts{1, 0, 1, 0});
}

TEST_CASE("ModuleTest and a checked build detect out-of-bounds, unwritten and batch-dependent values") {
  const auto run = [](const std::string& fault) {
    ModuleTest test = makeModuleTest("authoring/FaultyProducer", {"fault=" + fault});
    test.give<Numbers>({1, 3});
    test.run();
  };
  CHECK_NOTHROW(run("none"));
  CHECK_THROWS_WITH(run("past_the_end"), Contains("row 1 of 'value' is out of bounds: there are 1"));
  CHECK_THROWS_WITH(run("leaves_unwritten"), Contains("'numbers/value' in row 1 of event 1 differs"));
  CHECK_THROWS_WITH(run("depends_on_batch"), Contains("'numbers/value' in row 0 of event 1 differs"));

  for (const std::string& backend : getBackends()) {
    Workflow workflow = parseWorkflow("source.type = 'testing/Generate'\ncopy.type = 'authoring/FaultyProducer'",
                                      {"copy.fault=leaves_unwritten"});
    std::vector<int> unwritten;
    addCallbackSink<Numbers>(workflow, [&](const Event&, const auto& numbers) {
      if (numbers.size() > 1) unwritten.push_back(numbers->value[1]);
    });
    workflow.set("callback.inputs.numbers=copy");
    runJob(workflow, makeOptions(backend));
    REQUIRE(!unwritten.empty());
    CHECK(unwritten == std::vector(unwritten.size(), 0x7F7F7F7F));
  }
}

TEST_CASE("A module test fails on the CPU if a kernel reads its module, and not if it only has its address") {
  const auto run = [](const std::string& readsThis) {
    ModuleTest test = makeModuleTest("authoring/CapturesThis", {"reads_this=" + readsThis});
    test.give<Numbers>({2});
    test.run();
    return test.output<Numbers>()[0]->value[1];
  };
  CHECK_THROWS_WITH(run("true"), Contains("kernel 'set' captures `this`") && Contains("[=, minPt = minPt]"));
  CHECK(run("false") == 3);
}

TEST_CASE("The capture guard preserves a small value whose padding contains a stale pointer") {
  ModuleTest test = makeModuleTest("authoring/CapturesStalePointer");
  test.give<Numbers>({1});
  test.run();
  CHECK(test.output<Numbers>()[0]->value[0] == 0x5A);
}

TEST_CASE("The output file contains the totals, and the tables of modules that a workflow adds") {
  const TemporaryDirectory directory;
  directory.write("base.toml", "source.type = 'testing/Generate'\nworkflow.write = []");
  const std::string config =
      directory.write("more.toml", "workflow.extends = 'base.toml'\ndraw.type = 'authoring/Draw'");
  const std::string output = directory / "out.h5", chosen = directory / "chosen.h5";
  REQUIRE(runWorkflow(config, {"--output", output}).status == 0);
  const hdf5::File file = hdf5::File::open(output);
  CHECK(file.listGroups() == std::vector<std::string>{"counts", "draws", "events", "histograms"});
  Counts totals;
  for (const char* part : {"underflow", "counts", "overflow"}) {
    for (const auto count : readDataset<std::int64_t>(file, "histograms/draw.values", part)) totals.push_back(count);
  }
  totals.push_back(readDataset<std::int64_t>(file, "counts", "draw.sum").at(0));
  CHECK(totals == computeExpectedTotals(100));
  CHECK(readDataset<double>(file, "histograms/draw.values", "edges").at(1) == 180);
  CHECK_THAT(runQuadrille({"inspect", output}).out,
             Contains("count draw.sum: " + std::to_string(totals[12])) &&
                 Contains("histogram draw.values: 10 bins from 100 to 900, underflow " + std::to_string(totals[0])));

  REQUIRE(runWorkflow(config, {"--output", chosen, "--set", "workflow.write=numbers"}).status == 0);
  CHECK(hdf5::File::open(chosen).listGroups() == std::vector<std::string>{"counts", "events", "histograms", "numbers"});
  CHECK_THAT(runWorkflow(config, {"--print-config", "--set", "workflow.write=['...', 'numbers']"}).out,
             Contains(R"(write = ["numbers", "draws"])"));
}

TEST_CASE("A base that two workflows extend is loaded only once") {
  const TemporaryDirectory directory;
  directory.write("base.toml", "workflow.write = []\nsource.type = 'testing/Generate'\nsource.events = 5");
  directory.write("a.toml", "workflow.extends = 'base.toml'\nsource.events = 6\ndraw.type = 'authoring/Draw'");
  directory.write("b.toml", "workflow.extends = 'base.toml'\nsource.range = 7");
  const std::string both = directory.write("both.toml", "workflow.extends = ['a.toml', 'b.toml']");
  CHECK_THAT(runWorkflow(both, {"--print-config"}).out,
             Contains("events = 6") && Contains("range = 7") && Contains(R"(write = ["draws"])"));
}

TEST_CASE("The log names the module and event, and a path is relative to the workflow that sets it") {
  const TemporaryDirectory directory;
  std::filesystem::create_directory(directory / "inner");
  directory.write("inner/base.toml",
                  "source.type = 'testing/Generate'\n[logger]\ntype = 'authoring/LoggingSink'\nfile = 'a.txt'");
  const std::string config = directory.write("outer.toml", "workflow.extends = 'inner/base.toml'");
  const CommandResult result = runWorkflow(config);
  CHECK_THAT(result.err, Contains("module 'logger': file " + (directory / "inner/a.txt").string() + "\n"));
  CHECK_THAT(result.err, Contains("module 'logger', event 3: half is 0.5 of 1\n"));
  const Counts totals = computeExpectedTotals(100);
  CHECK_THAT(result.out, Contains("Saw " + std::to_string(std::reduce(totals.begin(), totals.end() - 1)) + " rows."));
  CHECK_THAT(runWorkflow(config, {"--set", "logger.file=b.txt"}).err, Contains("module 'logger': file b.txt\n"));
}

TEST_CASE("new-plugin rejects an invalid name and a non-empty directory") {
  const TemporaryDirectory directory;
  for (const char* name : {"9lives", "a b", "a\"b", "a.b", "$(x)", "tracks", "clusters", "test", "workflow"}) {
    CAPTURE(name);
    CHECK(runQuadrille({"new-plugin", directory / name}).status == 2);
  }
  CHECK(std::filesystem::is_empty(directory.path()));
  REQUIRE(runQuadrille({"new-plugin", directory / "my_plugin/"}).status == 0);
  directory.write("my_plugin/module.cpp", "my work");
  CHECK_THAT(runQuadrille({"new-plugin", directory / "my_plugin"}).err, Contains("exists already"));
  CHECK(readFile(directory / "my_plugin/module.cpp") == "my work");
}

TEST_CASE("The modules command accepts a type, a label or a plugin") {
  const std::string full = runQuadrille({"modules", "raw_to_cluster/ClusterFinder"}).out;
  REQUIRE_THAT(full, Contains("reads  digis"));
  for (const char* name : {"ClusterFinder", "clusters", "raw_to_cluster"}) {
    CHECK_THAT(runQuadrille({"modules", name}).out, Contains(full));
  }
  CHECK_THAT(runQuadrille({"modules", "ClusterFinde"}).err, Contains("did you mean"));
}

}  // namespace quadrille::testing
