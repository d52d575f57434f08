// Splitting the blocks of raw files into events.
#pragma once

#include <deque>
#include <exception>

#include "raw_event.h"

namespace quadrille::pixel {

struct RawFileList {
  std::vector<InputFile> files;
  std::vector<int> eventCounts;  // for each file; empty unless `file_events` is set
  ReadAhead::Settings readSettings;
  std::size_t maxEventBytes;
  std::size_t maxEmptyEvents;  // consecutive ones
};

/// The position between two events.
struct RawPosition {
  std::int64_t index = 0, indexInFile = 0;  // of the following event
  std::size_t file = 0, offset = 0;
};

/// One pass over raw files, event by event.
class RawStream {
 public:
  /// Starts at `firstEvent`. A raw file has no index, so it reads the preceding events, except for complete files whose
  /// event count is known. `list` must outlive this object.
  RawStream(const RawFileList& list, std::int64_t firstEvent);
  /// Reads from `start`, which must be at or before `firstEvent`. The caller must not request events after `stop`.
  RawStream(const RawFileList& list, std::int64_t firstEvent, const RawPosition& start,
            const std::optional<RawPosition>& stop);

  /// Returns the next event, or nothing at the end of the input or after an error.
  std::optional<RawEvent> readNext();
  /// Returns the index of the next event.
  std::int64_t index() const { return index_; }
  /// Returns the file offset of the end of the last event.
  std::size_t offset() const { return offset_; }
  /// Returns the error that ended the input early, or null.
  const std::exception_ptr& getError() const { return error_; }

 private:
  std::optional<RawEvent> readEvent();
  void readBlock();
  SharedBytes takeBytes(std::size_t size);
  /// Both return the event's size.
  std::size_t gatherEvent(SharedBytes& event);
  std::size_t skipEvent(Bytes start);
  bool isInvalidSize(std::size_t size) const;
  [[noreturn]] void rejectEvent(Bytes start, std::size_t intactSize, std::size_t size,
                                std::optional<std::size_t> fileSize) const;
  std::string describeLocation(std::size_t offset) const;
  void checkEventCount() const;
  void checkZerosAfter(Bytes event);
  std::pair<std::size_t, bool> countZerosAhead(std::size_t maxBytes);

  const RawFileList& list_;
  std::optional<ReadAhead> blocks_;
  SharedBytes block_;                    // the unread part of the current block
  std::deque<SharedBytes> blocksAhead_;  // those that `countZerosAhead` has taken from `blocks_`
  std::size_t zerosCheckedUntil_ = 0;    // an offset in the file
  std::size_t file_, offset_;
  std::int64_t index_, indexInFile_;
  std::optional<RawPosition> stop_;
  std::exception_ptr error_;
};

}  // namespace quadrille::pixel
