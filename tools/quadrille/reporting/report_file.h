// The files that a subcommand writes itself, and not through a module.
#pragma once

#include <memory>
#include <string>

#include "quadrille/job.h"
#include "quadrille/pending_file.h"

namespace quadrille::tools {

/// Returns the files that `job` and `workflow` read, which a `PendingFile` must not replace.
JobContext collectJobFiles(const JobOptions& job, const Workflow& workflow);

/// Adds to `files` the TOML files of `workflow`, and every path that one of its settings could denote.
void addWorkflowFiles(const Workflow& workflow, JobContext& files);

/// Opens the report `path`, which must not be one of `files`. Returns null if `path` is empty. Call it before the job
/// runs, so that an unwritable path is reported first.
std::unique_ptr<PendingFile> openReport(const std::string& path, const JobContext& files);

}  // namespace quadrille::tools
