// Behaviour that requires a real GPU, or its absence. The other tests also use a GPU if there is one.
#include "framework/small_workflows.h"
#include "support/command.h"
#include "support/files.h"

namespace quadrille::testing {
namespace {

using Catch::Contains;

TEST_CASE("A plain CUDA module gets a stream, buffers and copies") {
  requireGpu();
  JobOptions options = makeOptions("cuda");
  options.batch = 9;
  if (GENERATE(false, true)) options.initialCapacity = 1;
  Workflow workflow = parseWorkflow(kSourceOnly, {"squares.type=testing/PlainSquares"});
  std::vector<std::int64_t> totals, expected;
  collectTotals(workflow, totals);
  runJob(workflow, options);
  for (int inputIndex = 0; inputIndex < 100; ++inputIndex) {
    expected.push_back(1);
    for (const int value : generateValues(inputIndex)) expected.back() += std::int64_t(value) * value;
  }
  CHECK(totals == expected);
}

TEST_CASE("The process sleeps while a kernel runs", "[uninstrumented]") {
  requireGpu();
  JobOptions options = makeOptions("cuda");
  options.threadCount = 4;
  options.maxEvents = 1;
  options.warmupEventCount = 1;
  const JobSummary summary = runJob(parseWorkflow(kSourceOnly, {"sleep.type=testing/Sleep"}), options);
  INFO("Busy cores while the kernel ran: " << summary.cpuSeconds / summary.seconds);
  CHECK(summary.seconds >= 1);
  CHECK(summary.cpuSeconds / summary.seconds < 0.1);
}

TEST_CASE("A kernel that faults ends the job with a message", "[uninstrumented]") {
  requireGpu();
  const TemporaryDirectory directory;
  const std::vector<std::string> arguments{
      "--config",      directory.write("trap.toml", kDiamond + "[trap]\ntype = 'testing/Trap'\n"),
      "--plugin-path", getTestPluginDirectory(),
      "--batch",       "5"};
  const CommandResult asynchronous = runQuadrille(arguments);
  CHECK(asynchronous.status == 1);
  CHECK_THAT(asynchronous.err, Contains("CUDA failed") && Contains("events "));
  const CommandResult synchronous = runQuadrille(
      {arguments[0], arguments[1], arguments[2], arguments[3], "--numberOfStreams", "1", "--numberOfThreads", "1"},
      "CUDA_LAUNCH_BLOCKING=1");
  CHECK(synchronous.status == 1);
  CHECK_THAT(synchronous.err, Contains("module 'trap', events 0 to"));
}

TEST_CASE("A plain CUDA module is rejected on the CPU") {
  CHECK_THROWS_WITH(Job(parseWorkflow(kSourceOnly, {"sleep.type=testing/Sleep"}), makeOptions("cpu")),
                    Contains("'sleep' runs only on a GPU"));
}

}  // namespace
}  // namespace quadrille::testing
