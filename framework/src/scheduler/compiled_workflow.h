#pragma once

#include "graph/plan.h"
#include "quadrille/job/job_options.h"

namespace quadrille {

/// The modules of a workflow, their graph and the plan of a batch. Its structure is immutable, so all threads share it.
class CompiledWorkflow {
 public:
  /// Instantiates and connects the modules of `workflow` for `device`, which is null on the CPU. `context` is passed to
  /// sources and sinks that choose their tables. Throws `ConfigurationError`.
  CompiledWorkflow(const Workflow& workflow, const WorkflowOptions& options, const Device* device, JobContext context);

  const Graph& getGraph() const { return graph_; }
  const Plan& getPlan() const { return plan_; }
  const GraphModule& getSourceModule() const { return graph_.modules()[graph_.source()]; }
  /// Returns the workflow with the value of every parameter, as TOML.
  const std::string& getFullConfig() const { return fullConfig_; }

 private:
  Graph graph_;
  Plan plan_;
  std::string fullConfig_;
};

}  // namespace quadrille
