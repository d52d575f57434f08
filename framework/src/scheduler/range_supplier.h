#pragma once

#include "event_range.h"
#include "source_supplier.h"
#include "stopwatch.h"

namespace quadrille {

/// Returns the error of a run that `cause` has stopped after `eventCount` events, with the continuation that
/// `control` describes.
Error makeStopError(const std::exception& cause, const JobControl& control, std::int64_t eventCount);

/// Supplies the batches of one range of the input, until its end, its time limit or a stop request.
class RangeSupplier : public SourceSupplier {
 public:
  enum class StopPolicy {
    anyTime,
    afterFirstBatch,  // so that a stopped run has both an output and a continuation
  };

  /// Supplies `range` in batches of at most `batchSize` events. `stopPolicy` says when `control.stopToken` takes
  /// effect. The time limit of `range` counts from this call.
  RangeSupplier(const CompiledWorkflow& workflow, const EventRange& range, int batchSize, const JobControl& control,
                StopPolicy stopPolicy);

  std::unique_ptr<BatchData> reserveBatch() override;
  void interrupt(const std::exception_ptr& cause) override;

  double getElapsedSeconds() const { return stopwatch_.getSeconds(); }
  /// Returns whether the time limit has ended the input.
  bool hasReachedTimeLimit() const { return hasReachedTimeLimit_; }

 private:
  Source::Reservation reserveUnlessStopped(Source& source, std::int64_t inputIndex, int maxEventCount);
  void stopInput(const std::exception& cause);

  EventRange range_;
  int batchSize_;
  const JobControl& control_;
  StopPolicy stopPolicy_;
  Stopwatch stopwatch_;
  bool hasReachedTimeLimit_ = false;
};

}  // namespace quadrille
