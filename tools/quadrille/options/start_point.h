// Starting a workflow from a table of an output file instead of from raw data.
#pragma once

#include <map>
#include <string>

#include "quadrille/job.h"

namespace quadrille::tools {

/// For the label of each module that does not run, what a job needs in order to run it, as the end of a message.
using OmittedModules = std::map<std::string, std::string>;

/// Replaces the source of `workflow` with the reader of output files, removes the modules upstream of a start point,
/// and reports that on standard error. A start point is a written table from which another written table is computed.
///
/// `requestedTable` selects the start point. If it is empty, the earliest is used; without a data directory in `job`,
/// the earliest that needs no conditions. Throws a `ConfigurationError` if there is no such start point.
/// A workflow whose source neither reads raw files nor simulates is not changed.
OmittedModules applyStartPoint(Workflow& workflow, const std::string& requestedTable, const JobOptions& job);

/// Makes a `workflow` that reads cells files read the hits files instead, if `requestedTable` is "hits", or if that is
/// empty and `source.prefer_hits` is true. Throws a `ConfigurationError` if `requestedTable` is not empty and does not
/// apply to the workflow's source.
OmittedModules applyCsvStartPoint(Workflow& workflow, const std::string& requestedTable, const JobOptions& job);

/// Throws a `ConfigurationError` if `assignment`, which is MODULE.KEY=VALUE, sets a parameter of one of
/// `omittedModules` that has not been added to `workflow` again.
void requireNotOmitted(const Workflow& workflow, const OmittedModules& omittedModules, const std::string& assignment);

}  // namespace quadrille::tools
