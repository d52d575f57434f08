#include "compiled_workflow.h"

#include "graph/graph_text.h"

namespace quadrille {
namespace {

Graph makeGraph(const Workflow& workflow, const WorkflowOptions& options, const Device* device, JobContext context) {
  context.configFiles = workflow.files();
  return {workflow,
          PluginLoader(options.pluginFolders, options.level),
          device,
          context,
          {options.transfer, options.digest, options.sourceOnly}};
}

}  // namespace

CompiledWorkflow::CompiledWorkflow(const Workflow& workflow, const WorkflowOptions& options, const Device* device,
                                   JobContext context)
    : graph_(makeGraph(workflow, options, device, std::move(context))),
      plan_(graph_, device != nullptr),
      fullConfig_(toToml(workflow, graph_)) {}

}  // namespace quadrille
