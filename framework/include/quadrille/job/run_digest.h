/// @file
/// Combines the digests of events into the digest of a run.
#pragma once

#include <cstdint>

#include "quadrille/table/table_layout.h"

namespace quadrille {

/// Returns the term that the event at `inputIndex`, with digest `eventDigest`, adds to the digest of a run.
inline std::uint64_t computeRunDigestTerm(std::int64_t inputIndex, std::uint64_t eventDigest) {
  constexpr std::uint64_t kEventSalt = 0x5175616472696c6cULL;
  return computeDigestTerm(kEventSalt, inputIndex, eventDigest);
}

}  // namespace quadrille
