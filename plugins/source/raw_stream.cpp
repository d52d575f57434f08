#include "raw_stream.h"

#include <algorithm>
#include <array>
#include <functional>

#include "header_prefetch.h"
#include "quadrille/core/error.h"
#include "quadrille/core/file_signatures.h"
#include "quadrille/job/stop_request.h"
#include "quadrille/pixel/detector.h"

namespace quadrille::pixel {
namespace {

std::size_t getEventSize(Bytes bytes) {
  return forEachFragment(bytes, [](std::uint32_t, std::size_t, std::size_t) {});
}

/// Returns the offset of the end of the last complete fragment in `start`, the first bytes of an event.
std::size_t getIntactSize(Bytes start) {
  std::size_t intactSize = 0;
  forEachFragment(start, [&](std::uint32_t, std::size_t offset, std::size_t bytes) { intactSize = offset + bytes; });
  return intactSize;
}

bool endsWithOtherDetector(Bytes event) {
  bool isOtherDetector = false;
  forEachFragment(event, [&](std::uint32_t fed, std::size_t, std::size_t size) {
    isOtherDetector = size > 0 && fed - kFirstFed >= kFedCount;
  });
  return isOtherDetector;
}

RawPosition skipKnownFiles(const RawFileList& list, std::int64_t firstEvent) {
  RawPosition position;
  while (position.file < list.eventCounts.size() && position.index + list.eventCounts[position.file] <= firstEvent) {
    position.index += list.eventCounts[position.file++];
  }
  return position;
}

}  // namespace

RawStream::RawStream(const RawFileList& list, std::int64_t firstEvent)
    : RawStream(list, firstEvent, skipKnownFiles(list, firstEvent), std::nullopt) {}

RawStream::RawStream(const RawFileList& list, std::int64_t firstEvent, const RawPosition& start,
                     const std::optional<RawPosition>& stop)
    : list_(list),
      file_(start.file),
      offset_(start.offset),
      index_(start.index),
      indexInFile_(start.indexInFile),
      stop_(stop) {
  const auto files = std::span(list.files).first(stop ? stop->file + 1 : list.files.size()).subspan(file_);
  blocks_.emplace(ReadAhead::ByteRange{files, offset_, stop ? std::optional(stop->offset) : std::nullopt},
                  list.readSettings);
  while (index_ < firstEvent && readNext()) throwIfStopped(list_.readSettings.stopToken);
}

std::optional<RawEvent> RawStream::readNext() {
  try {
    if (!error_) return readEvent();
  } catch (const Error&) {
    error_ = std::current_exception();
  }
  return std::nullopt;
}

std::optional<RawEvent> RawStream::readEvent() {
  while (block_.bytes.empty()) {
    if (file_ == list_.files.size()) return std::nullopt;
    readBlock();
    if (!block_.bytes.empty()) break;
    if (stop_ && file_ == stop_->file) throw Error(list_.files[file_].name + " has changed since the job began");
    ++file_;
    offset_ = zerosCheckedUntil_ = 0;
    indexInFile_ = 0;
  }
  SharedBytes event;
  std::size_t size = getEventSize(block_.bytes);
  if (size <= block_.bytes.size()) {
    event = takeBytes(size);
  } else {
    size = gatherEvent(event);
  }
  checkZerosAfter(event.bytes);
  if (size > list_.maxEventBytes) event = {};
  offset_ += size;
  ++indexInFile_;
  checkEventCount();
  return RawEvent{std::move(event), index_++};
}

void RawStream::readBlock() {
  if (blocksAhead_.empty()) blocksAhead_.push_back(blocks_->takeBlock());
  block_ = std::move(blocksAhead_.front());
  blocksAhead_.pop_front();
  prefetchHeaders(block_.bytes);
}

/// A crash can replace the end of a file with zeros, and four zero bytes parse as an empty event. The zeros may also
/// have replaced the end of `event`, so this throws before that event is used.
void RawStream::checkZerosAfter(Bytes event) {
  constexpr std::size_t kEmptyEventBytes = sizeof(std::uint32_t);
  const std::size_t end = offset_ + event.size();
  if (event.empty() || end <= zerosCheckedUntil_ || readWord(event, event.size() - kEmptyEventBytes) != 0) return;
  const std::size_t rejectedZeros = (list_.maxEmptyEvents + 1) * kEmptyEventBytes;
  const auto [zerosAhead, reachesEnd] = countZerosAhead(rejectedZeros);
  zerosCheckedUntil_ = end + zerosAhead;
  const auto trailingZeros = std::size_t(std::find_if(event.rbegin(), event.rend(), std::identity()) - event.rbegin());
  // Zeros may be data at the end of a fragment within the file, or of one whose format is unknown.
  const std::optional<std::size_t>& fileSize = list_.files[file_].size;
  const bool isFileEnd = fileSize ? end + zerosAhead == *fileSize : reachesEnd;
  const bool countsTrailingZeros = event.size() == kEmptyEventBytes || (isFileEnd && !endsWithOtherDetector(event));
  if (zerosAhead + (countsTrailingZeros ? trailingZeros : 0) < rejectedZeros) return;
  throw Error(describeLocation(end - trailingZeros) +
              ": the input has only zeros from here, as after a crash or a failed copy. They would be more than "
              "max_empty_events = " +
              std::to_string(list_.maxEmptyEvents) + " consecutive empty events");
}

/// Returns the number of zero bytes that follow in this file, up to `maxBytes`, and whether the blocks of the file end
/// with them. It consumes no input.
std::pair<std::size_t, bool> RawStream::countZerosAhead(std::size_t maxBytes) {
  std::size_t count = 0;
  Bytes bytes = block_.bytes;
  for (std::size_t next = 0;; ++next) {
    bytes = bytes.first(std::min(bytes.size(), maxBytes - count));
    const auto zeros = std::size_t(std::ranges::find_if(bytes, std::identity()) - bytes.begin());
    count += zeros;
    if (zeros < bytes.size() || count == maxBytes) return {count, false};
    if (next == blocksAhead_.size()) blocksAhead_.push_back(blocks_->takeBlock());
    bytes = blocksAhead_[next].bytes;
    if (bytes.empty()) return {count, true};
  }
}

std::string RawStream::describeLocation(std::size_t offset) const {
  return list_.files[file_].name + ", event " + std::to_string(indexInFile_) + ", byte " + std::to_string(offset);
}

SharedBytes RawStream::takeBytes(std::size_t size) {
  SharedBytes taken{block_.bytes.first(size), block_.owner};
  block_.bytes = block_.bytes.subspan(size);
  return taken;
}

/// Copies an event that spans several blocks. Its size is known only after its last header, so this copies more bytes
/// than are known to belong to it, and consumes only the event's.
std::size_t RawStream::gatherEvent(SharedBytes& event) {
  std::vector<std::uint8_t> bytes;
  for (std::size_t size = getEventSize(bytes);;) {
    if (isInvalidSize(size)) rejectEvent(bytes, getIntactSize(bytes), size, list_.files[file_].size);
    if (size > list_.maxEventBytes && size > bytes.size()) return skipEvent(bytes);
    if (block_.bytes.empty()) readBlock();
    if (block_.bytes.empty()) rejectEvent(bytes, getIntactSize(bytes), size, offset_ + bytes.size());

    const std::size_t previousSize = bytes.size();
    const Bytes addedBytes =
        block_.bytes.first(std::min(block_.bytes.size(), std::max(size, 2 * previousSize) - previousSize));
    bytes.insert(bytes.end(), addedBytes.begin(), addedBytes.end());
    size = getEventSize(bytes);
    block_.bytes = block_.bytes.subspan(std::min(size, bytes.size()) - previousSize);
    if (size <= std::min(bytes.size(), RawEvent::kMaxBytes)) {
      event = SharedBytes::makeCopy(Bytes(bytes).first(size), *list_.readSettings.memory);
      return size;
    }
  }
}

/// Skips an event above `maxEventBytes`. `start` is the part of it that is already consumed.
std::size_t RawStream::skipEvent(Bytes start) {
  Bytes unread = start;
  std::size_t consumedBytes = 0, intactSize = 0;
  const auto advance = [&](std::size_t count, std::uint8_t* destination) {
    const std::size_t end = consumedBytes + count;
    if (isInvalidSize(end)) rejectEvent(start, intactSize, end, list_.files[file_].size);
    while (consumedBytes < end) {
      if (unread.empty() && block_.bytes.empty()) readBlock();
      Bytes& source = unread.empty() ? block_.bytes : unread;
      if (source.empty()) rejectEvent(start, intactSize, end, offset_ + consumedBytes);
      const std::size_t taken = std::min(source.size(), end - consumedBytes);
      if (destination != nullptr) destination = std::copy_n(source.data(), taken, destination);
      source = source.subspan(taken);
      consumedBytes += taken;
    }
  };

  std::array<std::uint8_t, 2 * sizeof(std::uint32_t)> header{};
  advance(sizeof(std::uint32_t), header.data());
  const std::uint32_t fragmentCount = readWord(header, 0);
  const std::size_t minSize = consumedBytes + fragmentCount * header.size();
  if (isInvalidSize(minSize)) rejectEvent(start, intactSize, minSize, list_.files[file_].size);
  for (std::uint32_t remaining = fragmentCount; remaining > 0; --remaining, intactSize = consumedBytes) {
    advance(header.size(), header.data());
    advance(readWord(header, sizeof(std::uint32_t)), nullptr);
  }
  return consumedBytes;
}

bool RawStream::isInvalidSize(std::size_t size) const {
  const std::optional<std::size_t>& fileSize = list_.files[file_].size;
  return size > RawEvent::kMaxBytes || (fileSize && offset_ + size > *fileSize);
}

void RawStream::rejectEvent(Bytes start, std::size_t intactSize, std::size_t size,
                            std::optional<std::size_t> fileSize) const {
  const InputFile& file = list_.files[file_];
  const std::string_view text(reinterpret_cast<const char*>(start.data()), start.size());
  if (!file.size && offset_ == 0 && text.starts_with(kHdf5Signature)) throw ConfigurationError(file.name + kHdf5InPipe);

  if (const Compression* compression = offset_ == 0 ? findCompression(text) : nullptr) {
    throw Error(file.name + ": " + compression->describe() + ". Decompress it, or if it is raw data, use a pipe: " +
                compression->program + " -dc FILE | quadrille --input - ...");
  }
  throw Error(describeLocation(offset_ + intactSize) + ": " +
              (fileSize && offset_ + size > *fileSize
                   ? "the event would end after byte " + std::to_string(offset_ + size - 1) + ", but the file has " +
                         std::to_string(*fileSize) + " bytes; it is truncated, damaged or not raw data"
                   : "the event is larger than the limit of 1 GiB, or the input is damaged or not raw data"));
}

/// A wrong entry of `file_events` would lose events, or give them the wrong index.
void RawStream::checkEventCount() const {
  if (list_.eventCounts.empty()) return;
  const InputFile& file = list_.files[file_];
  const bool isLast = offset_ == file.size;
  if (isLast == (indexInFile_ == list_.eventCounts[file_])) return;
  throw Error(file.name + " has " + (isLast ? std::to_string(indexInFile_) : "more") +
              " events, but file_events says " + std::to_string(list_.eventCounts[file_]));
}

}  // namespace quadrille::pixel
