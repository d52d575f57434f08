/// @file
/// The base class of sequential sources that the ranks of a job can share.
#pragma once

#include <functional>

#include "quadrille/streamed_source.h"

namespace quadrille {

/// A streamed source for a job with several ranks. The ranks first index the input together, so that each rank then
/// reads only its own chunks.
class QD_EXPORT IndexedSource : public StreamedSource {
 public:
  /// Indexes the part `partIndex` of `partCount` of the input that `use` requires, and returns the serialised index.
  /// Once `isStopped()` is true, the result is ignored. Throws a `ConfigurationError` if the input cannot be reread.
  virtual std::string scan(const Use& use, int partIndex, int partCount, const std::function<bool()>& isStopped) = 0;
  /// Receives the `scans` of all parts, before `prepare`. Afterwards `size()` must be known, or at least cover `use`.
  virtual void adopt(const std::vector<std::string>& scans) = 0;
  /// Announces that `reserve` will next be called for the `eventCount` events from `firstInputIndex`, in order. It is
  /// called only after the warm-up.
  virtual void seek(std::int64_t firstInputIndex, std::int64_t eventCount) = 0;
};

}  // namespace quadrille
