#pragma once

#include "messages.h"
#include "scheduler/engine.h"

namespace quadrille {

/// Runs rank 0 of a job. The calling thread assigns the chunks and runs the sinks in input order, while a second thread
/// acts as a worker rank. Calls `onStart` when all ranks are ready. Returns the summary of all ranks.
JobSummary runAsCoordinator(Engine& engine, const std::function<void()>& onStart);

}  // namespace quadrille
