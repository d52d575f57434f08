// The tables that `quadrille profile` prints.
#pragma once

#include "quadrille/backend/allocator.h"
#include "timeline.h"

namespace quadrille::profile {

/// Formats one table for each kind of activity in `timeline`, sorted by descending total time. The times per event are
/// shown only if `eventCount` is given.
std::string formatTimeTables(const Timeline& timeline, std::optional<std::int64_t> eventCount);

/// Formats a table with one row for each pair of name and statistics in `allocators`.
std::string formatAllocatorTable(const std::vector<std::pair<std::string, AllocatorStatistics>>& allocators);

}  // namespace quadrille::profile
