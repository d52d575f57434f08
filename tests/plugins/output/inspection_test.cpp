// The commands that examine files and workflows: compare, inspect, display and the printed configuration.
#include <catch2/catch.hpp>
#include <cmath>
#include <filesystem>
#include <random>

#include "sample_fixture.h"

namespace quadrille::testing {
namespace {

namespace fs = std::filesystem;
using Catch::Contains;

TEST_CASE_METHOD(SampleFixture, "compare finds one changed bit") {
  std::mt19937 random(GENERATE(1, 2, 3));
  const auto [group, column] =
      GENERATE(table<std::string, std::string>({{"hits", "z"}, {"tracks", "chi2"}, {"vertices", "z"}}));
  const auto values = readColumn<float>(file, group, column);
  const auto offsets = readColumn(file, group, "offsets");
  const std::size_t index = random() % values.size();
  const auto event = std::upper_bound(offsets.begin(), offsets.end(), index) - offsets.begin() - 1;
  const CommandResult result =
      runQuadrille({"compare", file, copyWithValue(group, column, index, std::nextafter(values[index], 1e9F))});
  CHECK(result.status == 1);
  CHECK_THAT(result.out, Contains("Event " + std::to_string(event) + ", " + group + ": in row " +
                                  std::to_string(index - offsets[event]) + ", " + column + " is ") &&
                             Contains("1 of the 4 events"));
}

TEST_CASE_METHOD(SampleFixture, "compare summarises the effect of a cut") {
  const std::string cut = writeOutput("cut.h5", {"--data", data, "--set", "tracks.max_zip=3"});
  const auto before = readColumn<float>(file, "tracks", "zip"), after = readColumn<float>(cut, "tracks", "zip");
  const auto sameCount = std::ranges::count_if(after, [&](float zip) { return std::ranges::contains(before, zip); });
  const CommandResult result = runQuadrille({"compare", file, cut});
  CHECK(result.status == 1);
  CHECK_THAT(result.out,
             Contains("tracks.max_zip: 17 and 3") && Contains(std::to_string(sameCount) + " the same, 0 moved, " +
                                                              std::to_string(before.size() - sameCount) + " lost, " +
                                                              std::to_string(after.size() - sameCount) + " gained"));
  // With fewer clusters the rows of the hits shift, but most tracks stay.
  const std::string fewer = writeOutput("fewer.h5", {"--data", data, "--set", "clusters.charge_threshold=8000"});
  const std::string report = runQuadrille({"compare", file, fewer}).out;
  CHECK(std::stod(report.substr(report.find("their hits: ") + 12)) > 0.8 * double(before.size()));
}

TEST_CASE_METHOD(SampleFixture, "inspect lists all three kinds of input") {
  const auto words = readColumn(file, "events", "words");
  CHECK_THAT(runSuccessfully({"inspect", file}), Contains("with 4 events") && Contains("float32[15]") &&
                                                     Contains("Errors: none") && Contains("[vertices]"));
  CHECK_THAT(runSuccessfully({"inspect", file, "--event", "2"}),
             Contains("words = " + std::to_string(words[2])) && Contains("sum_pt2"));
  CHECK_THAT(runSuccessfully({"inspect", data}),
             Contains("gain.bin") && Contains("1856 modules") && Contains("Raw data: 4 events"));
  CHECK_THAT(runSuccessfully({"inspect", data, "--event", "2"}), Contains("Words: " + std::to_string(words[2])));

  const std::string raw = readFile(data + "/raw.bin");
  const CommandResult cut = runQuadrille({"inspect", directory.write("cut.bin", raw.substr(0, raw.size() - 9))});
  CHECK(cut.status == 1);
  CHECK_THAT(cut.out + cut.err, Contains("Raw data: 3 events") && Contains("event 3, byte"));
}

TEST_CASE_METHOD(SampleFixture, "display draws every track from a file or from raw data, and escapes the file name") {
  const std::string specialName = directory / "<b>&\xff.h5";
  fs::copy_file(file, specialName);
  const std::string stored = runSuccessfully({"display", specialName, "--event", "1"}),
                    reconstructed = runSuccessfully({"display", data, "--event", "1"});
  CHECK_THAT(stored, Contains("&#60;b&#62;&#38;?.h5"));
  CHECK((stored.substr(stored.find(" hits,")) == reconstructed.substr(reconstructed.find(" hits,"))));
  const auto offsets = readColumn(file, "tracks", "offsets");
  std::int64_t drawnCount = 0;
  for (std::size_t offset = 0; (offset = stored.find("class='track'", offset + 1)) != std::string::npos;) ++drawnCount;
  CHECK(drawnCount == offsets[2] - offsets[1]);
}

TEST_CASE_METHOD(SampleFixture, "The printed configuration runs unchanged, and the graph escapes labels") {
  const Arguments settings{
      "--config",           "quadruplets",          "--set", "tracks.fit=riemann", "a \"b\\.type=skim/ListedEvents",
      "a \"b\\.events=[1]", "vertices.when=a \"b\\"};
  const auto addSettings = [&](Arguments arguments) {
    arguments.insert(arguments.end(), settings.begin(), settings.end());
    return arguments;
  };
  const std::string printed = runSuccessfully(addSettings({"--print-config"})),
                    config = directory.write("full.toml", printed);
  CHECK(runSuccessfully({"--print-config", "--config", config}) == printed);
  runSuccessfully({"compare", writeOutput("a.h5", addSettings({"--data", data})),
                   writeOutput("b.h5", {"--data", data, "--config", config})});
  CHECK_THAT(runSuccessfully(addSettings({"--print-graph"})),
             Contains(R"(label="a \"b\\\n(filter))") && Contains(R"([label="when")") && Contains(R"([label="hits"])"));
}

}  // namespace
}  // namespace quadrille::testing
