#include "header_prefetch.h"

#include <algorithm>
#include <array>
#include <utility>

#include "raw_event.h"

namespace quadrille::pixel {
namespace {

constexpr std::size_t kWordBytes = sizeof(std::uint32_t), kInspectedBytes = 4 * kWordBytes;

/// Returns whether `offset` has a FED id and a size, followed by data that starts with that id and a marker.
bool isProbableHeader(Bytes bytes, std::size_t offset) {
  constexpr std::uint32_t kMarker = 5;
  return readWord(bytes, offset + 3 * kWordBytes) >> 28U == kMarker &&
         (readWord(bytes, offset + 2 * kWordBytes) >> 8U & 0xfffU) == readWord(bytes, offset);
}

}  // namespace

void prefetchHeaders(Bytes events) {
  constexpr std::size_t kMaxCursors = 16, kMinSegmentBytes = 1 << 17;
  const std::size_t cursorCount = std::min(kMaxCursors, events.size() / kMinSegmentBytes);
  if (cursorCount < 4) return;
  const std::size_t segmentBytes = (events.size() - kInspectedBytes) / cursorCount / kWordBytes * kWordBytes;

  std::array<std::size_t, kMaxCursors> offsets{};
  for (std::size_t cursor = 0; cursor < cursorCount; ++cursor) offsets[cursor] = cursor * segmentBytes;
  // A cursor stops if it finds no header within this distance, since the data may have another format.
  constexpr std::size_t kMaxSearchBytes = 1 << 14;
  for (bool hasAdvanced = true; std::exchange(hasAdvanced, false);) {
    for (std::size_t cursor = 0; cursor < cursorCount; ++cursor) {
      std::size_t& offset = offsets[cursor];
      const std::size_t end = (cursor + 1) * segmentBytes, searchEnd = std::min(offset + kMaxSearchBytes, end);
      while (offset < searchEnd && !isProbableHeader(events, offset)) offset += kWordBytes;
      offset = offset < searchEnd ? offset + 2 * kWordBytes + readWord(events, offset + kWordBytes) : end;
      if (offset >= end) continue;
      __builtin_prefetch(&events[offset]);
      __builtin_prefetch(&events[offset + kInspectedBytes - 1]);
      hasAdvanced = true;
    }
  }
}

}  // namespace quadrille::pixel
