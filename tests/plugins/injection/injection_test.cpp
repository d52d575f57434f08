// Injects a failure at each allocation, copy and launch of the pixel job, one per run.
#include <catch2/catch.hpp>

#include "quadrille/pixel/products.h"
#include "support/faults/checked_workflow.h"
#include "support/faults/fed_event.h"
#include "support/files.h"
#include "support/jobs.h"
#include "support/simulated_device.h"

namespace quadrille::testing {
namespace {

using Catch::Contains;

struct InjectionFixture {
  /// Runs the job on a device that `injectFault` has configured, and returns the error message if the job fails. In
  /// both cases, it checks the digest of each event that reaches the sink, and that no memory leaks.
  std::optional<std::string> runWithFault(const std::function<void(SimulatedDevice&)>& injectFault) {
    JobOptions options = makeOptions("simulated", ++seed);
    options.inputs = {inputPath};
    options.batch = 2;
    options.streamCount = 2;
    options.digest = true;
    device = std::dynamic_pointer_cast<SimulatedDevice>(options.device);
    injectFault(*device);

    std::vector<std::uint64_t> digests;
    Workflow workflow = makeCheckedWorkflow();
    addCallbackSink<pixel::Tracks>(workflow,
                                   [&](const Event& event, const auto&) { digests.push_back(event.digest()); });
    std::optional<std::string> message;
    try {
      runJob(workflow, options);
    } catch (const Error& error) {
      message = error.what();
    }
    if (expectedDigests.empty()) expectedDigests = digests;
    REQUIRE(expectedDigests.size() == 3);
    if (!message) CHECK(digests.size() == expectedDigests.size());
    CHECK(std::equal(digests.begin(), digests.end(), expectedDigests.begin()));
    CHECK(device->getDeviceMemory().allocatedBytes + device->getHostMemory().allocatedBytes == 0);
    return message;
  }

  void checkEachOperationFails(const std::string& cause,
                               const std::function<void(SimulatedDevice&, long)>& injectFault) {
    long index = 0;
    while (const auto message = runWithFault([&](SimulatedDevice& target) { injectFault(target, index); })) {
      CHECK_THAT(*message, Contains(cause));
      ++index;
    }
    CHECK(device->getOperationCount() <= index);
    CHECK(index > 100);
  }

  TemporaryDirectory directory;
  std::string inputPath =
      directory.write("raw.bin", serialiseEvents({simulateEvent(0, 0), simulateEvent(1, 0), simulateEvent(2, 0)}));
  std::shared_ptr<SimulatedDevice> device;
  std::vector<std::uint64_t> expectedDigests;
  unsigned seed = 0;
  std::optional<std::string> referenceRun = runWithFault([](SimulatedDevice&) {});
};

TEST_CASE_METHOD(InjectionFixture, "An asynchronous fault of a kernel or copy fails the job with its cause") {
  checkEachOperationFails("the simulated device failed",
                          [](SimulatedDevice& target, long index) { target.failAt(index); });
}

TEST_CASE_METHOD(InjectionFixture, "A rejected launch or copy fails the job with its cause") {
  const auto error = std::make_exception_ptr(Error("injected error"));
  checkEachOperationFails("injected error",
                          [&](SimulatedDevice& target, long index) { target.rejectAt(index, error); });
}

TEST_CASE_METHOD(InjectionFixture, "A launch that runs out of memory is retried") {
  const auto error = std::make_exception_ptr(OutOfMemory("injected error"));
  const long operationCount = device->getOperationCount();
  long failureCount = 0;
  for (long index = 0; index < operationCount; ++index) {
    const auto message = runWithFault([&](SimulatedDevice& target) { target.rejectAt(index, error); });
    if (!message) continue;
    // Only the upload of the conditions is not retried.
    CHECK_THAT(*message, Contains("injected error") && !Contains("event"));
    CHECK(index == failureCount++);
  }
  CHECK(failureCount < operationCount / 4);
}

TEST_CASE_METHOD(InjectionFixture, "A failed allocation gives an error message or the correct result") {
  const auto getMemory = [onDevice = GENERATE(true, false)](SimulatedDevice& target) -> CountingMemory& {
    return onDevice ? target.getDeviceMemory() : target.getHostMemory();
  };
  // The allocator retries after one failure, so a transient fault must fail two requests.
  const bool isPermanent = GENERATE(false, true);
  const std::size_t requestCount = getMemory(*device).requestCount;
  std::size_t failureCount = 0;
  for (std::size_t index = 0; index < requestCount; ++index) {
    const auto message = runWithFault([&](SimulatedDevice& target) {
      getMemory(target).rejectedRequests = {index, isPermanent ? SIZE_MAX : index + 2};
    });
    if (message) CHECK_THAT(*message, Contains("out of simulated memory"));
    failureCount += std::size_t(message.has_value());
  }
  CHECK((isPermanent ? failureCount : requestCount - failureCount) > requestCount / 4);
}

}  // namespace
}  // namespace quadrille::testing
