// The contents of an output file as text.
#pragma once

#include "stored_events.h"

namespace quadrille::inspection {

/// Verifies the checksums of `stored`, and lists its event count, errors, provenance, columns, histograms and
/// configuration. Afterwards, only the groups `events` and `errors` may be read from `stored`.
std::string listFile(StoredEvents& stored);

/// Formats every value of `event`. Throws a `ConfigurationError` if `stored` has no such event.
std::string dumpEvent(StoredEvents& stored, std::int64_t event);

/// Formats `countByCode` as "3 (code 32: 2, code 36: 1)", or as "none".
std::string describeErrors(const std::map<int, std::int64_t>& countByCode);

}  // namespace quadrille::inspection
