// The files that a workflow refers to.
#pragma once

#include <string>
#include <vector>

#include "graph/graph.h"

namespace quadrille {

/// Returns the files that `module` must never replace, in addition to the job's inputs: the files of `workflow`, and
/// the value of every string parameter of the other modules of `graph`.
std::vector<std::string> listProtectedFiles(const Workflow& workflow, const Graph& graph, const GraphModule& module);

}  // namespace quadrille
