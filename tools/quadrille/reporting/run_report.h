// The report of a finished run, as text and as JSON.
#pragma once

#include <string>

#include "quadrille/job.h"

namespace quadrille::tools {

/// Prints the totals of `summary`, which `job` returned, and the throughput line that pixeltrack-standalone's scripts
/// parse.
void printReport(const Job& job, const JobSummary& summary);

/// Lists the first failed events of `summary`, if any: as a warning if `areAllowed`, otherwise by throwing an `Error`.
void reportFailedEvents(const JobSummary& summary, bool areAllowed);

/// Returns the content of the --summary file for `summary`, which `job` returned.
std::string formatSummaryJson(const Job& job, const JobSummary& summary);

/// Whether the file `path` contains the output of `formatSummaryJson`.
bool isSummaryFile(const std::string& path);

}  // namespace quadrille::tools
