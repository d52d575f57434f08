// Writing and reading tables whose types the output plugin does not know at compile time.
#include <random>

#include "framework/small_workflows.h"
#include "stored.h"
#include "support/files.h"

namespace quadrille::testing {
namespace {

using Catch::Contains;
using Int64s = std::vector<std::int64_t>;

const std::string kWriter =
    kSourceOnly + "[workflow]\nwrite = ['numbers']\ndigest = ['numbers']\n[output]\ntype = 'output/Writer'\n";

TEST_CASE("The file contains the selected events in order for any job options, and reads back unchanged") {
  std::mt19937 random(GENERATE(range(0, 24)));
  const int eventCount = int(random() % 200) + 1, period = int(random() % 3) + 1;
  const int maxRowCount = std::array{0, 20, 3000}[random() % 3], skippedCount = int(random() % eventCount);
  const TemporaryDirectory directory;
  JobOptions options = makeOptions(getBackends()[random() % getBackends().size()], random());
  options.batch = 1 + random() % 70;
  options.streamCount = 1 + random() % 4;
  options.skipEvents = skippedCount;
  options.maxEvents = 1000;
  options.warmupEventCount = random() % 5;
  options.output = directory / "a.h5";
  if (random() % 2 == 0) options.initialCapacity = 1;
  Workflow workflow = parseWorkflow(
      kWriter, {"source.events=" + std::to_string(eventCount), "source.max_rows=" + std::to_string(maxRowCount),
                "filter.type=testing/Multiples", "filter.of=" + std::to_string(period), "output.when=filter",
                "output.compression=" + std::to_string(random() % 2)});
  CHECK(runJob(workflow, options).eventCount == eventCount - skippedCount);

  Int64s inputIndices, offsets{0}, values;
  for (int inputIndex = skippedCount; inputIndex < eventCount; ++inputIndex) {
    if (inputIndex % period != 0) continue;
    inputIndices.push_back(inputIndex);
    for (const int value : generateValues(inputIndex, maxRowCount)) values.push_back(value);
    offsets.push_back(std::ssize(values));
  }
  const auto checkFile = [&](const std::string& path) {
    CHECK(readColumn(path, "events", "index") == inputIndices);
    CHECK(readColumn(path, "numbers", "input_index") == inputIndices);
    CHECK(readColumn(path, "numbers", "offsets") == offsets);
    CHECK((readColumn(path, "numbers", "value") == values));
  };
  checkFile(options.output);
  if (inputIndices.empty()) return;

  options.inputs = {std::exchange(options.output, directory / "b.h5")};
  options.skipEvents = 0;
  runJob(parseWorkflow(kWriter, {"source.type=output/Reader"}), options);
  checkFile(options.output);
  CHECK(readColumn<std::uint64_t>(options.output, "events", "digest") ==
        readColumn<std::uint64_t>(options.inputs[0], "events", "digest"));
}

struct Tags {
  static constexpr auto kName = "tags";
  using Extends = Numbers;
  Column<std::array<std::int16_t, 2>, "pair", "mm"> pair;
};

struct Tagger : HostProducer {
  void produceEvent(Event& event) const override {
    const auto tags = event.make(output, event[input].size());
    for (int row = 0; row < tags.size(); ++row) tags->pair[row] = {std::int16_t(row), std::int16_t(event.inputIndex())};
  }
  Input<Numbers> input{this};
  Output<Tags> output{this};
};

TEST_CASE("An extension is stored in the group of its table, and its filter removes no event from the file") {
  const TemporaryDirectory directory;
  JobOptions options = makeOptions(GENERATE(from_range(getBackends())));
  options.output = directory / "a.h5";
  options.batch = 4;
  Workflow workflow = parseWorkflow(kWriter, {"source.events=9", "filter.type=testing/Multiples"});
  workflow.add("tagger", [] { return std::make_unique<Tagger>(); });
  workflow.set("tagger.when=filter");
  runJob(workflow, options);

  Int64s pairs;
  for (int inputIndex = 0; inputIndex < 9; ++inputIndex) {
    for (int row = 0; row < getGeneratedRowCount(inputIndex, 20); ++row) {
      pairs.insert(pairs.end(), {inputIndex % 2 == 0 ? row : -1, inputIndex % 2 == 0 ? inputIndex : -1});
    }
  }
  CHECK(readColumn(options.output, "numbers", "pair") == pairs);
  CHECK(openResults(options.output)->find("numbers")->find("pair")->type.unit == "mm");
}

TEST_CASE("A failed event keeps its slot and status when it is written and read back") {
  const TemporaryDirectory directory;
  JobOptions options = makeOptions(GENERATE(from_range(getBackends())));
  options.output = directory / "a.h5";
  options.batch = 7;
  const auto failedCount = runJob(parseWorkflow(kWriter, {"limit.type=testing/Limit", "limit.inputs.numbers=source",
                                                          "workflow.digest=[]", "workflow.write=limit.numbers"}),
                                  options)
                               .failedEventCount;
  options.inputs = {std::exchange(options.output, directory / "b.h5")};
  CHECK(runJob(parseWorkflow(kWriter, {"source.type=output/Reader"}), options).failedEventCount == failedCount);

  const Int64s statuses = readColumn(options.output, "events", "status"),
               offsets = readColumn(options.output, "numbers", "offsets");
  REQUIRE(statuses.size() == 100);
  for (int inputIndex = 0; inputIndex < 100; ++inputIndex) {
    const std::vector<int> values = generateValues(inputIndex);
    const auto evenCount = std::ranges::count_if(values, [](int value) { return value % 2 == 0; });
    CHECK(statuses[inputIndex] == (values.size() > 15 ? std::ssize(values) : 0));
    CHECK(offsets[inputIndex + 1] - offsets[inputIndex] == (values.size() > 15 ? 0 : evenCount));
  }
}

TEST_CASE("A file is published when the run ends, and that of a failed run is marked incomplete and replaces no file") {
  const TemporaryDirectory directory;
  JobOptions options = makeOptions("cpu");
  options.output = directory / "a.h5";
  Workflow workflow = parseWorkflow(kWriter, {"source.fails_at=5"});
  addCallbackSink<Numbers>(workflow,
                           [&](const Event&, const auto&) { CHECK(!std::filesystem::exists(options.output)); });
  CHECK_THROWS_WITH(runJob(workflow, options), Contains("the input is corrupt") && Contains("a.h5 (5 events)"));
  CHECK(readColumn(options.output, "events", "index") == Int64s{0, 1, 2, 3, 4});
  CHECK_THAT(openResults(options.output)->attributes["incomplete"], Contains("the input is corrupt"));

  const std::string before = readFile(options.output);
  options.replaceFiles = true;
  CHECK_THROWS_WITH(runJob(parseWorkflow(kWriter, {"source.fails_at=2"}), options), Contains(".partial (2 events)"));
  CHECK((readFile(options.output) == before));
}

}  // namespace
}  // namespace quadrille::testing
