// The raw file source alone, on files with random fragments.
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <sys/stat.h>

#include <fstream>
#include <random>
#include <thread>

#include "pixel_jobs.h"

namespace quadrille::testing {
namespace {

using Catch::Contains;
using EventList = std::vector<std::pair<std::int64_t, std::string>>;  // each event's index and bytes

std::string encodeWord(std::uint32_t word) { return {reinterpret_cast<const char*>(&word), sizeof word}; }

std::string encodeEvent(const std::vector<std::string>& fragments) {
  std::string event = encodeWord(fragments.size());
  for (const std::string& fragment : fragments) event += encodeWord(1200) + encodeWord(fragment.size()) + fragment;
  return event;
}

/// Up to 4 raw files with random events, and random options for reading them.
struct RandomInput {
  explicit RandomInput(unsigned seed) : random(seed) {
    for (int file = 0, fileCount = 1 + drawBelow(4); file < fileCount; ++file) {
      eventCounts.push_back(drawBelow(6) + (file == 0 ? 1 : 0));
      std::string& content = contents.emplace_back();
      for (int event = 0; event < eventCounts.back(); ++event) {
        std::vector<std::string> fragments(drawBelow(5));
        for (std::string& fragment : fragments) fragment.assign(std::size_t(8) * drawBelow(12), char(random()));
        content += events.emplace_back(encodeEvent(fragments));
      }
      options.inputs.push_back(directory.write(std::to_string(file), content));
    }
    options.batch = 1 + drawBelow(5);
    options.warmupEventCount = std::int64_t(drawBelow(2)) * drawBelow(30);
    settings = {fmt::format("source.block_bytes={}", 1 + drawBelow(1 << drawBelow(11))),
                fmt::format("source.readers={}", 1 + drawBelow(3))};
  }

  int drawBelow(int end) { return int(random() % end); }
  int getEventCount() const { return int(events.size()); }

  EventList getExpectedEvents(std::int64_t first, std::int64_t end) const {
    EventList list;
    for (std::int64_t inputIndex = first; inputIndex < end; ++inputIndex)
      list.emplace_back(inputIndex % getEventCount(), events[inputIndex % getEventCount()]);
    return list;
  }

  JobSummary run() {
    received.clear();
    Workflow workflow = parseWorkflow("source.type = 'source/RawFiles'", settings);
    addCallbackSink<pixel::RawBytes, pixel::Fragments>(
        workflow, [&](const Event&, const auto& raw, const auto& fragments) {
          received.emplace_back(*fragments->index, std::string(raw->bytes.data, raw->bytes.data + raw.size()));
        });
    return runJob(workflow, options);
  }

  std::mt19937 random;
  TemporaryDirectory directory;
  std::vector<std::string> events, contents, settings;
  std::vector<int> eventCounts;
  JobOptions options = makeOptions(getBackends()[random() % getBackends().size()]);
  EventList received;
};

TEST_CASE("Preloaded and streamed files give the same events for any block size, skip, warm-up and repetition") {
  RandomInput input(GENERATE(range(0U, 60U)));
  input.settings.emplace_back(input.drawBelow(4) == 0 ? "source.hold_mib=1" : "source.hold_mib=0");
  if (input.drawBelow(2) == 0) input.settings.push_back(fmt::format("source.file_events={}", input.eventCounts));
  CAPTURE(input.settings);

  const std::int64_t first = input.options.skipEvents = input.drawBelow(input.getEventCount());
  input.run();
  CHECK(input.received == input.getExpectedEvents(first, input.getEventCount()));

  const std::int64_t wrappedFirst = input.options.skipEvents =
      input.getEventCount() + input.drawBelow(input.getEventCount());
  CHECK_THROWS_WITH(input.run(), Contains(fmt::format("leaves none: the input has {}", input.getEventCount())));

  input.options.maxEvents = 2 * input.getEventCount() + 1;
  input.run();
  CHECK(input.received == input.getExpectedEvents(wrappedFirst, wrappedFirst + *input.options.maxEvents));
}

TEST_CASE("A pipe delivers each event once, and the warm-up consumes none") {
  RandomInput input(GENERATE(range(0U, 20U)));
  const std::string pipe = input.options.inputs[0] = input.directory / "pipe";
  REQUIRE(mkfifo(pipe.c_str(), S_IRUSR | S_IWUSR) == 0);
  const std::jthread writer([&] { std::ofstream(pipe) << input.contents[0]; });
  input.options.skipEvents = input.drawBelow(input.getEventCount());
  input.options.maxEvents = 1000;
  input.run();
  CHECK(input.received == input.getExpectedEvents(input.options.skipEvents, input.getEventCount()));
}

TEST_CASE("A job ends without waiting for a pipe that it does not read") {
  RandomInput input(1);
  input.options.inputs.push_back(input.directory / "pipe");
  REQUIRE(mkfifo(input.options.inputs.back().c_str(), S_IRUSR | S_IWUSR) == 0);
  input.options.maxEvents = 1;
  input.options.warmupEventCount = 0;
  CHECK(input.run().eventCount == 1);
}

TEST_CASE("A truncated streamed file fails after its complete events are processed") {
  RandomInput input(GENERATE(range(0U, 30U)));
  const int completeCount = input.drawBelow(input.eventCounts[0]);
  std::size_t size = 1 + input.drawBelow(int(input.events[completeCount].size()) - 1);
  for (int event = 0; event < completeCount; ++event) size += input.events[event].size();
  input.directory.write("0", input.contents[0].substr(0, size));
  input.settings.emplace_back("source.hold_mib=0");
  CHECK_THROWS_WITH(input.run(), Contains(fmt::format("0, event {}, byte ", completeCount)) &&
                                     Contains(fmt::format("the file has {} bytes", size)));
  CHECK(input.received == input.getExpectedEvents(0, completeCount));
}

TEST_CASE("With file_events, skipped files are not read, and a wrong event count is rejected") {
  RandomInput input(1);
  const std::string event = encodeEvent({"12345678"});
  input.options.inputs = {input.directory.write("a", "not raw data"), input.directory.write("b", event + event)};
  input.options.skipEvents = 5;
  input.settings = {"source.hold_mib=0", "source.file_events=[5, 2]"};
  input.run();
  CHECK(input.received == EventList{{5, event}, {6, event}});
  input.settings[1] = "source.file_events=[5, 1]";
  CHECK_THROWS_WITH(input.run(), Contains("b has more events, but file_events says 1"));
  input.settings[1] = "source.file_events=[5, 3]";
  CHECK_THROWS_WITH(input.run(), Contains("b has 2 events, but file_events says 3"));
  input.settings[1] = "source.file_events=[5]";
  CHECK_THROWS_WITH(input.run(), Contains("one number for each input"));
}

TEST_CASE("A large input runs in bounded memory, with batch sizes limited by batch_mib") {
  const TemporaryDirectory directory;
  JobOptions options = makeOptions("cpu");
  options.inputs.assign(1000, directory.write("raw", encodeEvent({std::string(400'000, 'x')})));
  options.threadCount = options.streamCount = 2;
  options.batch = 64;
  int maxBatchSize = 0;
  options.onBatch = [&](int batchSize, double) { maxBatchSize = std::max(maxBatchSize, batchSize); };
  const JobSummary summary = runJob(parseWorkflow("source = {type = 'source/RawFiles', batch_mib = 1}"), options);
  CHECK(summary.eventCount == 1000);
  CHECK(maxBatchSize == 2);
  CHECK(summary.hostMemory.peakBytes < 20'000'000);
}

}  // namespace
}  // namespace quadrille::testing
