#pragma once

#include "batch_committer.h"
#include "error_context.h"
#include "event_loop.h"
#include "event_range.h"
#include "job_setup.h"
#include "quadrille/streamed_source.h"

namespace quadrille {

/// The workers and streams of a job in one process, and the stages that a local run and a rank have in common.
class Engine {
 public:
  Engine(const Workflow& workflow, JobOptions options);

  JobSetup& getSetup() { return setup_; }
  const JobSetup& getSetup() const { return setup_; }
  const JobOptions& getOptions() const { return setup_.getOptions(); }
  JobSummary::Rank describeRank() const;

  /// Returns the source as a `Kind`, or null if it is none.
  template <class Kind>
  Kind* getSourceAs() const {
    return setup_.getWorkflow().getSourceModule().as<Kind>();
  }
  /// Calls `action`, and prefixes any error with the source's label.
  void runWithSourceContext(const std::function<void()>& action) const;
  StreamedSource::Use getSourceUse() const;
  /// Prepares the source, and returns the range of the timed run: the requested events, or the rest of the input.
  EventRange prepareRange() const;

  /// Runs the warm-up, if the options request one. `runWarmupLoop` must pass its argument to `runLoop`.
  void warmUp(const std::function<void(EventLoop&)>& runWarmupLoop);

  BatchCommitter makeCommitter();
  /// Returns a loop over the streams. `supplier` and `consumer` must outlive it. Only one loop may run at a time.
  EventLoop makeLoop(BatchSupplier& supplier, BatchConsumer& consumer);
  /// Runs `loop` to its end, waits for the workers, and throws the loop's error.
  void runLoop(EventLoop& loop, ProgressReporter progress = ProgressReporter());

 private:
  JobSetup setup_;
  std::deque<CapacityEstimator> estimators_;  // by module
  MemoryBackoff backoff_;
  std::deque<WorkerPool> workerPools_;  // by NUMA domain, or one for all
  std::deque<Stream> streams_;          // last, because they refer to the other members
};

}  // namespace quadrille
