// Sums the statistics of a job's devices and ranks.
#pragma once

#include "quadrille/job/job_summary.h"

namespace quadrille {

AllocatorStatistics& operator+=(AllocatorStatistics& sum, const AllocatorStatistics& addend);

/// Adds the counts and measurements of `addend`, but not its wall-clock time, histograms or report. `addend` may have
/// no row counts and no digest.
JobSummary& operator+=(JobSummary& sum, const JobSummary& addend);

}  // namespace quadrille
