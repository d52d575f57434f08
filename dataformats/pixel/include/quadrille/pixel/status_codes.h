/// @file
/// The registry of the status codes with which the pixel modules fail an event, and of the settings that they name.
#pragma once

#include <cstdint>
#include <string>

#include "quadrille/core/error.h"
#include "quadrille/module.h"

namespace quadrille::pixel {

/// Set in the code of a limit that shares its status with another limit, so that the report names the right setting.
inline constexpr std::uint32_t kSecondLimit = 1U << 30U;

/// The code that a module passes to `Failures` for an event that exceeds a limit. The event's status is the code
/// without `kSecondLimit`. Output files store the statuses, so their values must not change. docs/faults.md gives the
/// defaults.
///
/// The code `kTooManyBytes | kSecondLimit` is also in use: `output/Reader`, which does not depend on the pixel headers,
/// defines it for a stored event that exceeds its own `max_event_bytes`.
enum StatusCode : std::uint32_t {
  // tracks/CandidateFinder
  kTooManyNearPairs = 1,
  kTooManyDoublets = 2,
  kTooManyTriplets = 3,
  kTooManyPairsAtHit = kTooManyTriplets | kSecondLimit,
  kTooManyAtOneHit = 4,
  kTooManyChains = 5,
  kTooManyChainsFromHit = kTooManyChains | kSecondLimit,
  kTooManyHits = 6,

  // vertices/VertexFinder
  kTooManyTracks = 7,

  // source/RawFiles
  kTooManyBytes = 100,
};

/// Returns the key of the setting that `code` names, with the status that the event gets.
inline EventLimit getEventLimit(StatusCode code) {
  const auto makeLimit = [code](const char* key) { return EventLimit{key, code & ~kSecondLimit, code}; };
  switch (code) {
    case kTooManyNearPairs:
      return makeLimit("max_near_pairs");
    case kTooManyDoublets:
      return makeLimit("max_doublets");
    case kTooManyTriplets:
      return makeLimit("max_triplets");
    case kTooManyPairsAtHit:
      return makeLimit("max_pairs_at_hit");
    case kTooManyAtOneHit:
      return makeLimit("max_doublets_at_hit");
    case kTooManyChains:
      return makeLimit("max_chains");
    case kTooManyChainsFromHit:
      return makeLimit("max_chains_from_hit");
    case kTooManyHits:
      return makeLimit("max_hits");
    case kTooManyTracks:
      return makeLimit("max_tracks");
    case kTooManyBytes:
      return makeLimit("max_event_bytes");
  }
  throw Error("code must be an enumerator of StatusCode, got " + std::to_string(code));
}

}  // namespace quadrille::pixel
