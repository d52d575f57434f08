// Prefetching the fragment headers of raw events.
#pragma once

#include "read_ahead.h"

namespace quadrille::pixel {

/// Prefetches the fragment headers in `events`, a few megabytes of raw data. It affects only speed: a traversal from
/// header to header has a cache miss at each step, so this interleaves several, which start at probable headers.
void prefetchHeaders(Bytes events);

}  // namespace quadrille::pixel
