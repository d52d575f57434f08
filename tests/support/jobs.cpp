#include "support/jobs.h"

#include <catch2/catch.hpp>
#include <cstdlib>
#include <filesystem>

#include "quadrille/module/plugin_loader.h"
#include "support/simulated_device.h"
#include "support/skip.h"

namespace quadrille::testing {

bool hasGpu() {
  try {
    return openCudaDevice() != nullptr;
  } catch (const Error& error) {
    if (std::getenv("QUADRILLE_REQUIRE_GPU") != nullptr) FAIL("there is no GPU: " << error.what());
    return false;
  }
}

void requireGpu() {
  if (!hasGpu()) skipTest("no GPU is available");
}

const std::vector<std::string>& getBackends() {
  using Names = std::vector<std::string>;
  static const Names kBackends = hasGpu() ? Names{"cpu", "simulated", "cuda"} : Names{"cpu", "simulated"};
  return kBackends;
}

std::vector<std::string> getBuiltLevels() {
  std::vector<std::string> levels = getSupportedLevels();
  std::erase_if(levels, [](const std::string& level) {
    return !std::filesystem::exists(getInstallationRoot() + "/lib/quadrille/hits." + level + ".so");
  });
  return levels;
}

std::string getTestPluginDirectory() { return getInstallationRoot() + "/lib/test_plugins"; }

JobOptions makeOptions(const std::string& backend, unsigned seed) {
  JobOptions options;
  options.backend = backend == "cuda" ? Backend::cuda : Backend::cpu;
  if (backend == "simulated") options.device = std::make_shared<SimulatedDevice>(seed);
  options.pluginFolders = {getTestPluginDirectory()};
  options.threadCount = 2;
  return options;
}

Workflow parseWorkflow(const std::string& text, const std::vector<std::string>& settings) {
  Workflow workflow({getInstallationRoot() + "/share/quadrille"});
  workflow.loadText(text, "test.toml");
  for (const std::string& setting : settings) workflow.set(setting);
  return workflow;
}

JobSummary runJob(const Workflow& workflow, const JobOptions& options) { return Job(workflow, options).run(); }

}  // namespace quadrille::testing
