// Matching of the tracks and vertices of two files whose rows do not correspond.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "stored_events.h"

namespace quadrille::inspection {

struct ChangeCounts {
  /// Adds an event with `countBefore` and `countAfter` objects, of which `matchCount` are matched and `movedCount` are
  /// matched but have different values.
  void add(int countBefore, int countAfter, int matchCount, int movedCount);

  std::int64_t unchanged = 0, moved = 0, lost = 0, gained = 0;
};

using IndexPairs = std::vector<std::pair<int, int>>;

struct MatchPoint {
  double group, x, y;  ///< Only points with the same `group` can match.
};

/// Matches indices of `a` one-to-one with indices of `b`, greedily by ascending distance up to `maxDistance`.
IndexPairs matchByPosition(const std::vector<MatchPoint>& a, const std::vector<MatchPoint>& b, double maxDistance);

/// Accumulates the changes of tracks and vertices over events. A table that either file does not have is ignored.
class PixelChanges {
 public:
  /// `a` and `b` must outlive this object. `vertexWindow` is the maximum z distance of matched vertices, in cm.
  PixelChanges(StoredEvents& a, StoredEvents& b, double vertexWindow);

  /// Adds the event at `eventInA` and `eventInB`. If `areEqual`, all its objects count as unchanged without matching.
  void addEvent(std::int64_t eventInA, std::int64_t eventInB, bool areEqual);
  /// Returns one line for the tracks and one for the vertices.
  std::string formatSummary() const;

 private:
  IndexPairs pairTracksByHits(std::int64_t eventInA, std::int64_t eventInB);
  void matchTracks(std::int64_t eventInA, std::int64_t eventInB);
  void matchVertices(std::int64_t eventInA, std::int64_t eventInB);
  bool hasCommonColumns(const std::string& group, const std::vector<std::string>& columns) const {
    return a_.hasColumns(group, columns) && b_.hasColumns(group, columns);
  }

  StoredEvents &a_, &b_;
  double vertexWindow_, maxVertexShift_ = 0;
  bool hasHits_, hasDirections_, hasTracks_, hasVertices_;
  ChangeCounts tracks_, vertices_;
};

}  // namespace quadrille::inspection
