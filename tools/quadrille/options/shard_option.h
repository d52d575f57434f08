// The option --shard.
#pragma once

#include "run_options.h"

namespace quadrille::tools {

/// Restricts `options` to the shard that `text` specifies as K/N, and makes the writer in `workflow` record the shard.
/// It may read the entire input to count the events. Throws a `ConfigurationError` or an `Error`.
void restrictToShard(const std::string& text, RunOptions& options, Workflow& workflow);

}  // namespace quadrille::tools
