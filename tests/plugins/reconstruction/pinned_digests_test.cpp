// The results of the two benchmark workflows. A changed digest means changed physics results.
#include <fmt/core.h>

#include "pixel_jobs.h"

namespace quadrille::testing {
namespace {

void checkDigestOnAllBackends(const Workflow& workflow, const std::string& dataDirectory,
                              const std::vector<std::string>& inputs, const std::string& expected) {
  for (const std::string& backend : getBackends()) {
    for (const std::string& level : backend == "cpu" ? getBuiltLevels() : std::vector<std::string>{""}) {
      JobOptions options = makeOptions(backend);
      options.dataDirectory = dataDirectory;
      options.inputs = inputs;
      options.level = level;
      options.digest = true;
      INFO(backend << " " << level);
      CHECK(fmt::format("{:016x}", runJob(workflow, options).digest.value()) == expected);
    }
  }
}

TEST_CASE("The committed events have their pinned digests", "[digests]") {
  const auto [name, digest] = GENERATE(
      table<std::string, std::string>({{"triplets", "6212e09ecadc5c2e"}, {"quadruplets", "a9a1f020319f00ae"}}));
  checkDigestOnAllBackends(loadBuiltInWorkflow(name, {"conditions.type=simulation/Detector"}), "",
                           {QUADRILLE_FIXTURES "/three-events.bin"}, digest);
}

TEST_CASE("The CMS events have their pinned digests", "[digests]") {
  const auto data = getTestDataDirectory();
  const auto [name, digest] = GENERATE(
      table<std::string, std::string>({{"triplets", "617600247a5c6bb1"}, {"quadruplets", "79e6e70423d03522"}}));
  checkDigestOnAllBackends(loadBuiltInWorkflow(name), data / "cms-ttbar", {}, digest);
}

}  // namespace
}  // namespace quadrille::testing
