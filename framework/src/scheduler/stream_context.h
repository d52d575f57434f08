#pragma once

#include <deque>

#include "backend/device_pool.h"
#include "compiled_workflow.h"
#include "conditions_store.h"
#include "memory/capacity_estimator.h"

namespace quadrille {

/// The objects that the streams of a job share. They must outlive the streams.
struct StreamContext {
  const ExecutionOptions& options;  // with `streamCount` and `batch` set
  const CompiledWorkflow& workflow;
  const ConditionsStore& conditions;
  DevicePool& devices;
  std::deque<CapacityEstimator>& estimators;  // by module
  const LogCallback& onLog;
};

}  // namespace quadrille
