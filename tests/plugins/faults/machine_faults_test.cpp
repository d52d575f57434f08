// A killed process or a full disk never leaves a file that appears complete, and never modifies an existing file.
#include <csignal>

#include "data_directory_fixture.h"
#include "plugins/output/stored.h"
#include "quadrille/module/plugin_loader.h"
#include "support/jobs.h"

namespace quadrille::testing {
namespace {

namespace fs = std::filesystem;

std::vector<std::string> listFiles(const fs::path& directory) {
  std::vector<std::string> names;
  for (const auto& entry : fs::directory_iterator(directory)) names.push_back(entry.path().filename());
  std::ranges::sort(names);
  return names;
}

TEST_CASE_METHOD(DataDirectoryFixture, "SIGKILL leaves existing files unchanged and new files marked as partial",
                 "[command]") {
  const std::string results = directory.write("out/results.h5", "old"), skim = directory / "out/skim.bin";
  // The pipe stays open, so the job is still writing when it is killed.
  const CommandResult killed = runShell(
      "cd " + quoteForShell(directory.path()) + "; mkfifo pipe; " +
      quoteForShell(getInstallationRoot() + "/bin/quadrille") + " --data " + quoteForShell(data) +
      " --input pipe --batch 1 --force --summary out/s.json --output " + quoteForShell(results) + " --output-raw " +
      quoteForShell(skim) + " & job=$!; exec 3>pipe; while ! test -s out/skim.bin.$job.partial && cat " +
      quoteForShell(data + "/raw.bin") + " >&3; do :; done; kill -KILL $job; wait $job");
  CHECK(killed.status == 128 + SIGKILL);
  CHECK(readFile(results) == "old");
  const std::vector<std::string> remainingFiles = listFiles(directory / "out");
  REQUIRE(remainingFiles.size() == 3);
  CHECK_THAT(remainingFiles[1], Catch::Matches(R"(results\.h5\.\d+\.partial)"));
  CHECK_THAT(remainingFiles[2], Catch::Matches(R"(skim\.bin\.\d+\.partial)"));
  checkFailure(runQuadrille({"inspect", directory / "out" / remainingFiles[1]}), 1, remainingFiles[1]);
  CHECK(run({"--output", results, "--force"}).status == 0);
  CHECK(openResults(results)->eventCount == 3);
}

TEST_CASE_METHOD(DataDirectoryFixture, "A signal stops a job that waits on an idle pipe, and its events are kept",
                 "[command]") {
  // In the second case the pipe closes too, as if the same signal had ended its writer.
  const auto [signal, closePipe] = GENERATE(table<std::string, std::string>(
      {{"TERM", ""}, {"TERM", "exec 3>&-; "}, {"HUP", ""}, {"XCPU", ""}, {"PIPE", ""}}));
  const CommandResult stopped =
      runShell("cd " + quoteForShell(directory.path()) + "; mkfifo pipe; env --default-signal=HUP,PIPE " +
               quoteForShell(getInstallationRoot() + "/bin/quadrille") + " --data " + quoteForShell(data) +
               " --input pipe --maxEvents 9 --output out.h5 2>log & job=$!; exec 3>pipe; cat " +
               quoteForShell(data + "/raw.bin") +
               " >&3; until grep -qs Running log || ! kill -0 $job; do sleep 0.05; done; sleep 0.3; kill -" + signal +
               " $job; " + closePipe + "wait $job");
  CHECK(stopped.status == 1);
  const std::string log = readFile(directory / "log"), prefix = "stopped by a signal after ";
  REQUIRE_THAT(log, Contains(prefix));
  // The signal may arrive before all 3 events are read, so the checks accept any count.
  const int eventCount = std::stoi(log.substr(log.find(prefix) + prefix.size()));
  CHECK_THAT(log, Contains("--maxEvents " + std::to_string(9 - eventCount) + " --skipEvents " +
                           std::to_string(eventCount) + " --output out.from" + std::to_string(eventCount) + ".h5"));
  CHECK((fs::exists(directory / "out.h5") ? openResults(directory / "out.h5")->eventCount : 0) == eventCount);
}

TEST_CASE_METHOD(DataDirectoryFixture, "A full disk leaves existing files unchanged and no new file", "[command]") {
  const std::string option = GENERATE("--output", "--output-raw");
  const std::string completePath = directory / "whole";
  computeDigest({option, completePath});
  const auto blockCount = long(fs::file_size(completePath) - 1) / 512;
  for (const long maxBlockCount : {1L, blockCount / 8, blockCount / 2, blockCount - 8, blockCount}) {
    const std::string name = std::to_string(maxBlockCount), existingPath = directory.write(name + "/old", "old");
    const std::string limit = "ulimit -f " + name + ";";
    INFO(maxBlockCount << " blocks");
    checkFailure(run({option, existingPath, "--force"}, limit), 1, "File too large");
    checkFailure(run({option, directory / name / "new"}, limit), 1, "File too large");
    CHECK(readFile(existingPath) == "old");
    CHECK(listFiles(directory / name) == std::vector<std::string>{"old"});
  }
}

TEST_CASE_METHOD(DataDirectoryFixture, "A report that cannot be written fails the run", "[command]") {
  checkFailure(run({"--summary", "/dev/full"}), 1, "No space left on device");
  checkFailure(run({}, "exec >/dev/full;"), 1, "cannot write");
}

TEST_CASE_METHOD(DataDirectoryFixture, "An output never replaces a file that a module parameter names") {
  struct FileReadingAnalyser : Analyser {
    void analyse(const Event& /*event*/) const override {}
    Path table{this, "table", "", "a file that it reads"};
    Parameter<std::vector<std::string>> otherFiles{this, "more", {}, "further files that it reads"};
  };
  JobOptions options = makeOptions("cpu");
  options.dataDirectory = data;
  options.output = directory.write("calibration", "existing data");
  options.replaceFiles = true;
  Workflow workflow = parseWorkflow("workflow.extends = 'triplets'", {"output.type=output/Writer"});
  workflow.add("reader", [] { return std::make_unique<FileReadingAnalyser>(); });
  workflow.set(GENERATE("reader.table=", "reader.more=") + options.output);
  CHECK_THROWS_WITH(runJob(workflow, options), Contains("is an input, and is never replaced"));
  CHECK(readFile(options.output) == "existing data");
}

}  // namespace
}  // namespace quadrille::testing
