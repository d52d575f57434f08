// Export of a timeline for Perfetto.
#pragma once

#include <iosfwd>

#include "timeline.h"

namespace quadrille::profile {

/// Writes `timeline` to `out` in the Trace Event Format, which ui.perfetto.dev and chrome://tracing read.
void writePerfettoTrace(std::ostream& out, const Timeline& timeline);

}  // namespace quadrille::profile
