// The StorageRules of a table that is unrelated to pixels.
#include "quadrille/table/storage_rules.h"

#include <algorithm>
#include <catch2/catch.hpp>

#include "stored.h"
#include "support/files.h"
#include "support/jobs.h"

namespace quadrille::testing {
namespace {

using Catch::Contains;

const StorageRules& getCellRules();

struct Cells {
  static constexpr auto kName = "cells";
  static constexpr auto kStorageRules = getCellRules;
  Column<int, "channel"> channel;
};

constexpr int kChannelCount = 5;

void checkCells(const StoredEvent& event) {
  const auto cells = event.findRows<Cells>();
  if (cells && (*cells)->channel[0] >= kChannelCount) throw Error("channel is out of range");
}

const StorageRules& getCellRules() {
  static const StorageRules kRules{.checkEvent = checkCells, .conditionsFiles = {"pedestals.txt"}};
  return kRules;
}

/// Produces one cell, whose channel is the input index.
struct CellProducer : HostProducer {
  void produceEvent(Event& event) const override { event.make(cells, 1)->channel[0] = int(event.inputIndex()); }
  Output<Cells> cells{this};
};

/// Writes a file of 8 events with a data directory, and prepares a job that reads it back.
struct CellFixture {
  CellFixture() {
    directory.write("pedestals.txt", "1 2 3");
    options.dataDirectory = directory.path();
    options.output = directory / "cells.h5";
    options.batch = 1;
    Workflow writing = parseWorkflow(
        "workflow.write = ['cells']\nsource = {type = 'testing/Generate', events = 8}\noutput.type = 'output/Writer'");
    writing.add("producer", [] { return std::make_unique<CellProducer>(); });
    runJob(writing, options);
    options.inputs = {std::exchange(options.output, "")};
    addCallbackSink<Cells>(reading, [this](const Event&, const auto& cells) { channels.push_back(cells->channel[0]); });
  }

  TemporaryDirectory directory;
  JobOptions options = makeOptions("cpu");
  Workflow reading = parseWorkflow("source.type = 'output/Reader'");
  std::vector<int> channels;
};

TEST_CASE_METHOD(CellFixture, "The check that a table registers runs before any module reads the stored event") {
  options.streamCount = 1;
  CHECK_THROWS_WITH(runJob(reading, options), Contains("cells.h5: event 5: channel is out of range"));
  CHECK(std::ranges::all_of(channels, [](int channel) { return channel < kChannelCount; }));
}

TEST_CASE_METHOD(CellFixture, "The conditions files that a table registers are hashed and compared") {
  CHECK_THAT(openResults(options.inputs[0])->attributes["conditions_sha256"], Catch::EndsWith("  pedestals.txt\n"));
  options.maxEvents = kChannelCount;
  runJob(reading, options);
  CHECK(channels == std::vector{0, 1, 2, 3, 4});

  directory.write("pedestals.txt", "1 2 4");
  CHECK_THROWS_WITH(runJob(reading, options), Contains("was made with other conditions"));
}

}  // namespace
}  // namespace quadrille::testing
