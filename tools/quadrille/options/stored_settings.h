// Reusing the settings and tables that an output file contains.
#pragma once

#include <string>
#include <vector>

#include "quadrille/workflow.h"
#include "start_point.h"

namespace quadrille::tools {

/// Returns the name of the built-in workflow that has the modules of the output file `path`.
std::string findStoredWorkflowName(const std::string& path);

/// Throws a `ConfigurationError` if the conditions of `workflow` number the modules differently from one of the output
/// files of `job`, if they lack the module table of such a file or, if `readsStoredHits`, if they have another beam
/// position.
void requireSameDetector(const Workflow& workflow, const JobOptions& job, bool readsStoredHits);

/// Copies to each module of `workflow` the parameters that the module of the same label and type had when `inputs` were
/// written. Stored modules that `workflow` does not have are not added, because a filter or writer applies only to its
/// own run; those that are not in `omittedModules` are listed on standard error. Requires that `inputs` is not empty.
/// Throws a `ConfigurationError` if the inputs have different settings.
void applyStoredSettings(Workflow& workflow, const std::vector<std::string>& inputs,
                         const OmittedModules& omittedModules);

/// Adds the tables of the output file `path` to `workflow.write`. Does nothing if that list omits a table of the
/// default workflow's list, or if the source is not the reader of output files.
void forwardStoredTables(Workflow& workflow, const std::string& path);

}  // namespace quadrille::tools
