// The placement of modules whose plugin has no CUDA library.
#include <catch2/catch.hpp>

#include "support/files.h"
#include "support/jobs.h"
#include "support/simulated_device.h"

namespace quadrille::testing {
namespace {

/// Makes the framework place modules as it does on a GPU. No CUDA library may be loaded with it.
struct SimulatedCudaDevice : SimulatedDevice {
  std::string getBackend() const override { return "cuda"; }
};

TEST_CASE("The raw source runs on a CUDA device from its host library, and other host code does not") {
  const TemporaryDirectory directory;
  JobOptions options = makeOptions("simulated");
  options.device = std::make_shared<SimulatedCudaDevice>();
  options.inputs = {directory.write("raw.bin", std::string(3 * sizeof(std::uint32_t), '\0'))};  // three empty events
  const std::string source = "source = {type = 'source/RawFiles', backend = 'cuda'}";
  CHECK_NOTHROW(runJob(parseWorkflow(source), options));
  CHECK_THROWS_WITH(runJob(parseWorkflow(source, {"pick.type=skim/ListedEvents", "pick.backend=cuda"}), options),
                    Catch::Contains("'pick'"));
}

}  // namespace
}  // namespace quadrille::testing
