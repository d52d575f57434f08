#include "truth_matching.h"

#include "report/analysis_sink.h"
#include "sample_options.h"

namespace quadrille::tools {

void addTruthMatching(Workflow& workflow) {
  if (!usesSimulation(workflow))
    workflow.set(usesModuleTable(workflow) ? "truth.type=csv/Truth" : "truth.type=truth/Reader");
  report::addMatchers(workflow);

  if (usesModuleTable(workflow)) workflow.load(getBuiltInWorkflowDirectory() + "/parts/double_majority.toml");
}

}  // namespace quadrille::tools
