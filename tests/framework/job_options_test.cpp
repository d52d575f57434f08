#include <catch2/catch.hpp>

#include "small_workflows.h"
#include "support/jobs.h"

namespace quadrille::testing {
namespace {

TEST_CASE("A job rejects an option that is out of range, and names its field and value") {
  const auto checkRejected = [](auto field, auto value, const std::string& message) {
    JobOptions options = makeOptions("cpu");
    options.*field = value;
    CHECK_THROWS_WITH(Job(parseWorkflow(kSourceOnly), options), message);
  };
  checkRejected(&JobOptions::skipEvents, -1, "JobOptions::skipEvents must be at least 0, got -1");
  checkRejected(&JobOptions::maxEvents, -2, "JobOptions::maxEvents must be at least 0, got -2");
  checkRejected(&JobOptions::batch, 0, "JobOptions::batch must be at least 1, got 0");
  checkRejected(&JobOptions::streamCount, -1, "JobOptions::streamCount must be at least 0, got -1");
  checkRejected(&JobOptions::jobsOnMachine, 0, "JobOptions::jobsOnMachine must be at least 1, got 0");
}

TEST_CASE("A job rejects a second run") {
  Job job(parseWorkflow(kSourceOnly), makeOptions("cpu"));
  job.run();
  CHECK_THROWS_WITH(job.run(), Catch::Contains("Job::run was called twice"));
}

}  // namespace
}  // namespace quadrille::testing
