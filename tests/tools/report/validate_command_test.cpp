#include <catch2/catch.hpp>
#include <nlohmann/json.hpp>

#include "support/command.h"
#include "support/files.h"

namespace quadrille::testing {
namespace {

namespace fs = std::filesystem;
using Catch::Contains;

class ValidateFixture {
 public:
  CommandResult run(std::vector<std::string> arguments) const {
    arguments.insert(arguments.begin(), "validate");
    return runQuadrille(arguments, "cd " + quoteForShell(directory.path()) + " &&");
  }

  /// Requires that the run succeeds, and returns the `configurations` of its JSON file.
  nlohmann::json runAndReadResults(std::vector<std::string> arguments, const std::string& name = "report") const {
    arguments.insert(arguments.end(), {"--output", name + ".html"});
    const CommandResult result = run(arguments);
    INFO(result.err);
    REQUIRE(result.status == 0);
    return nlohmann::json::parse(readFile(directory / (name + ".json")))["configurations"];
  }

  void checkRejected(const std::vector<std::string>& arguments, int status, const std::string& message) const {
    const CommandResult result = run(arguments);
    CHECK(result.status == status);
    CHECK_THAT(result.err, Contains(message));
  }

  TemporaryDirectory directory;
};

double getMetricValue(const nlohmann::json& configuration, const std::string& id) {
  return configuration.at("figures").at(id).at("bins").at(0).at("value");
}

TEST_CASE_METHOD(ValidateFixture, "Single muons in four layers are found, with pulls near 1") {
  const std::string fit = GENERATE("tracks.fit=broken_line", "tracks.fit=riemann");
  const auto muons = runAndReadResults({"--muons", "--events", "6000", "--set", fit})[0];
  CHECK(getMetricValue(muons, "efficiency_four_layers") >= 98);
  for (const std::string parameter : {"phi", "tip", "q_over_pt", "cot_theta", "zip"}) {
    CAPTURE(fit, parameter);
    CHECK(getMetricValue(muons, parameter + "_pull_width") > 0.7);
    CHECK(getMetricValue(muons, parameter + "_pull_width") < 1.4);
  }
}

TEST_CASE_METHOD(ValidateFixture, "Configurations are compared on one self-contained page") {
  const auto configurations = runAndReadResults(
      {"--events", "8", "--config", "triplets", "quadruplets", "--variant", "vertices.method=dbscan"});
  REQUIRE(configurations.size() == 3);
  CHECK(getMetricValue(configurations[0], "efficiency") > getMetricValue(configurations[1], "efficiency"));
  CHECK(getMetricValue(configurations[0], "fake_rate") > getMetricValue(configurations[1], "fake_rate"));
  CHECK(getMetricValue(configurations[0], "efficiency") == getMetricValue(configurations[2], "efficiency"));
  CHECK(getMetricValue(configurations[0], "vertex_efficiency") > 70);
  const std::string page = readFile(directory / "report.html");
  CHECK_THAT(page, Contains("triplets with vertices.method=dbscan") && Contains(">ratio<") &&
                       Contains("Matching rules") && Contains("Efficiency against fake rate"));
  CHECK_THAT(page, !Contains("src=") && !Contains("http"));
}

TEST_CASE_METHOD(ValidateFixture, "truth.h5 gives the same metrics as simulating within the job") {
  REQUIRE(runQuadrille({"simulate", "--output", directory / "data", "--events", "5", "--pileup", "10"}).status == 0);
  CHECK(runAndReadResults({"--data", "data", "--batch", "2"}, "stored") ==
        runAndReadResults({"--events", "5", "--pileup", "10"}, "simulated"));

  checkRejected({"--data", "data", "--events", "6"}, 1, "only 5 events");
  checkRejected({"--data", "data", "--pileup", "3"}, 2, "are fixed");
  fs::resize_file(directory / "data/truth.h5", 5000);
  checkRejected({"--data", "data"}, 1, "truth.h5");
  fs::remove(directory / "data/truth.h5");
  checkRejected({"--data", "data"}, 1, "truth.h5");
}

TEST_CASE_METHOD(ValidateFixture, "With two track finders, the matcher reads the same tracks as the analysis") {
  directory.write("two.toml", R"(
      workflow.extends = "triplets"
      vertices.inputs.tracks = "tracks"
      hard = { type = "tracks/TrackFinder", min_pt = [2, 2] }
      hard_vertices = { type = "vertices/VertexFinder", inputs.tracks = "hard" })");
  const auto getMetrics = [&](std::vector<std::string> arguments) {
    arguments.insert(arguments.end(), {"--events", "2", "--pileup", "5", "--force"});
    return runAndReadResults(arguments)[0]["figures"];
  };
  CHECK(getMetrics({"--config", "two.toml"}) == getMetrics({"--config", "triplets"}));
  CHECK(getMetrics({"--config", "two.toml", "--set", "analysis.inputs.tracks=hard",
                    "analysis.inputs.vertices=hard_vertices"}) ==
        getMetrics({"--config", "triplets", "--set", "tracks.min_pt=[2, 2]"}));
  CHECK(getMetrics({"--set", "matches.type=matching/TrackMatcher"}) == getMetrics({}));
}

TEST_CASE_METHOD(ValidateFixture, "Tracks without vertices have the same track metrics, and no vertex metrics") {
  directory.write("two.toml", R"(
      workflow.extends = "triplets"
      vertices.inputs.tracks = "tracks"
      copy.type = "tracks/TrackFinder")");
  directory.write("none.toml", R"(
      source.type = "source/RawFiles"
      conditions.type = "conditions/DataDirectory"
      digis.type = "raw_to_cluster/Unpacker"
      clusters.type = "raw_to_cluster/ClusterFinder"
      hits.type = "hits/HitFinder"
      candidates.type = "tracks/CandidateFinder"
      tracks.type = "tracks/TrackFinder")");
  const auto configurations = runAndReadResults({"--config", "two.toml", "none.toml", "--variant",
                                                 "analysis.inputs.tracks=copy", "--events", "2", "--pileup", "5"});
  CHECK(getMetricValue(configurations[0], "vertices") > 0);
  for (const int index : {1, 2}) {
    CHECK(getMetricValue(configurations[index], "efficiency") == getMetricValue(configurations[0], "efficiency"));
    CHECK(configurations[index]["figures"]["vertex_efficiency"]["bins"][0]["entries"] == 0);
  }
}

TEST_CASE_METHOD(ValidateFixture, "A variant has several keys and a range") {
  const auto configurations =
      runAndReadResults({"--config", "triplets", "--variant", "tracks.min_pt=[2, 2],source.pileup=0:10:10", "--events",
                         "2", "--pileup", "5"});
  REQUIRE(configurations.size() == 3);
  CHECK(configurations[2]["name"] == "triplets with tracks.min_pt=[2, 2],source.pileup=10");
  CHECK(configurations[2]["events"] == 2);
  CHECK(configurations[2]["figures"] ==
        runAndReadResults({"--config", "triplets", "--events", "2", "--pileup", "10", "--set", "tracks.min_pt=[2, 2]"},
                          "set")[0]["figures"]);
}

TEST_CASE_METHOD(ValidateFixture, "The matchers' tables reach the output, and display finds the fakes of validate") {
  const std::string data = directory / "data", output = directory / "matched.h5", plain = directory / "plain.h5";
  REQUIRE(runQuadrille({"simulate", "--output", data, "--events", "1", "--pileup", "30"}).status == 0);
  REQUIRE(runQuadrille({"--data", data, "--set", "truth.type=truth/Reader", "hit_matcher.type=matching/HitMatcher",
                        "track_matcher.type=matching/TrackMatcher", "vertex_matcher.type=matching/VertexMatcher",
                        "--output", output})
              .status == 0);
  CHECK_THAT(runQuadrille({"inspect", output}).out, Contains("\ntrack_truth: ") && Contains("\nvertex_truth: ") &&
                                                        Contains("\ntrue_particles: ") && Contains("\ntrue_origins: "));

  const auto fakeRate = runAndReadResults({"--data", data})[0]["figures"]["fake_rate"]["bins"][0];
  const int trackCount = fakeRate["entries"],
            fakeCount = int(std::lround(double(fakeRate["value"]) * trackCount / 100));
  for (const std::string& input : {data, output}) {
    const std::string image = runQuadrille({"display", input, "--fakes", "--min-pt", "0.9"}).out;
    CHECK(
        image.contains(std::to_string(trackCount) + " tracks above 0.9 GeV (" + std::to_string(fakeCount) + " fake)"));
    int strokeCount = 0;
    for (std::size_t offset = 0; (offset = image.find("#c2189b", offset + 1)) != std::string::npos;) ++strokeCount;
    CHECK(strokeCount == fakeCount + 1);  // one is in the legend
  }

  REQUIRE(runQuadrille({"--data", data, "--output", plain}).status == 0);
  CHECK_THAT(runQuadrille({"display", plain, "--fakes"}).err, Contains("no column track_truth/particle"));
}

TEST_CASE_METHOD(ValidateFixture,
                 "A loss against the baseline exits with 1, and other events of the same kind do not") {
  runAndReadResults({"--events", "20"}, "old");
  runAndReadResults({"--events", "20", "--seed", "2", "--baseline", "old.json"});
  CHECK_THAT(readFile(directory / "report.html"), Contains("No significant loss"));

  const CommandResult regressed = run({"--events", "20", "--config", "quadruplets", "--baseline", "old.json"});
  CHECK(regressed.status == 1);
  CHECK_THAT(regressed.out, Contains("Loss in quadruplets: Efficiency"));
  CHECK_THAT(readFile(directory / "validation.html"),
             Contains("Significant losses") && Contains("standard (baseline)"));

  checkRejected({"--baseline", "old.json", "--output", "old.html", "--force"}, 2, "old.json is an input");
  checkRejected({"--baseline", "old.json", "--muons", "--force"}, 2, "its sample is");
  checkRejected({"--baseline", "old.html", "--force"}, 1, "not a JSON file");
  checkRejected({"--baseline", "none.json", "--force"}, 2, "cannot read");
}

TEST_CASE_METHOD(ValidateFixture, "validate overwrites a file only with --force") {
  const std::string notes = directory.write("validation.json", "notes");
  checkRejected({}, 2, "validation.json exists");
  checkRejected({"--output", "raw.bin"}, 2, ".html");
  checkRejected({"--output", "nowhere/a.html"}, 2, "cannot write");
  checkRejected({"--config", "triplets", "triplets", "--force"}, 2, "twice");
  CHECK_THAT(run({"--variant", "vertices.method=unknown", "--force"}).err,
             Contains("unknown") && !Contains("Validating"));
  CHECK(readFile(notes) == "notes");
  CHECK(run({"--events", "1", "--force"}).status == 0);
  CHECK_THAT(readFile(notes), Contains("format_version"));
}

}  // namespace
}  // namespace quadrille::testing
