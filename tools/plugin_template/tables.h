#pragma once

#include <quadrille/table.h>

/// The tracks above a threshold.
struct HardTracks {
  static constexpr auto kName = "hard_tracks";
  quadrille::Column<int, "track"> track;  // the row index in `tracks`
  quadrille::Column<float, "pt", "GeV"> pt;
};
