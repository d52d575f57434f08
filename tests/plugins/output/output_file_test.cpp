// The output file and the skims that a run writes, and the libraries that writing needs.
#include <catch2/catch.hpp>
#include <cstdlib>
#include <filesystem>

#include "quadrille/module/plugin_loader.h"
#include "sample_fixture.h"
#include "support/skip.h"

namespace quadrille::testing {
namespace {

namespace fs = std::filesystem;
using Catch::Contains;

TEST_CASE_METHOD(SampleFixture, "The file has the documented schema and records its provenance") {
  const auto stored = openResults(file);
  std::map<std::string, std::string> schema;
  for (const auto& group : stored->groups) {
    for (const auto& column : group.columns) schema[group.name] += column.type.name + " ";
  }
  CHECK(
      schema ==
      decltype(schema){
          {"errors", "code fed word "},
          {"events", "candidates clusters digest digis index modules number status words "},
          {"hits", "charge local_x local_y module size_x size_y var_x var_y x y z "},
          {"track_hits", "hit track "},
          {"tracks", "chi2 cot_theta covariance eta hit_count hits layer_count phi pt q_over_pt score tip vertex zip "},
          {"vertices", "chi2 ndof sum_pt2 z z_error "}});
  CHECK(stored->attributes["format_version"] == "1");
  CHECK("Quadrille " + stored->attributes["version"] + "\n" == runSuccessfully({"--version"}));
  const std::string sums = directory.write("sums", stored->attributes["conditions_sha256"]);
  CHECK_THAT(runShell("cd " + quoteForShell(data) + " && sha256sum -c " + quoteForShell(sums)).out,
             Contains("gain.bin: OK") && !Contains("FAILED"));

  const std::string config = directory.write("stored.toml", runSuccessfully({"inspect", file, "--print-config"}));
  runSuccessfully(
      {"compare", file,
       writeOutput("again.h5", {"--data", data, "--config", config, "--batch", "3", "--set", "output.compression=1"})});
  CHECK(fs::file_size(directory / "again.h5") < fs::file_size(file));
}

TEST_CASE_METHOD(SampleFixture, "A skim contains the selected events, as raw data and as results") {
  const std::string raw = directory / "skim.bin";
  const std::string chosen =
      writeOutput("chosen.h5", {"--data", data, "--output-raw", raw, "--set", "pick.type=skim/ListedEvents",
                                "pick.events=[3, 1]", "skim.when=pick", "output.when=pick"});
  CHECK(readColumn(chosen, "events", "index") == std::vector<std::int64_t>{1, 3});
  CHECK(readColumn<std::uint64_t>(writeOutput("again.h5", {"--data", data, "--input", raw}), "events", "digest") ==
        readColumn<std::uint64_t>(chosen, "events", "digest"));
  CHECK_THAT(runQuadrille({"compare", file, chosen}).out,
             Contains("index 0, and 1 more") && Contains("0 of the 2 events"));

  runSuccessfully({"--data", data, "--output-raw", raw, "--force", "--maxEvents", "9", "--set",
                   "busy.type=skim/BusyEvents", "busy.min_vertices=1", "skim.when=busy"});
  CHECK((readFile(raw) == readFile(data + "/raw.bin")));
}

TEST_CASE_METHOD(SampleFixture, "The manual's Python example runs") {
  if (runShell("python3 -c 'import awkward, h5py, matplotlib'").status != 0) {
    if (std::getenv("CI") != nullptr) FAIL("python3 cannot import awkward, h5py or matplotlib");
    skipTest("python3 cannot import awkward, h5py or matplotlib");
  }
  const std::string manual = readFile(QUADRILLE_MANUAL), fence = "```python\n";
  const std::size_t start = manual.find(fence) + fence.size();
  directory.write("example.py",
                  manual.substr(start, manual.find("```", start) - start) +
                      "print(len(pt), ak.count(pt))\nassert isinstance(tracks.file.attrs['config'], str)\n");
  fs::copy_file(file, directory / "results.h5");
  const CommandResult result =
      runShell("cd " + quoteForShell(directory.path()) + " && MPLBACKEND=agg python3 example.py");
  INFO(result.err);
  CHECK(result.status == 0);
  CHECK(result.out == "4 " + std::to_string(readColumn(file, "tracks", "offsets").back()) + "\n");
  CHECK_THAT(readFile(directory / "pt.png"), Catch::StartsWith("\x89PNG"));
}

TEST_CASE("The program starts without HDF5") {
  CHECK_THAT(runShell("ldd " + quoteForShell(getInstallationRoot() + "/bin/quadrille")).out,
             Contains("quadrille_framework") && !Contains("hdf5"));
}

TEST_CASE("The output plugin links no pixel code") {
  CHECK_THAT(runShell("ldd " + quoteForShell(getInstallationRoot() + "/lib/quadrille/output.baseline.so")).out,
             Contains("quadrille_hdf5") && !Contains("quadrille_pixel"));
}

}  // namespace
}  // namespace quadrille::testing
