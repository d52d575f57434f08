// A sparse index of raw files, which lets ranks seek.
#pragma once

#include "quadrille/indexed_source.h"
#include "raw_stream.h"

namespace quadrille::pixel {

/// The file positions of some events: about one in each MiB.
class RawIndex {
 public:
  /// Implements `IndexedSource::scan`. Part `part` scans the files whose index modulo `partCount` is `part`.
  static std::string scan(const RawFileList& list, const StreamedSource::Use& use, int part, int partCount,
                          const std::function<bool()>& isStopped);

  /// Combines the results of `scan` for all parts. Throws an `Error` if the file sizes differ between them.
  RawIndex(const RawFileList& list, const std::vector<std::string>& scans);

  /// The event count includes the first corrupt event, so that a run reaches it and fails.
  std::int64_t size() const { return positions_.back().index + (hasCorruptEvent_ ? 1 : 0); }
  bool hasCorruptEvent() const { return hasCorruptEvent_; }

  RawPosition findAtOrBefore(std::int64_t event) const;
  std::optional<RawPosition> findAtOrAfter(std::int64_t event) const;

 private:
  std::vector<RawPosition> positions_;
  bool hasCorruptEvent_ = false;
};

}  // namespace quadrille::pixel
