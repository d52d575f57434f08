// Access to raw events by input index.
#pragma once

#include "raw_index.h"

namespace quadrille::pixel {

/// The events of raw files by input index. It preloads all of them, or buffers only those that are used next.
class RawInput {
 public:
  /// Files of more than `maxPreloadBytes` in total are never preloaded.
  RawInput(RawFileList list, std::size_t maxPreloadBytes);

  /// These implement `StreamedSource`.
  void prepare(const StreamedSource::Use& use);
  void endWarmup() { isWarmup_ = false; }
  std::int64_t countEvents() const;
  std::optional<std::int64_t> size() const;

  /// These implement `IndexedSource`.
  const RawFileList& getFileList() const { return list_; }
  void buildIndex(const std::vector<std::string>& scans) { index_.emplace(list_, scans); }
  void seek(std::int64_t firstEvent, std::int64_t eventCount);

  /// Returns the event `inputIndex`, valid until the next call, or null at the end of the input.
  const RawEvent* getEvent(std::int64_t inputIndex);
  /// Returns the error that ended the input early, or null.
  std::exception_ptr getError() const { return stream_ ? stream_->getError() : nullptr; }

 private:
  bool hasPipe() const;
  bool shouldPreload(const StreamedSource::Use& use) const;
  std::optional<std::int64_t> getKnownEventCount() const;
  void openStream(std::int64_t firstEvent, std::optional<std::int64_t> eventCount = std::nullopt);
  bool bufferNextEvent();

  RawFileList list_;
  std::size_t maxPreloadBytes_;
  std::optional<RawIndex> index_;
  std::unique_ptr<RawStream> stream_;
  bool isPreloaded_ = false, repeats_ = false, isWarmup_ = true;
  std::deque<RawEvent> buffer_;
  std::int64_t bufferStart_ = 0;  // the input index of `buffer_.front()`
  std::size_t bytesRead_ = 0;
  std::optional<std::int64_t> streamedEventCount_;  // set once streamed files have been read to their end
};

}  // namespace quadrille::pixel
