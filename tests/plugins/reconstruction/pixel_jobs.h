// Jobs that run the built-in workflows, on the external test data or on simulated events.
#pragma once

#include <catch2/catch.hpp>

#include "quadrille/pixel/products.h"
#include "support/files.h"
#include "support/jobs.h"

namespace quadrille::testing {

/// Returns the built-in workflow `name` with `settings` applied.
inline Workflow loadBuiltInWorkflow(const std::string& name, const std::vector<std::string>& settings = {}) {
  return parseWorkflow("[workflow]\nextends = '" + name + "'\n", settings);
}

/// Returns options that read the CMS events in `dataDirectory` or, with their conditions, `faults/faultFile`.
inline JobOptions makeCmsOptions(const std::string& backend, const std::filesystem::path& dataDirectory,
                                 const std::string& faultFile = "") {
  JobOptions options = makeOptions(backend);
  options.dataDirectory = dataDirectory / "cms-ttbar";
  if (!faultFile.empty()) options.inputs = {dataDirectory / "faults" / faultFile};
  options.digest = true;
  return options;
}

/// Simulated events at pile-up 50 in a temporary raw file, so that many jobs can read them after one simulation.
class SimulatedSample {
 public:
  static constexpr int kEventCount = 7;

  /// `wordOrder` is a value of the simulation's `word_order`.
  explicit SimulatedSample(const std::string& wordOrder = "detector") {
    Workflow workflow =
        parseWorkflow("", {"source.type=simulation/Events", "source.pileup=50",
                           "source.events=" + std::to_string(kEventCount), "source.word_order=" + wordOrder});
    std::string bytes;
    addCallbackSink<pixel::RawBytes>(workflow, [&](const Event&, const auto& raw) {
      bytes.append(reinterpret_cast<const char*>(raw->bytes.data), raw.size());
    });
    runJob(workflow, makeOptions("cpu"));
    path_ = directory_.write("raw.bin", bytes);
  }

  /// Returns the built-in workflow `name` with the conditions of the simulated detector.
  static Workflow loadWorkflow(const std::string& name) {
    return loadBuiltInWorkflow(name, {"conditions.type=simulation/Detector"});
  }

  const std::string& getPath() const { return path_; }

  JobOptions makeJobOptions(const std::string& backend) const {
    JobOptions options = makeOptions(backend);
    options.inputs = {path_};
    options.digest = true;
    return options;
  }

 private:
  TemporaryDirectory directory_;
  std::string path_;
};

}  // namespace quadrille::testing
