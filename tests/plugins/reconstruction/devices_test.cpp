// Jobs on several logical devices.
#include "pixel_jobs.h"

namespace quadrille::testing {
namespace {

TEST_CASE("Two logical devices give the same digest as one") {
  const SimulatedSample sample;
  const Workflow workflow = SimulatedSample::loadWorkflow("triplets");
  const std::string backend = GENERATE(from_range(getBackends()));
  JobOptions options = sample.makeJobOptions(backend);
  options.batch = 1;
  options.streamCount = 3;
  options.transfer = true;
  const JobSummary singleDevice = runJob(workflow, options);

  options.devices = {0, 0};
  if (backend == "cpu") {
    CHECK_THROWS_AS(runJob(workflow, options), ConfigurationError);
    return;
  }
  Job job(workflow, options);
  CHECK_THAT(job.getDeviceDescription(), Catch::Contains(" and "));
  CHECK(job.run().digest == singleDevice.digest);

  options.streamCount = 1;
  CHECK_THROWS_WITH(runJob(workflow, options), Catch::Contains("2 devices need at least as many streams"));
}

TEST_CASE("The default stream count is proportional to the device count") {
  JobOptions options = makeOptions("simulated");
  const Workflow workflow = parseWorkflow("source.type = 'testing/Generate'");
  const int streamsPerDevice = Job(workflow, options).getStreamCount();
  options.devices = {0, 0, 0};
  CHECK(Job(workflow, options).getStreamCount() == 3 * streamsPerDevice);
}

}  // namespace
}  // namespace quadrille::testing
