// The advice that tells the user how to continue a stopped run.
#pragma once

#include <string>

#include "options/run_options.h"

namespace quadrille::tools {

/// Returns instructions for continuing the run of `options` and `workflow` on `backend`, which stopped after
/// `eventCount` events. They list options to append to the same command line, with a new path for each file that the
/// run writes.
std::string describeContinuation(const RunOptions& options, const Workflow& workflow, const std::string& backend,
                                 std::int64_t eventCount);

}  // namespace quadrille::tools
