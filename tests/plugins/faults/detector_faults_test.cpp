// Detector faults that the external test data do not cover. Each faulty event is processed between two valid events.
#include <random>

#include "job_result.h"

namespace quadrille::testing {
namespace {

using Errors = std::map<int, std::int64_t>;
using pixel::kColumnsPerModule;
using pixel::kRowsPerModule;

const FedEvent& getValidEvent() {
  static const FedEvent kEvent = simulateEvent(1, 5);
  return kEvent;
}

const EventResult& getValidResult() {
  static const EventResult kResult = reconstructOnAllBackends({getValidEvent()}).events.at(0);
  return kResult;
}

std::pair<EventResult, Errors> reconstructBetweenValidEvents(const FedEvent& event,
                                                             const std::vector<std::string>& settings = {}) {
  const JobResult result = reconstructOnAllBackends({getValidEvent(), event, getValidEvent()}, settings);
  REQUIRE(getValidResult().trackCount > 20);
  CHECK(result.events.at(0) == getValidResult());
  CHECK(result.events.at(2) == getValidResult());
  return {result.events[1], result.getErrorCounts()};
}

std::int64_t countWords(const std::vector<std::uint32_t>& payload) {
  return std::ranges::count_if(payload, [](std::uint32_t word) { return word != 0; });
}

TEST_CASE("A serpentine or checkerboard pattern over a complete module is one cluster") {
  using Shape = bool (*)(int, int);
  const Shape isSet = GENERATE(
      as<Shape>(),
      [](int row, int column) { return row % 2 == 0 || column == (row % 4 == 1 ? 0 : kColumnsPerModule - 1); },
      [](int row, int column) { return column % 2 == 0 || row == (column % 4 == 1 ? 0 : kRowsPerModule - 1); },
      [](int row, int column) { return (row + column) % 2 == 0; });
  Pixels pixels;
  for (const int module : {0, 700, pixel::kModuleCount - 1}) {
    for (const auto& pixel : makePixels({module})) {
      if (isSet(pixel.row, pixel.column)) pixels.push_back(pixel);
    }
  }
  const auto [result, errors] = reconstructBetweenValidEvents(encodeEvent(pixels));
  CHECK(result.hitCount == 3);
  CHECK(errors.empty());
}

TEST_CASE("Each fully occupied module is one cluster, in a batch large enough to use the larger blocks") {
  Pixels pixels;
  for (int module = 5; module < pixel::kModuleCount; module += 110) {
    const Pixels full = makePixels({module});
    pixels.insert(pixels.end(), full.begin(), full.end());
  }
  const auto [result, errors] = reconstructBetweenValidEvents(encodeEvent(pixels));
  CHECK(result.hitCount == 17);
  CHECK(errors.empty());
}

TEST_CASE("A module can have an isolated cluster on every fourth pixel") {
  CHECK(reconstructBetweenValidEvents(encodeEvent(makePixels({.module = 40, .step = 2}))).first.hitCount ==
        kRowsPerModule * kColumnsPerModule / 4);
}

/// Returns whether `word` is filler, or an error report that CMSSW drops.
bool isDropped(std::uint32_t fed, std::uint32_t word) {
  const std::uint32_t link = word >> 26U, roc = word >> 21U & 31U, state = word >> 8U & 15U;
  const auto isLinkCabled = [&] {
    return link >= 1 && link <= 48 && getTestDetector().cabling.at(pixel::slotOf(int(fed), int(link), 1)).isCabled();
  };
  return roc == 26 || roc == 27 || (roc == 25 && !isLinkCabled()) || (roc == 29 && (word >> 20U & 1U) == 0) ||
         (roc == 30 && state != 1 && state != 8);
}

TEST_CASE("The event number is the most frequent among intact fragments, and other numbers are errors") {
  std::mt19937 random(GENERATE(range(0U, 6U)));
  const std::vector<std::uint32_t>& feds = getTestDetector().fedIds;
  std::vector<FedEvent> events;
  std::vector<std::uint32_t> expectedNumbers;
  std::int64_t expectedErrors = 0;
  for (const std::size_t fragmentCount : {0, 1, 2, 5, 108, 3000}) {
    FedEvent& event = events.emplace_back();
    std::map<std::uint32_t, int> frequencies;
    while (event.size() < fragmentCount) {
      const std::uint32_t number = std::array{0U, 7U, 8U, 0xffffffU}[random() % 4];
      event.push_back(Fragment::fromPayload(feds[random() % feds.size()], {}, number));
      const bool hasBadTrailer = random() % 4 == 0;
      if (hasBadTrailer) event.back().bytes.back() = 0;
      if (!hasBadTrailer) ++frequencies[number];
    }
    const auto mode = std::ranges::max_element(frequencies, {}, [](const auto& entry) { return entry.second; });
    expectedNumbers.push_back(frequencies.empty() ? 0 : mode->first);
    for (const auto& [number, frequency] : frequencies) expectedErrors += number == mode->first ? 0 : frequency;
  }

  const TemporaryDirectory directory;
  std::vector<std::uint32_t> numbers;
  Workflow workflow = makeCheckedWorkflow();
  addCallbackSink<pixel::EventIdentity>(
      workflow, [&](const Event& /*event*/, const auto& identity) { numbers.push_back(*identity->number); }, "numbers");
  JobOptions options = makeOptions(GENERATE(from_range(getBackends())));
  options.inputs = {directory.write("events.bin", serialiseEvents(events))};
  CHECK(reconstruct(workflow, options).getErrorCounts().at(101) == expectedErrors);
  CHECK(numbers == expectedNumbers);
}

TEST_CASE("Each random word gives a digi or an error, except for filler and dropped error reports") {
  std::mt19937 random(1);
  FedEvent event;
  std::int64_t wordCount = 0;
  for (const std::uint32_t fed : getTestDetector().fedIds) {
    std::vector<std::uint32_t> payload(400);
    for (std::uint32_t& word : payload) {
      word = random();
      wordCount += int(!isDropped(fed, word));
    }
    event.push_back(Fragment::fromPayload(fed, payload));
  }
  reconstructBetweenValidEvents(event);
  const JobResult result = reconstructOnAllBackends({event});
  CHECK(result.getRowCount("digis") > 1000);
  CHECK(result.getRowCount("digis") + result.getRowCount("errors") == wordCount);
  std::int64_t errorCount = 0;
  for (const auto& [code, count] : result.getErrorCounts()) errorCount += count;
  CHECK(errorCount == result.getRowCount("errors"));
}

TEST_CASE("A duplicated FED loses its pixels, with one error per copy of each word") {
  FedEvent withDuplicate = getValidEvent(), withoutFed = getValidEvent();
  withDuplicate.push_back(getValidEvent().front());
  withoutFed.erase(withoutFed.begin());
  const auto [result, errors] = reconstructBetweenValidEvents(withDuplicate);
  const EventResult expected = reconstructBetweenValidEvents(withoutFed).first;
  CHECK(errors == Errors{{100, 2 * countWords(getValidEvent().front().getPayload())}});
  CHECK(result.hitCount == expected.hitCount);
  CHECK(result.hitCount < getValidResult().hitCount);
  CHECK(result.trackCount == expected.trackCount);
}

TEST_CASE("The hit counts of two halves of the FEDs add up to that of the complete event") {
  const auto middle = getValidEvent().begin() + std::ssize(getValidEvent()) / 2;
  const auto [first, errors] = reconstructBetweenValidEvents({getValidEvent().begin(), middle});
  const EventResult second = reconstructBetweenValidEvents({middle, getValidEvent().end()}).first;
  CHECK(errors.empty());
  CHECK(std::min(first.hitCount, second.hitCount) > 0);
  CHECK(first.hitCount + second.hitCount == getValidResult().hitCount);
}

TEST_CASE("A raw event above max_event_bytes fails without affecting other events") {
  FedEvent large = getValidEvent();
  overlayEvent(large, simulateEvent(2, 5));
  const std::size_t bytes = serialiseEvents({large}).size();
  const std::string blockSetting = "source.block_bytes=" + std::to_string(GENERATE(1001, 1 << 22));
  CHECK(reconstructBetweenValidEvents(large, {blockSetting, "source.max_event_bytes=" + std::to_string(bytes)})
            .first.status == 0);
  for (const std::size_t limit : {bytes - 1, serialiseEvents({getValidEvent()}).size()}) {
    const EventResult rejected =
        reconstructBetweenValidEvents(large, {blockSetting, "source.max_event_bytes=" + std::to_string(limit)}).first;
    CHECK(rejected.status == 100);
    CHECK(rejected.hitCount + rejected.trackCount + rejected.vertexCount == 0);
  }
}

}  // namespace
}  // namespace quadrille::testing
