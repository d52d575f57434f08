#include <nlohmann/json.hpp>

#include "fixture.h"

namespace quadrille::testing {
namespace {

using Catch::Contains;
using Strings = std::vector<std::string>;

/// The reported duration is so long that copies of this command always overlap.
constexpr const char* kPrintThroughput = "echo Processed 50000000 events in 1.0e+06 seconds, throughput 50 events/s";

struct BenchFixture : CommandFixture {
  CommandResult runBench(Strings arguments, const std::string& shellPrefix = "") const {
    arguments.insert(arguments.begin(), {"bench", "--threads", "1", "--json", "out.json"});
    return run(arguments, shellPrefix);
  }

  nlohmann::json readResults() const { return nlohmann::json::parse(readFile(directory / "out.json")); }

  /// Returns the environment in which `bench` finds two GPUs. The jobs cannot use them, and fall back to the CPU.
  std::string addFakeGpus() const {
    for (const char* name : {"libcuda.so.1", "libnvidia-ml.so.1"}) {
      std::filesystem::create_symlink(getBenchmarkPluginDirectory() + "/libfake_driver.so", directory / name);
    }
    return "LD_LIBRARY_PATH=$PWD:$LD_LIBRARY_PATH";
  }
};

TEST_CASE_METHOD(BenchFixture, "A scan prints each point, names the best, and writes its files") {
  const CommandResult result = runBench({"--batch", "1,100", "--events", "500", "--repeats", "2", "--backend", "cpu",
                                         "--csv", "out.csv", "--plot", "out.svg", "--set", "source.milliseconds=1"});
  REQUIRE(result.status == 0);
  const std::string ratePattern = R"( +\d+\.\d ± +\d+\.\d ev/s)";
  CHECK_THAT(result.out,
             Catch::Matches("[^]*\nRunning 2 times over 500 events with 1 jobs, each with 1 threads, 1 streams "
                            "and 0 GPUs\n(" +
                            ratePattern + R"( \(500 events, 100.0% overlap\)\n){2} -{20}\n)" + ratePattern + "\n[^]*"));
  const auto json = readResults();
  CHECK_THAT(result.out, Contains("Best: jobs 1, threads 1, streams 1, batch " +
                                  json["points"][json["best"].get<int>()]["batch"].dump()));
  const auto& point = json["points"][0];
  CHECK(point["throughput"] > 0);
  CHECK(point["latency_median_seconds"] > 0);
  CHECK(point["latency_p99_seconds"] >= point["latency_median_seconds"]);
  CHECK(point["peak_host_bytes"] > 1e6);
  CHECK(point["repeats"].size() == 2);
  CHECK_THAT(readFile(directory / "out.csv"), Catch::StartsWith("jobs,threads,streams,batch,mps,") &&
                                                  Contains("\n1,1,1,100,false,2,") &&
                                                  Contains(json["machine"]["cpu"].get<std::string>()));
  CHECK_THAT(readFile(directory / "out.svg"), Contains("Peak host memory") && Contains(">100<"));
  CHECK(haveAllExited(directory / "pids", 4));
}

TEST_CASE_METHOD(BenchFixture, "The reference command alternates with the jobs, and yields a ratio") {
  const std::string command = std::string("wc -l <pids >>job_counts; ") + kPrintThroughput + " # \"quoted\", too";
  REQUIRE(runBench({"--events", "10", "--repeats", "3", "--backend", "cpu", "--against", command, "--csv", "out.csv"})
              .status == 0);
  CHECK(readFile(directory / "job_counts") == "1\n2\n3\n");
  const auto point = readResults()["points"][0];
  CHECK(point["against_throughput"].get<double>() == Approx(50));
  CHECK(point["ratio"].get<double>() == Approx(point["throughput"].get<double>() / 50));
  CHECK(point["ratio_error"].is_number());
  CHECK_THAT(readFile(directory / "out.csv"), Contains(R"(""quoted"", too)"));
}

TEST_CASE_METHOD(BenchFixture, "A failed point reports its job's error, and the scan continues") {
  const CommandResult result = runBench(
      {"--batch", "2,1", "--events", "10", "--repeats", "1", "--backend", "cpu", "--set", "source.fails_with_batch=2"});
  CHECK(result.status == 1);
  CHECK_THAT(result.err, Contains("injected batch failure"));
  CHECK(readResults()["points"][0]["throughput"].is_null());
  CHECK(readResults()["best"] == 1);
}

TEST_CASE_METHOD(BenchFixture, "No job outlives an interrupt") {
  addProgram(
      "interrupt",
      R"sh(touch pids; "$@" & until [ "$(wc -l <pids)" = 2 ] || ! kill -0 $!; do sleep 0.05; done; kill -INT $!; wait $!)sh");
  CHECK(runBench({"--jobs", "2", "--seconds", "600", "--backend", "cpu"}, "interrupt").status == 128 + SIGINT);
  CHECK(haveAllExited(directory / "pids", 2));
}

TEST_CASE_METHOD(BenchFixture,
                 "Jobs are assigned to GPUs round-robin, under a private MPS daemon that is stopped afterwards") {
  addProgram("nvidia-cuda-mps-control", R"sh(
      pipe=$CUDA_MPS_PIPE_DIRECTORY/control
      if [ "$1" = -f ]; then
        echo $$ >daemon; touch $pipe
        while [ -e $pipe ]; do sleep 0.05; done
        touch stopped; exit
      fi
      [ -e $pipe ] || exit 1
      read command
      if [ $command = quit ]; then rm $pipe; else echo $SERVER; fi)sh");
  const std::string recordEnvironment =
      std::string("echo $CUDA_VISIBLE_DEVICES >>gpus; echo -n $CUDA_MPS_PIPE_DIRECTORY >pipes; ") + kPrintThroughput;
  const Strings arguments{"--mps",     "--events",        "10",     "--repeats", "1",      "--against-jobs", "2",
                          "--against", recordEnvironment, "--plot", "out.svg",   "--force"};
  const std::string gpuEnvironment = addFakeGpus();

  REQUIRE(runBench(arguments, gpuEnvironment + " SERVER=42").status == 0);
  CHECK_THAT(readFile(directory / "gpus"),
             Contains("GPU-a0a0a0a0-a0a0-a0a0-a0a0-a0a0a0a0a0a0") && Contains("GPU-a1a1"));
  CHECK(readResults()["points"][0]["peak_gpu_bytes"] == 200 << 20);
  CHECK(readResults()["machine"]["gpus"] == "Fake <0>, Fake <1>");
  CHECK(std::filesystem::exists(directory / "stopped"));
  CHECK_FALSE(std::filesystem::exists(readFile(directory / "pipes")));
  CHECK(haveAllExited(directory / "daemon", 1));

  CHECK_THAT(runBench(arguments, gpuEnvironment).err, Contains("did not run under MPS"));
}

TEST_CASE_METHOD(BenchFixture, "An invalid bench command line is rejected, and no file is modified") {
  directory.write("existing.csv", "original");
  const auto [arguments, message] =
      GENERATE(table<Strings, std::string>({{{"--csv", "existing.csv"}, "--force"},
                                            {{"--csv", "out.json"}, "another output"},
                                            {{"--csv", "no/such.csv"}, "cannot write"},
                                            {{"--plot", "a.png"}, ".svg"},
                                            {{"--jobs", "0"}, "--jobs takes"},
                                            {{"--events", "5", "--seconds", "1"}, "one of"},
                                            {{"--numberOfThreads", "2"}, "--threads"},
                                            {{"--input", "-"}, "must be files"},
                                            {{"--summary", "s.json"}, "--summary"},
                                            {{"--mps", "--backend", "cpu"}, "GPU"},
                                            {{"--set", "source.typo=1"}, "typo"}}));
  const CommandResult result = runBench(arguments);
  CHECK(result.status == 2);
  CHECK_THAT(result.err, Contains(message));
  CHECK(readFile(directory / "existing.csv") == "original");
  CHECK_FALSE(std::filesystem::exists(directory / "out.json"));
}

}  // namespace
}  // namespace quadrille::testing
