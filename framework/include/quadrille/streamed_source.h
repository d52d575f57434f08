/// @file
/// The base class of sources that read their input sequentially.
#pragma once

#include "quadrille/module.h"

namespace quadrille {

/// A source that reads its input in order, and may therefore not know its size. `reserve` is called with consecutive
/// input indices from `Use::first`: once for the warm-up, which may use any events, and again after `endWarmup`.
class QD_EXPORT StreamedSource : public Source {
 public:
  /// The range of the input that the job reads.
  struct Use {
    std::int64_t first = 0;              ///< the input index of the first event
    std::optional<std::int64_t> events;  ///< the event count; if empty, until the end of the input or the time limit
    bool repeats = false;                ///< whether to restart at the end of the input
  };

  bool takesInput() const override { return true; }
  /// Prepares to read the range `use`. Called after `beginJob` and before `size`, outside the timed interval.
  virtual void prepare(const Use& use) = 0;
  /// Called before the first timed event, even if there was no warm-up.
  virtual void endWarmup() = 0;
  /// Returns the event count of the input, reading all of it if necessary. Throws if the input can be read only once.
  virtual std::int64_t count() = 0;
};

/// Returns the error for a job that skips `skippedCount` events of an input of only `eventCount`.
inline Error makeSkippedAllError(std::int64_t skippedCount, std::int64_t eventCount) {
  return Error{"skipping " + std::to_string(skippedCount) +
               " events with JobOptions::skipEvents leaves none: the input has " + std::to_string(eventCount)};
}

}  // namespace quadrille
