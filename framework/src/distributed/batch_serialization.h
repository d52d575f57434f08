// Serialises finished batches for the rank that runs the sinks.
#pragma once

#include "quadrille/core/serialization.h"
#include "scheduler/batch_data.h"

namespace quadrille {

/// Writes the first input index and the event count of `batch`, followed by everything that a `BatchCommitter` reads.
/// Of each table it writes only the part that `graph` needs on the host.
void writeBatch(wire::Writer& out, const BatchData& batch, const Graph& graph);

/// Reads what `writeBatch` wrote for the same `graph`, and allocates the tables from `memory`.
std::unique_ptr<BatchData> readBatch(wire::Reader& in, const Graph& graph, CachingAllocator& memory);

}  // namespace quadrille
