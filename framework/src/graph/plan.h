// The execution plan of one batch: its steps, their dependencies and their queues.
#pragma once

#include <array>
#include <vector>

#include "graph.h"

namespace quadrille {

enum MemorySpace : std::size_t { kHost, kDevice };

template <class T>
using PerMemorySpace = std::array<T, 2>;

struct Step {
  enum class Kind { start, produce, upload, finish };

  Kind kind;
  int subject = -1;  ///< the index of the module to run, or of the product to upload
  int queue = -1;    ///< -1 on the host

  int prerequisiteCount = 0;  ///< the number of steps that it depends on
  /// The steps that may start once this step has queued its work, and those that need the work to have completed.
  std::vector<int> afterQueued, afterDone;
  /// The steps on other queues whose work must precede the work of this step.
  std::vector<int> waitsFor;
  bool isWaitedFor = false;

  MemorySpace getMemorySpace() const { return queue < 0 ? kHost : kDevice; }
};

/// Step 0 is the start, and the last step is the finish. Steps on one queue never run concurrently, because each
/// depends on the previous one.
struct Plan {
  /// Schedules the producers of `graph`. `hasDevice` is false in a CPU-only job.
  Plan(const Graph& graph, bool hasDevice);

  std::vector<Step> steps;
  int queueCount = 0;  ///< of device queues

  /// The initial reference count of each product, in each memory space.
  std::vector<PerMemorySpace<int>> referenceCounts;
};

}  // namespace quadrille
