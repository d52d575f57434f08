#pragma once

#include "scheduler/engine.h"

namespace quadrille {

/// Processes the chunks that the coordinator assigns to this rank. Returns early if the coordinator stops the job.
void runAsWorker(Engine& engine);

}  // namespace quadrille
