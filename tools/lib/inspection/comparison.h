// Bitwise comparison of two output files.
#pragma once

#include "stored_events.h"

namespace quadrille::inspection {

struct ComparisonSettings {
  int maxListedEvents = 5;     ///< The maximum number of events whose differences are listed.
  double vertexWindow = 0.05;  ///< The maximum z distance of matched vertices, in cm.
};

struct Comparison {
  bool filesAgree;
  std::string report;
};

/// Compares `a` with `b`. They agree if they have bitwise equal events, tables, columns, histograms and counts, and
/// both or neither are complete. Provenance and storage layout are ignored. `settings` affect only the report.
Comparison compareFiles(StoredEvents& a, StoredEvents& b, const ComparisonSettings& settings);

}  // namespace quadrille::inspection
