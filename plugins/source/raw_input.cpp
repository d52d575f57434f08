#include "raw_input.h"

#include <algorithm>
#include <limits>
#include <numeric>

namespace quadrille::pixel {
namespace {

/// An input up to this size is preloaded even if it is used once, so that a benchmark does not time the reading.
constexpr std::size_t kAlwaysPreloadedBytes = std::size_t(256) << 20U;
/// The warm-up of a streamed input repeats about this many bytes of its start, which stay buffered for the run.
constexpr std::size_t kWarmupBytes = std::size_t(64) << 20U;

}  // namespace

RawInput::RawInput(RawFileList list, std::size_t maxPreloadBytes)
    : list_(std::move(list)), maxPreloadBytes_(maxPreloadBytes) {
  if (list_.eventCounts.empty()) return;
  if (list_.eventCounts.size() != list_.files.size() || hasPipe()) {
    throw ConfigurationError("file_events needs one number for each input, and no input may be a pipe: got " +
                             std::to_string(list_.eventCounts.size()) + " numbers for " +
                             std::to_string(list_.files.size()) + " inputs");
  }
  for (std::size_t file = 0; file < list_.files.size(); ++file) {
    if ((list_.eventCounts[file] == 0) == (list_.files[file].size == 0U)) continue;
    throw ConfigurationError("file_events must be 0 for an empty file and positive for any other, but is " +
                             std::to_string(list_.eventCounts[file]) + " for " + list_.files[file].name);
  }
}

bool RawInput::hasPipe() const {
  return std::any_of(list_.files.begin(), list_.files.end(), [](const InputFile& file) { return !file.size; });
}

std::optional<std::int64_t> RawInput::getKnownEventCount() const {
  if (index_) return index_->size();
  if (list_.eventCounts.empty()) return streamedEventCount_;
  return std::accumulate(list_.eventCounts.begin(), list_.eventCounts.end(), std::int64_t(0));
}

std::int64_t RawInput::countEvents() const {
  if (hasPipe()) throw ConfigurationError("the events of a pipe cannot be counted in advance");
  const RawStream stream(list_, std::numeric_limits<std::int64_t>::max());
  if (stream.getError()) std::rethrow_exception(stream.getError());
  return stream.index();
}

/// The count includes a corrupt event, so that the run reaches it and fails.
std::optional<std::int64_t> RawInput::size() const {
  return isPreloaded_ ? std::ssize(buffer_) + (getError() ? 1 : 0) : getKnownEventCount();
}

bool RawInput::shouldPreload(const StreamedSource::Use& use) const {
  std::size_t bytes = 0;
  for (const InputFile& file : list_.files) bytes += file.size.value_or(0);
  if (hasPipe() || bytes > maxPreloadBytes_) return false;
  if (bytes <= kAlwaysPreloadedBytes) return true;
  if (!use.repeats || !use.events) return use.repeats;
  const std::int64_t end = use.first + *use.events;
  return (index_ ? index_->size() : RawStream(list_, end).index()) < end;
}

void RawInput::prepare(const StreamedSource::Use& use) {
  repeats_ = use.repeats && !hasPipe();
  isPreloaded_ = shouldPreload(use);
  bufferStart_ = isPreloaded_ ? 0 : use.first;
  openStream(bufferStart_);
  if (isPreloaded_) {
    while (std::optional<RawEvent> event = stream_->readNext()) buffer_.push_back(std::move(*event));
  } else if (!bufferNextEvent() && !getError() && stream_->index() > 0) {
    throw makeSkippedAllError(use.first, stream_->index());
  } else if (buffer_.empty() && getError() && index_) {
    std::rethrow_exception(getError());  // otherwise the job would report that too many events are skipped
  }
}

void RawInput::openStream(std::int64_t firstEvent, std::optional<std::int64_t> eventCount) {
  stream_.reset();
  stream_ =
      index_ ? std::make_unique<RawStream>(list_, firstEvent, index_->findAtOrBefore(firstEvent),
                                           eventCount ? index_->findAtOrAfter(firstEvent + *eventCount) : std::nullopt)
             : std::make_unique<RawStream>(list_, firstEvent);
}

void RawInput::seek(std::int64_t firstEvent, std::int64_t eventCount) {
  if (isPreloaded_ || !index_) return;
  buffer_.clear();
  bufferStart_ = firstEvent;
  openStream(index_->hasCorruptEvent() || index_->size() == 0 ? firstEvent : firstEvent % index_->size(), eventCount);
}

bool RawInput::bufferNextEvent() {
  std::optional<RawEvent> event = stream_->readNext();
  if (!event && !getError() && !hasPipe() && !repeats_ && !isWarmup_) streamedEventCount_ = stream_->index();
  if (const std::int64_t size = stream_->index(); !event && repeats_ && !getError() && size > 0) {
    openStream((bufferStart_ + std::ssize(buffer_)) % size);
    event = stream_->readNext();
  }
  if (!event) return false;
  bytesRead_ += event->bytes.size() + sizeof(RawEvent);
  buffer_.push_back(std::move(*event));
  return true;
}

const RawEvent* RawInput::getEvent(std::int64_t inputIndex) {
  if (!isPreloaded_) {
    for (; !isWarmup_ && bufferStart_ < inputIndex && !buffer_.empty(); ++bufferStart_) buffer_.pop_front();
    while (bufferStart_ + std::ssize(buffer_) <= inputIndex && (!isWarmup_ || bytesRead_ < kWarmupBytes) &&
           bufferNextEvent()) {
    }
  }
  const std::int64_t index = inputIndex - bufferStart_, bufferedCount = std::ssize(buffer_);
  const bool wraps = (isPreloaded_ || isWarmup_) && !getError() && bufferedCount > 0;
  return index < bufferedCount || wraps ? &buffer_[index % bufferedCount] : nullptr;
}

}  // namespace quadrille::pixel
