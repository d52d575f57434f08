// The layout of one event in a raw file, which docs/formats.md describes.
#pragma once

#include <cstdint>
#include <cstring>

#include "read_ahead.h"

namespace quadrille::pixel {

struct RawEvent : SharedBytes {
  /// Ensures that an int can address any batch.
  static constexpr std::size_t kMaxBytes = std::size_t(1) << 30U;

  /// An event above `max_event_bytes` is skipped, and has no bytes.
  bool isSkipped() const { return bytes.empty(); }

  std::int64_t index;  // in the concatenated input files
};

inline std::uint32_t readWord(Bytes bytes, std::size_t offset) {
  std::uint32_t word = 0;
  std::memcpy(&word, bytes.data() + offset, sizeof word);
  return word;
}

/// Calls `visit(fed, start, size)` for each complete fragment of the event at the start of `bytes`. Returns the event's
/// size or, if `bytes` ends within the event, a lower bound that exceeds `bytes.size()`.
template <class Visit>
std::size_t forEachFragment(Bytes bytes, Visit visit) {
  constexpr std::size_t kWordBytes = sizeof(std::uint32_t);
  std::size_t end = kWordBytes;
  for (std::uint32_t remaining = end <= bytes.size() ? readWord(bytes, 0) : 0; remaining > 0; --remaining) {
    const std::size_t start = end + 2 * kWordBytes;
    if (start > bytes.size()) return start;
    end = start + readWord(bytes, start - kWordBytes);
    if (end > bytes.size()) break;
    visit(readWord(bytes, start - 2 * kWordBytes), start, end - start);
  }
  return end;
}

}  // namespace quadrille::pixel
