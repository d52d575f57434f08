#include <catch2/catch.hpp>
#include <nlohmann/json.hpp>

#include "quadrille/core/cpu_affinity.h"
#include "quadrille/module/plugin_loader.h"
#include "support/command.h"
#include "support/files.h"
#include "support/jobs.h"

namespace quadrille::testing {
namespace {

using Catch::Contains;
using Catch::Matches;
using Arguments = std::vector<std::string>;

/// Returns `text` from the only occurrence of `prefix` to the end of that line.
std::string findUniqueLine(const std::string& text, const std::string& prefix) {
  const std::size_t offset = text.find(prefix);
  REQUIRE(offset != std::string::npos);
  CHECK(text.find(prefix, offset + 1) == std::string::npos);
  return text.substr(offset, text.find('\n', offset) - offset);
}

TEST_CASE("A command line of pixeltrack-standalone works, and prints its throughput line") {
  const auto data = getTestDataDirectory();
  const CommandResult run =
      runQuadrille({"--data", data / "cms-ttbar", "--numberOfThreads", "0", "--numberOfStreams", "0", "--warmupEvents",
                    "3", "--maxEvents", "-1", "--transfer", "--validation"});
  CHECK(run.status == 0);
  CHECK_THAT(run.out, Contains("All 7 events passed validation"));
  CHECK_THAT(
      findUniqueLine(run.out, "Processed"),
      Matches(
          R"(Processed 7 events in \d\.\d{6}e[-+]\d\d seconds, throughput [\d.]+ events/s, CPU usage per thread: [\d.]+%)"));
  CHECK_THAT(run.err, !Contains("\r"));
}

TEST_CASE("A failed validation lists its events and exits with 1") {
  const auto data = getTestDataDirectory();
  const CommandResult run = runQuadrille(
      {"--data", data / "cms-ttbar", "--validation", "--maxEvents", "2", "--set", "clusters.charge_threshold=9000"});
  CHECK(run.status == 1);
  CHECK_THAT(run.err, Contains("2 of 2 events failed validation") && Contains("event 1: ") &&
                          Contains("clusters, expected 9599"));
}

TEST_CASE("Files, pipes and repeats give the same events") {
  const auto data = getTestDataDirectory();
  const std::string raw = data / "faults/bad-fragments.bin";
  const auto run = [&](Arguments arguments, const std::string& shellPrefix = "") {
    arguments.insert(arguments.end(), {"--data", data / "cms-ttbar", "--digest"});
    return runQuadrille(arguments, shellPrefix);
  };
  const std::string expectedDigest = findUniqueLine(run({"--input", raw, raw}).out, "Digest");
  CHECK(findUniqueLine(run({"--input", raw, "--maxEvents", "4", "--batch", "3"}).out, "Digest") == expectedDigest);
  // A pipe is never repeated.
  CHECK(findUniqueLine(run({"--input", "-", raw, "--maxEvents", "1e2"}, "cat " + quoteForShell(raw) + " |").out,
                       "Digest") == expectedDigest);
  CHECK(findUniqueLine(run({"--input", raw, raw, "--skipEvents", "1"}).out, "Processed")
            .starts_with("Processed 3 events"));

  CHECK_THAT(run({"--input", raw, "--skipEvents", "2"}).err,
             Contains("skipping 2 events with --skipEvents leaves none"));
  CHECK_THAT(run({"--input", "/dev/null"}).err, Contains("the input has no events"));
  CHECK_THAT(run({"--input", "no such file"}).err, Contains("cannot open no such file"));
}

TEST_CASE("The summary contains the metrics of the run and replaces no other file") {
  const auto data = getTestDataDirectory();
  const TemporaryDirectory directory;
  const CommandResult run = runQuadrille({"run", "--data", data / "cms-ttbar", "--backend", "cpu", "--maxEvents", "2",
                                          "--digest", "--summary", directory / "é s.json"});
  const auto summary = nlohmann::json::parse(readFile(directory / "é s.json"));
  CHECK(summary["events"] == 2);
  CHECK(summary["backend"] == "cpu");
  CHECK(summary["throughput"].get<double>() == Approx(2 / summary["seconds"].get<double>()));
  CHECK(summary["totals"]["clusters"] == 12285 + 9599);
  CHECK(summary["peak_host_bytes"] > 1000000);
  CHECK(findUniqueLine(run.out, "Digest") == "Digest: " + summary["digest"].get<std::string>());

  const std::string existingFile = directory.write("raw.bin", "events");
  CHECK(runQuadrille({"--data", data / "cms-ttbar", "--summary", existingFile}).status == 2);
  CHECK(readFile(existingFile) == "events");
}

TEST_CASE("Failed events are listed and fail the run unless they are allowed") {
  const bool areAllowed = GENERATE(false, true);
  const TemporaryDirectory directory;
  Arguments arguments{
      "--config",
      directory.write(
          "small.toml",
          "source.type = 'testing/Generate'\nlimit.type = 'testing/Limit'\nlimit.inputs.numbers = 'source'"),
      "--plugin-path",
      getTestPluginDirectory(),
      "--summary",
      directory / "s.json"};
  if (areAllowed) arguments.emplace_back("--allow-failed-events");
  const CommandResult run = runQuadrille(arguments);
  CHECK(run.status == (areAllowed ? 0 : 1));
  const auto summary = nlohmann::json::parse(readFile(directory / "s.json"));
  const auto firstFailure = summary["first_failures"].at(0);
  CHECK(firstFailure["module"] == "limit");
  CHECK_THAT(run.err, Contains(summary["failed_events"].dump() + " of 100 events failed\n  event " +
                               firstFailure["event"].dump() + ": ") &&
                          Contains("status " + firstFailure["status"].dump()));
}

TEST_CASE("A job that is restricted to one CPU terminates") {
  const TemporaryDirectory directory;
  const std::string config = directory.write("small.toml", "source.type = 'testing/Generate'");
  const std::string singleCpuPrefix = "timeout -s KILL 10 taskset -c " + std::to_string(getThreadCpus().front());
  for (int trial = 0; trial < 5; ++trial) {
    REQUIRE(runQuadrille({"--config", config, "--plugin-path", getTestPluginDirectory(), "--backend", "cpu"},
                         singleCpuPrefix)
                .status == 0);
  }
}

TEST_CASE("A progress bar is shown on a terminal") {
  const TemporaryDirectory directory;
  const std::string config = directory.write("small.toml", "source.type = 'testing/Generate'"),
                    log = quoteForShell(directory / "log"), pidFile = quoteForShell(directory / "pid");
  const std::string command = "echo $$ >" + pidFile + "; exec " +
                              quoteForShell(getInstallationRoot() + "/bin/quadrille") + " --runForMinutes 5 --config " +
                              quoteForShell(config) + " --plugin-path " + quoteForShell(getTestPluginDirectory());
  // The job runs until the bar has appeared.
  runShell("script -qfc " + quoteForShell(command) + " " + log + " </dev/null & job=$!; until grep -qs events/s " +
           log + " || ! kill -0 $job; do sleep 0.05; done; kill -TERM $(cat " + pidFile + "); wait $job");
  CHECK_THAT(readFile(directory / "log"),
             Contains("\r\033[K[") && Contains("%  ") && Contains(" events/s\r\033[Kquadrille: "));
}

TEST_CASE("A signal stops the run cleanly and prints the options to continue it") {
  const TemporaryDirectory directory;
  const std::string output = directory / "out.h5", log = quoteForShell(directory / "log"),
                    quadrille = quoteForShell(getInstallationRoot() + "/bin/quadrille");
  const CommandResult run =
      runShell(quadrille + " --skipEvents 5 --maxEvents 1e6 --set source.pileup=1 --output " + quoteForShell(output) +
               " 2>" + log + " & job=$!; until grep -qs Running " + log +
               " || ! kill -0 $job; do sleep 0.05; done; kill -" + GENERATE("INT", "TERM") + " $job; wait $job");
  CHECK(run.status == 1);
  const std::string message = findUniqueLine(readFile(directory / "log"), "stopped by a signal after ");
  const int eventCount = std::stoi(message.substr(message.find("after ") + 6));
  CHECK_THAT(message, Contains("--maxEvents " + std::to_string(1'000'000 - eventCount) + " --skipEvents " +
                               std::to_string(eventCount + 5) + " --output "));
  CHECK_THAT(runQuadrille({"inspect", output}).out,
             Contains(std::to_string(eventCount) + " events") && Contains("stopped by a signal"));
}

TEST_CASE("An invalid command line exits with 2 and names the cause") {
  const auto [arguments, message] = GENERATE(table<Arguments, std::string>({
      {{"--maxevents", "3"}, "did you mean '--maxEvents'?"},
      {{"--threads", "2"}, "did you mean '--numberOfThreads'?"},
      {{"--threads=2"}, "did you mean '--numberOfThreads'?"},
      {{"--verbose"}, "'--verbose'\n"},
      {{"--start-from", "hits"}, "--start-from needs an output file"},
      {{"--maxEvents", "-2"}, "--maxEvents takes an integer from -1"},
      {{"--maxEvents", "ten"}, "not 'ten'"},
      {{"--batch", "0"}, "--batch takes an integer from 1"},
      {{"--batch"}, "'--batch' is missing"},
      {{"--backend", "gpu"}, "--backend takes auto, cpu or cuda"},
      {{"--devices", "0,"}, "--devices takes an integer from 0"},
      {{"--devices", "0", "--backend", "cpu"}, "--devices names GPUs"},
      {{"--maxEvents", "1", "--runForMinutes", "1"}, "not both"},
      {{"--config", "quadruplet"}, "did you mean 'quadruplets'?"},
      {{"--set", "vertices.method=best"}, "takes one of density, dbscan, iterative"},
      {{"--input", "raw.bin"}, "--data"},
      {{"--digest", "stray"}, "unexpected argument 'stray'"},
      {{"module"}, "did you mean 'modules'?"},
  }));
  const CommandResult run = runQuadrille(arguments);
  CHECK(run.status == 2);
  CHECK_THAT(run.err, Contains(message));
}

TEST_CASE("Without a GPU, auto selects the CPU and cuda fails with the reason") {
  const TemporaryDirectory directory;
  Arguments arguments{"--config", directory.write("small.toml", "source.type = 'testing/Generate'"), "--plugin-path",
                      getTestPluginDirectory()};
  const CommandResult automatic = runQuadrille(arguments, "CUDA_VISIBLE_DEVICES=");
  CHECK(automatic.status == 0);
  CHECK_THAT(automatic.err, Contains("Running on the CPU ("));
  arguments.insert(arguments.end(), {"--backend", "cuda"});
  const CommandResult cuda = runQuadrille(arguments, "CUDA_VISIBLE_DEVICES=");
  CHECK(cuda.status == 1);
  CHECK_THAT(cuda.err, Contains("cannot use the CUDA backend: ") &&
                           (Contains("no NVIDIA driver") || Contains("no CUDA-capable device") ||
                            Contains("built without CUDA")));
}

TEST_CASE("The command describes itself and its modules") {
  CHECK_THAT(runQuadrille({"--version"}).out, Matches(R"(Quadrille \d+\.\d+\.\d+\n)"));
  CHECK_THAT(runQuadrille({"--help"}).out, Contains("modules") && Contains("--numberOfStreams"));
  CHECK_THAT(runQuadrille({"modules"}, "QUADRILLE_PLUGIN_PATH=/nowhere:" + quoteForShell(getTestPluginDirectory())).out,
             Contains("tracks/TrackFinder") && Contains("testing/Generate"));
  CHECK_THAT(runQuadrille({"modules", "vertices/VertexFinder"}).out,
             Contains("reads  tracks") && Contains("max_distance = 0.07\n"));
}

}  // namespace
}  // namespace quadrille::testing
