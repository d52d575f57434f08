// The statistics of `quadrille bench`, and its supervision of fake jobs. The fake jobs report fixed times, so no result
// depends on the load of the machine.
#include <fmt/core.h>

#include <algorithm>
#include <random>
#include <set>

#include "benchmark/affinity.h"
#include "benchmark/point_result.h"
#include "benchmark/text_output.h"
#include "fixture.h"
#include "quadrille/core/error.h"

namespace quadrille::testing {
namespace {

using namespace benchmark;
using Catch::Contains;
using support::Affinity;
using support::Process;
using support::ProcessOptions;

/// Returns the start and 100 further samples. `getRate` is evaluated at the middle of each step.
std::vector<Sample> makeSamples(double start, double duration, const std::function<double(double)>& getRate) {
  std::vector<Sample> samples{{start, 0}};
  const double step = duration / 100;
  for (int i = 1; i <= 100; ++i) {
    samples.push_back({start + i * step, samples.back().eventCount + step * getRate(start + (i - 0.5) * step)});
  }
  return samples;
}

std::vector<Sample> makeConstantRateSamples(double start, double duration, double rate) {
  return makeSamples(start, duration, [=](double /*time*/) { return rate; });
}

ProcessOptions makeShellCommand(const std::string& script) { return {.arguments = {"/bin/sh", "-c", script}}; }

ProcessOptions makeFakeJob(const std::vector<Sample>& samples, const std::string& beforeReady = "",
                           const std::string& afterGo = "") {
  std::string report;
  for (const Sample& sample : samples) report += fmt::format("at {} {}\n", sample.time, sample.eventCount);
  return makeShellCommand(
      fmt::format("{}\necho ready 1 2 3 0 >&3; read go <&3\n{}\necho '{}latency 0.01 5\ndone 1.5 1000' >&3",
                  beforeReady, afterGo, report));
}

BenchmarkRun makeRun(double rate, double overlap) {
  return {.throughput = {.rate = {rate}, .eventsPerJob = 100, .overlap = overlap}};
}

TEST_CASE("The rates of jobs are summed for any start times") {
  std::mt19937 random(GENERATE(range(0, 20)));
  std::uniform_real_distribution<double> uniform;
  std::vector<std::vector<Sample>> jobs(1 + random() % 8);
  double sum = 0;
  for (auto& job : jobs) {
    const double rate = 100 + 1e5 * uniform(random);
    job = makeConstantRateSamples(1e7 + uniform(random), 3 + uniform(random), rate);
    sum += rate;
  }
  const Throughput result = fitThroughput(jobs);
  CHECK(result.rate.value == Approx(sum).epsilon(1e-6));
  CHECK(*result.rate.error < 1e-6 * sum);
  CHECK(result.overlap <= 1);
}

TEST_CASE("Only the time in which all jobs run is fitted") {
  // Each job processes 1000 events/s alone, and 500 while both run.
  const auto getRate = [](double time) { return time > 0.5 && time < 10 ? 500.0 : 1000.0; };
  const Throughput result = fitThroughput({makeSamples(0, 10, getRate), makeSamples(0.5, 10, getRate)});
  CHECK(result.rate.value == Approx(1000));
  CHECK(result.overlap == Approx(0.95));
  CHECK(result.eventsPerJob == Approx(4750).epsilon(0.03));
}

TEST_CASE("The error of a fit matches the scatter of its results") {
  std::mt19937 random(1);
  std::normal_distribution<double> noise(0, 20);
  std::vector<double> pulls;
  for (int iteration = 0; iteration < 400; ++iteration) {
    auto job = makeConstantRateSamples(0, 1, 5000);
    for (Sample& sample : job) sample.eventCount += noise(random);
    const Estimate rate = fitThroughput({job}).rate;
    pulls.push_back((rate.value - 5000) / *rate.error);
  }
  CHECK(computeMean(pulls).value == Approx(0).margin(0.2));
  CHECK(*computeMean(pulls).error == Approx(1).margin(0.15));
}

TEST_CASE("Too few batches give no rate") {
  CHECK_THROWS_WITH(fitThroughput({{{0, 0}, {1, 64}, {2, 128}}}), Contains("too few batches"));
}

TEST_CASE("Runs with insufficient overlap are excluded from the mean and the ratio") {
  PointResult result;
  result.candidateRuns = {makeRun(100, 0.95), makeRun(900, 0.89), makeRun(104, 0.9), makeRun(102, 1)};
  result.referenceRuns = {makeRun(50, 1), makeRun(50, 1), makeRun(26, 1), makeRun(1, 0.5)};
  CHECK(result.computeCandidateMetrics()->rate.value == Approx(102));
  CHECK(*result.computeCandidateMetrics()->rate.error == Approx(2));
  CHECK(result.computeRatio()->value == Approx(3));
  CHECK(*result.computeRatio()->error == Approx(1));
  CHECK_FALSE(computePointMetrics({makeRun(100, 0.5)}));
  CHECK_FALSE(computePointMetrics({makeRun(100, 1)})->rate.error);
}

TEST_CASE("Quantiles of latency are accurate to 0.5 per cent") {
  std::mt19937 random(GENERATE(range(0, 5)));
  std::lognormal_distribution<double> latency(-6, 2);
  std::vector<double> latencies(1000);
  std::array<LatencyHistogram, 2> jobs;
  for (double& seconds : latencies) jobs[random() % 2].add(seconds = latency(random), 3);
  jobs[0].add(jobs[1]);
  std::ranges::sort(latencies);
  CHECK(*jobs[0].getQuantile(0.5) == Approx(latencies[499]).epsilon(0.0051));
  CHECK(*jobs[0].getQuantile(0.99) == Approx(latencies[989]).epsilon(0.0051));
}

TEST_CASE("The summary warns about CPU jobs whose threads got less than 0.75 of a core") {
  const auto [busyCores, gpuCount, expectsWarning] =
      GENERATE(table<double, int, bool>({{1.4, 0, true}, {1.5, 0, false}, {0.1, 1, false}}));
  PointResult result{
      .point = {.values = {1}},
      .jobParameters = JobParameters{.threadCount = 2, .streamCount = 2, .batchSize = 1, .gpuCount = gpuCount},
      .candidateRuns = {makeRun(100, 1)}};
  result.candidateRuns[0].usage.busyCores = busyCores;
  const std::string summary = formatSummary({result});
  CHECK(summary.contains("warning") == expectsWarning);
  CHECK(summary.contains("at jobs 1, threads 2, streams 2, batch 1, each thread got 0.70") == expectsWarning);
}

TEST_CASE("Lists and ranges are expanded, and malformed ones are rejected") {
  CHECK(parseValueList("x", "8,1-3,2,4..5", 1, 99) == std::vector{8, 1, 2, 3, 4, 5});
  CHECK(parseValueList("x", "2-9+3,16-99x2", 0, 99) == std::vector{2, 5, 8, 16, 32, 64});
  const char* text =
      GENERATE("", "1,", "a", "4-2", "0-8x2", "1-8x1", "1-8+0", "-1", "100", "1.5", "1 2", "99999999999");
  CHECK_THROWS_AS(parseValueList("x", text, 0, 99), ConfigurationError);
}

TEST_CASE("Fake jobs start together, and their reports are summed") {
  const TemporaryDirectory directory;
  const std::string warmMarker = quoteForShell(directory / "warm");
  const BenchmarkRun run =
      runJobs({makeFakeJob(makeConstantRateSamples(5, 10, 300), "sleep 0.2; touch " + warmMarker),
               makeFakeJob(makeConstantRateSamples(5.2, 10, 500), "", "test -e " + warmMarker + " || exit 1")},
              {});
  CHECK(run.throughput.rate.value == Approx(800));
  CHECK(run.throughput.overlap == Approx(0.98));
  CHECK(run.usage.busyCores == 3);
  CHECK(run.usage.allocatorBytes == 2000);
  CHECK(run.hostBytes > 0);
  CHECK(*run.latencies.getQuantile(0.5) == Approx(0.01).epsilon(0.01));
}

TEST_CASE("A fake job that starts late makes its run invalid") {
  const double start = GENERATE(2.0, 30.0);
  const Throughput result =
      runJobs({makeFakeJob(makeConstantRateSamples(0, 10, 300)), makeFakeJob(makeConstantRateSamples(start, 10, 500))},
              {})
          .throughput;
  CHECK(result.overlap == Approx(start == 2 ? 0.8 : 0));
  CHECK_FALSE(result.isValid());
}

TEST_CASE("A failing job terminates all jobs, and its output is reported") {
  const auto [script, message] = GENERATE(table<std::string, std::string>({{"exit 7", "job 2 exited with status 7"},
                                                                           {"kill -KILL $$", "terminated by a signal"},
                                                                           {"exit 0", "did not report"}}));
  const TemporaryDirectory directory;
  const auto samples = makeConstantRateSamples(0, 1, 1);
  const std::vector jobs{makeFakeJob(samples, "sleep 600 & echo $$ $! >" + quoteForShell(directory / "pids"), "wait"),
                         makeFakeJob(samples, "", "echo injected failure >&2; " + script)};
  const RunSettings settings{.getTime = [] { return 0.0; }};
  CHECK_THROWS_WITH(runJobs(jobs, settings), Contains(message) && Contains("injected failure"));
  CHECK(haveAllExited(directory / "pids", 2));
}

TEST_CASE("A job without progress times out, and its output is reported") {
  const TemporaryDirectory directory;
  const std::string script = fmt::format("sleep 600 & echo $$ $! >{}; echo last output; touch {}; wait",
                                         quoteForShell(directory / "pids"), quoteForShell(directory / "blocked"));
  // This clock is stopped until the job blocks, and then advances by one second for each poll.
  double time = 0;
  const RunSettings settings{.timeout = 3,
                             .getTime = [&] { return time += double(std::filesystem::exists(directory / "blocked")); }};
  CHECK_THROWS_WITH(runJobs({makeFakeJob(makeConstantRateSamples(0, 1, 1), "", script)}, settings),
                    Contains("job 1 made no progress for 3 seconds") && Contains("last output"));
  CHECK(haveAllExited(directory / "pids", 2));
}

TEST_CASE("The rate of a reference program is parsed from its throughput line") {
  const ProcessOptions program =
      makeShellCommand("echo Processed none; echo Processed 5000 events in 1.0e+02 seconds, throughput 50 events/s");
  CHECK(runReferencePrograms({program, program}, {}).throughput.rate.value == 100);
  CHECK_THROWS_WITH(runReferencePrograms({makeShellCommand("echo hello")}, {}),
                    Contains("no throughput line") && Contains("hello"));
  CHECK_THROWS_WITH(runReferencePrograms({makeShellCommand(program.arguments[2] + "; exit 3")}, {}),
                    Contains("status 3"));
  double time = 0;
  const RunSettings settings{.timeout = 3, .getTime = [&] { return ++time; }};
  CHECK_THROWS_WITH(runReferencePrograms({makeShellCommand("sleep 600")}, settings), Contains("--timeout"));
}

TEST_CASE("Each job gets an equal number of CPUs, on one NUMA node and within the mask of its GPU") {
  setenv("HWLOC_SYNTHETIC", "numa:2 core:8 pu:2", 1);
  const int jobCount = GENERATE(2, 4, 8, 16);
  const std::vector<Affinity> unrestricted = assignCpus(std::vector<std::string>(jobCount));
  const TemporaryDirectory directory;
  const std::vector<Affinity> restricted =
      assignCpus(std::vector(jobCount, directory.write("local_cpus", "ffff0000\n")));
  unsetenv("HWLOC_SYNTHETIC");

  std::set<int> assignedCpus;
  for (int job = 0; job < jobCount; ++job) {
    CHECK(int(unrestricted[job].cpus.size()) == 32 / jobCount);
    CHECK(unrestricted[job].memoryNodes == std::vector{unrestricted[job].cpus[0] / 16});
    assignedCpus.insert(unrestricted[job].cpus.begin(), unrestricted[job].cpus.end());
    CHECK(int(restricted[job].cpus.size()) == 16 / jobCount);
    CHECK(restricted[job].memoryNodes == std::vector{1});
  }
  CHECK(assignedCpus.size() == 32);
}

TEST_CASE("A process runs with the requested CPU affinity") {
  ProcessOptions options = makeShellCommand("grep Cpus_allowed_list /proc/self/status");
  options.affinity = assignCpus({""})[0];
  options.affinity.cpus = {options.affinity.cpus.back()};
  Process process(options);
  REQUIRE(process.waitForExit(60));
  CHECK(process.getOutput() == fmt::format("Cpus_allowed_list:\t{}\n", options.affinity.cpus[0]));
}

}  // namespace
}  // namespace quadrille::testing
