// The commands reject invalid arguments, and replace no file that they must keep.
#include <catch2/catch.hpp>
#include <filesystem>

#include "quadrille/module/plugin_loader.h"
#include "sample_fixture.h"

namespace quadrille::testing {
namespace {

namespace fs = std::filesystem;
using Catch::Contains;

TEST_CASE_METHOD(SampleFixture, "Invalid arguments are rejected, and no file is replaced") {
  const std::string existingFile = directory.write("existing.h5", "existing"), newFile = directory / "fresh.h5";
  fs::create_symlink(data + "/raw.bin", directory / "link");
  const std::vector<std::tuple<Arguments, int, std::string>> cases{
      {{"--data", data, "--output", existingFile}, 2, "--force replaces it"},
      {{"--data", data, "--output", directory / "link", "--force"}, 2, "is an input"},
      {{"--data", data, "--output-raw", data + "/gain.bin", "--force"}, 2, "is an input"},
      {{"--input", file, "--output", file, "--force"}, 2, "is an input"},
      {{"--data", data, "--output", directory.path(), "--force"}, 2, "not a regular file"},
      {{"--data", data, "--output", directory / "no/such.h5"}, 2, "No such file"},
      {{"--data", data, "--output", directory / "both", "--output-raw", directory / "both"},
       2,
       "being written already"},
      {{"--data", data, "--output", newFile, "--set", "workflow.write=traks"}, 2, "did you mean 'tracks'"},
      {{"--data", data, "--output", newFile, "--set", "workflow.write=tracks/ptt"}, 2, "did you mean 'pt'"},
      {{"--data", data, "--input", file, data + "/raw.bin"}, 2, "not both"},
      {{"--input", existingFile, "--output", newFile}, 1, "existing.h5: cannot be opened"},
      {{"--input", data + "/truth.h5"}, 1, "not an output file"},
      {{"display", file, "--output", existingFile}, 2, "--force replaces it"},
      {{"display", data, "--event", "4"}, 1, "the input has 4"},
      {{"inspect", file, "--event", "4"}, 2, "there is no event 4"},
      {{"compare", file}, 2, "two files"}};
  for (const auto& [arguments, status, message] : cases) {
    const CommandResult result = runQuadrille(arguments);
    CHECK_THAT(result.err, Contains(message));
    CHECK(result.status == status);
  }
  const CommandResult diskFull = runQuadrille({"--data", data, "--output", existingFile, "--force"}, "ulimit -f 100;");
  CHECK(diskFull.status == 1);
  CHECK_THAT(diskFull.err, Contains("File too large"));
  CHECK(readFile(existingFile) == "existing");
  CHECK(std::distance(fs::directory_iterator(directory.path()), {}) == 2);
  runSuccessfully({"--data", data, "--output", existingFile, "--force"});
  runSuccessfully({"compare", file, existingFile});
}

TEST_CASE_METHOD(SampleFixture, "No subcommand replaces an input, even with --force") {
  const std::string base = directory.write("base.toml", "workflow.extends = 'triplets'"),
                    config = directory.write("c.toml", "workflow.extends = 'base.toml'"), raw = data + "/raw.bin",
                    events = directory.write("ev.json", readFile(raw)),
                    named = directory.write("named.txt", "existing");
  fs::create_symlink(raw, directory / "link.html");
  const std::vector<std::pair<Arguments, std::string>> cases{
      {{"profile", "--data", data, "--trace"}, raw},
      {{"profile", "--config", config, "--trace"}, config},
      {{"bench", "--data", data, "--csv"}, raw},
      {{"bench", "--config", config, "--json"}, base},
      {{"run", "--data", data, "--input", events, "--summary"}, events},
      {{"run", "--set", "own.type=own/Source", "own.file=" + named, "--summary"}, named},
      {{"run", "--set", "own.type=own/Source", "own.files=['other', '" + named + "']", "--summary"}, named},
      {{"display", "--config", config, "--output"}, base},
      {{"validate", "--data", data, "--output"}, directory / "link.html"}};
  for (auto [arguments, input] : cases) {
    const std::string before = readFile(input);
    arguments.insert(arguments.end(), {input, "--force"});
    const CommandResult result = runQuadrille(arguments);
    CHECK_THAT(result.err, Contains(input + " is an input"));
    CHECK(result.status == 2);
    CHECK((readFile(input) == before));
  }
}

TEST_CASE_METHOD(SampleFixture, "A summary replaces only a summary unless it is forced, and can go into a pipe") {
  const std::string path = directory.write("s.json", R"({"events": 3})");
  CHECK_THAT(runQuadrille({"--input", file, "--summary", path}).err, Contains("--force replaces it"));
  CHECK(readFile(path) == R"({"events": 3})");
  runSuccessfully({"--input", file, "--summary", path, "--force"});
  runSuccessfully({"--input", file, "--summary", path, "--maxEvents", "2"});
  CHECK_THAT(readFile(path), Contains(R"("events": 2)"));
  CHECK_THAT(runQuadrille({"--input", file, "--summary", directory / "a", "--output", directory / "./a"}).err,
             Contains("another output"));
  CHECK_THAT(runSuccessfully({"--input", file, "--summary", "/dev/stdout"}),
             Contains("Processed 4") && Contains("allocators"));
  const std::string command =
      quoteForShell(getInstallationRoot() + "/bin/quadrille") + " --input " + quoteForShell(file);
  CHECK_THAT(runShell(command + " --summary /dev/stdout | cat").out, Contains("allocators"));
  CHECK(std::distance(fs::directory_iterator(directory.path()), {}) == 1);
}

}  // namespace
}  // namespace quadrille::testing
