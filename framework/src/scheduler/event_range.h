#pragma once

#include <cstdint>
#include <optional>

namespace quadrille {

/// Consecutive input indices, with an optional time limit.
struct EventRange {
  bool operator==(const EventRange&) const = default;

  std::int64_t firstInputIndex = 0;
  std::optional<std::int64_t> eventCount;  // empty: until the source ends
  std::optional<double> maxSeconds;
};

/// The consecutive events that one rank receives at a time.
struct Chunk {
  std::int64_t firstInputIndex, eventCount;
};

}  // namespace quadrille
