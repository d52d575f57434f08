// The option --mpi.
#pragma once

#include <functional>

#include "run_options.h"

namespace quadrille::tools {

/// Initialises MPI, restricts `options` to this rank's CPUs and GPUs, and calls `runJob`. A process can call it once.
/// A rank that does not respond for `timeoutSeconds` fails the job. Rank 0 reports the error of any rank and returns
/// the exit status. The other ranks return 0, because a launcher kills all ranks as soon as one fails.
int runWithMpi(RunOptions& options, double timeoutSeconds, const std::function<void()>& runJob);

}  // namespace quadrille::tools
