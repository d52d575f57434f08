// The information that mpirun and srun pass to a process.
#pragma once

#include <optional>
#include <string>

#include "quadrille/core/shared_library.h"

namespace quadrille::ranks {

/// By default Open MPI binds a rank to one core or socket, which leaves the rest of the machine idle. This resets the
/// affinity of the calling thread to that of the launcher. A binding that the user requested is kept.
/// Requires that `mpiLibrary`, the library that links MPI, has initialised MPI.
void resetDefaultBinding(const SharedLibrary& mpiLibrary);

/// If a launcher has started several processes, returns the variable that shows it, as in "PMI_SIZE is 4".
std::optional<std::string> describeMultiProcessLaunch();

/// Throws a `ConfigurationError` if the launcher has started several processes but `mpiRankCount` is 1. Each process
/// would then read the entire input.
void requireConsistentWorldSize(int mpiRankCount);

}  // namespace quadrille::ranks
