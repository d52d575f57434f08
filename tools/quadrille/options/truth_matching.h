// The modules that compare the results of a workflow with the truth.
#pragma once

#include "quadrille/workflow.h"

namespace quadrille::tools {

/// Adds to `workflow` the reader of the truth unless it simulates its events, and the matchers. For a detector from a
/// module table, it also sets the defaults of the matchers and of the module `analysis`, which the caller must add or
/// remove.
void addTruthMatching(Workflow& workflow);

}  // namespace quadrille::tools
