#pragma once

#include "backend/device_pool.h"
#include "compiled_workflow.h"
#include "conditions_store.h"
#include "quadrille/job/job_summary.h"

namespace quadrille {

/// Returns the part of the modules' context that follows from `options` and `device`, which is null on the CPU.
JobContext makeJobContext(const JobOptions& options, const Device* device);

/// Owns the devices, the compiled workflow and the conditions of a job, and calls the modules at the beginning and the
/// end of the job. It starts no worker thread.
class JobSetup {
 public:
  /// Compiles `workflow`, calls `beginJob` of each module, and loads and uploads the conditions.
  JobSetup(const Workflow& workflow, JobOptions options);

  /// Returns the options, with `threadCount`, `streamCount` and `batch` set.
  const JobOptions& getOptions() const { return options_; }
  DevicePool& getDevices() { return devices_; }
  const DevicePool& getDevices() const { return devices_; }
  const CompiledWorkflow& getWorkflow() const { return workflow_; }
  const Graph& getGraph() const { return workflow_.getGraph(); }
  const ConditionsStore& getConditions() const { return conditions_; }
  RunState& getRunState() { return runState_; }

  /// Ends a successful run: calls `endJob` of each module, and appends the results to `summary.report`.
  void endModules(JobSummary& summary);
  /// Ends a failed run: calls `endEarly` of each sink, and throws `error`, extended by the results of those calls and
  /// by the failed events of `partialSummary`.
  [[noreturn]] void endEarly(const std::exception_ptr& error, const JobSummary& partialSummary) const;

 private:
  void beginModules(const Workflow& workflow);

  JobOptions options_;
  DevicePool devices_;
  const CompiledWorkflow workflow_;
  ConditionsStore conditions_;
  RunState runState_;
  double loopSeconds_ = 0;  // set by `endModules`
};

}  // namespace quadrille
