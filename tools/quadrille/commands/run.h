// `quadrille run`, and the parts of it that other subcommands reuse.
#pragma once

#include <functional>

#include "options/run_options.h"

namespace quadrille::tools {

/// Runs `quadrille run` with `arguments`. Returns the exit status, or throws.
int runCommand(const Arguments& arguments);

/// Runs `workflow` with `options` and prints the report. Then calls `onFinished`, unless it is empty.
void runAndReport(const RunOptions& options, const Workflow& workflow,
                  const std::function<void(const Job&, const JobSummary&)>& onFinished = {});

/// A subcommand that measures time assigns this to `warmupEvents` before parsing, and calls `applyDefaultWarmup` after.
inline constexpr std::int64_t kWarmupNotGiven = -1;

/// Unless --warmupEvents was given, sets the warm-up in `options` to eight batches per stream. That fills the
/// allocators' caches, and lets the capacity estimates converge.
inline void applyDefaultWarmup(RunOptions& options) {
  if (options.job.warmupEventCount != kWarmupNotGiven) return;
  options.job.warmupEventCount = 0;
  options.job.warmupBatchesPerStream = 8;
}

}  // namespace quadrille::tools
