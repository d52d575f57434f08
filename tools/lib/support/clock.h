// The monotonic clock of the benchmarks.
#pragma once

#include "quadrille/backend/gpu_recorder.h"

namespace quadrille::support {

/// Returns the time of a monotonic clock that all processes of a machine share.
inline double getTimeInSeconds() { return 1e-9 * double(trace::getTimeInNanoseconds()); }

}  // namespace quadrille::support
