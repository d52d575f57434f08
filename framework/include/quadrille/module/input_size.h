/// @file
/// Counting the events of an input.
#pragma once

#include "quadrille/job.h"

namespace quadrille {

/// Returns the event count of the source of `workflow`, for the input that `options` names. It may read the entire
/// input. Throws a `ConfigurationError` if the count cannot be determined.
QD_EXPORT std::int64_t countEvents(const Workflow& workflow, JobOptions options);

}  // namespace quadrille
