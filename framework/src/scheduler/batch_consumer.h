#pragma once

#include <memory>

#include "batch_data.h"

namespace quadrille {

/// The output of an `EventLoop`. The loop serialises all calls.
class BatchConsumer {
 public:
  virtual ~BatchConsumer() = default;

  /// If true, `consume` is called in input order, on the thread that runs the loop. Otherwise it is called in any
  /// order, on a worker that holds the loop's mutex.
  virtual bool requiresInputOrder() const = 0;
  /// Receives a finished `batch`, once. An exception fails the loop.
  virtual void consume(std::unique_ptr<BatchData> batch) = 0;
  /// Frees the batches that it has retained, after an out-of-memory error.
  virtual void releaseRetainedBatches() {}
};

}  // namespace quadrille
