#include "changes.h"

#include <fmt/core.h>

#include <cmath>
#include <numeric>
#include <tuple>

namespace quadrille::inspection {
namespace {

/// In cm. A different gain calibration moves a hit by up to one pixel, which is 0.015 cm long.
constexpr double kMaxHitDistance = 0.02;
/// The Euclidean distance in (φ, cot θ).
constexpr double kMaxDirectionDistance = 0.02;

/// Returns one point for each row of `table` in `event`. `group`, `x` and `y` are column names; a null one gives 0.
std::vector<MatchPoint> readPoints(StoredEvents& stored, const std::string& table, std::int64_t event,
                                   const char* group, const char* x, const char* y) {
  std::vector<MatchPoint> points(stored.getRowCount(table, event));
  for (const auto& [column, coordinate] :
       {std::pair(group, &MatchPoint::group), {x, &MatchPoint::x}, {y, &MatchPoint::y}}) {
    if (column == nullptr) continue;
    const ColumnSlice values = stored.readColumn(table, column, event);
    for (int row = 0; row < values.getRowCount(); ++row) points[row].*coordinate = values.getNumber(row);
  }
  return points;
}

/// Returns the hit indices of each track, without those that are out of range.
std::vector<std::vector<int>> readTrackHits(StoredEvents& stored, std::int64_t event) {
  const ColumnSlice values = stored.readColumn("tracks", "hits", event);
  const int hitCount = stored.getRowCount("hits", event);
  std::vector<std::vector<int>> tracks(values.getRowCount());
  for (int track = 0; track < values.getRowCount(); ++track) {
    for (int i = 0; i < values.getScalarsPerRow(); ++i) {
      if (const double row = values.getNumber(track, i); row >= 0 && row < hitCount) tracks[track].push_back(int(row));
    }
  }
  return tracks;
}

std::string formatChanges(const ChangeCounts& changes) {
  return fmt::format("{} the same, {} moved, {} lost, {} gained", changes.unchanged, changes.moved, changes.lost,
                     changes.gained);
}

}  // namespace

void ChangeCounts::add(int countBefore, int countAfter, int matchCount, int movedCount) {
  unchanged += matchCount - movedCount;
  moved += movedCount;
  lost += countBefore - matchCount;
  gained += countAfter - matchCount;
}

IndexPairs matchByPosition(const std::vector<MatchPoint>& a, const std::vector<MatchPoint>& b, double maxDistance) {
  std::vector<int> sortedB(b.size());
  std::ranges::iota(sortedB, 0);
  std::erase_if(sortedB, [&](int j) { return std::isnan(b[j].group + b[j].x); });
  const auto getKeyInB = [&](int j) { return std::pair(b[j].group, b[j].x); };
  std::ranges::sort(sortedB, {}, getKeyInB);

  std::vector<std::tuple<double, int, int>> candidates;
  for (int i = 0; i < std::ssize(a); ++i) {
    const auto [group, x, y] = a[i];
    for (auto j = std::ranges::lower_bound(sortedB, std::pair(group, x - maxDistance), {}, getKeyInB);
         j != sortedB.end() && b[*j].group == group && b[*j].x <= x + maxDistance; ++j) {
      if (const double distance = std::hypot(x - b[*j].x, y - b[*j].y); distance <= maxDistance)
        candidates.emplace_back(distance, i, *j);
    }
  }
  std::ranges::sort(candidates);
  std::vector<bool> isMatchedInA(a.size()), isMatchedInB(b.size());
  IndexPairs pairs;
  for (const auto& [distance, i, j] : candidates) {
    if (isMatchedInA[i] || isMatchedInB[j]) continue;
    isMatchedInA[i] = isMatchedInB[j] = true;
    pairs.emplace_back(i, j);
  }
  return pairs;
}

PixelChanges::PixelChanges(StoredEvents& a, StoredEvents& b, double vertexWindow)
    : a_(a),
      b_(b),
      vertexWindow_(vertexWindow),
      hasHits_(hasCommonColumns("tracks", {"hits"}) && hasCommonColumns("hits", {"module", "local_x", "local_y"})),
      hasDirections_(hasCommonColumns("tracks", {"phi", "cot_theta"})),
      hasTracks_(hasHits_ || hasDirections_),
      hasVertices_(hasCommonColumns("vertices", {"z"})) {}

void PixelChanges::addEvent(std::int64_t eventInA, std::int64_t eventInB, bool areEqual) {
  if (hasTracks_ && areEqual) tracks_.unchanged += a_.getRowCount("tracks", eventInA);
  if (hasVertices_ && areEqual) vertices_.unchanged += a_.getRowCount("vertices", eventInA);
  if (hasTracks_ && !areEqual) matchTracks(eventInA, eventInB);
  if (hasVertices_ && !areEqual) matchVertices(eventInA, eventInB);
}

IndexPairs PixelChanges::pairTracksByHits(std::int64_t eventInA, std::int64_t eventInB) {
  const std::vector<MatchPoint> hitsOfA = readPoints(a_, "hits", eventInA, "module", "local_x", "local_y");
  const std::vector<MatchPoint> hitsOfB = readPoints(b_, "hits", eventInB, "module", "local_x", "local_y");
  std::vector<int> rowInB(hitsOfA.size(), -1);
  for (const auto& [inA, inB] : matchByPosition(hitsOfA, hitsOfB, kMaxHitDistance)) rowInB[inA] = inB;

  std::multimap<std::vector<int>, int> unmatched;
  for (int track = 0; std::vector<int>& hits : readTrackHits(a_, eventInA)) {
    for (int& hit : hits) hit = rowInB[hit];
    unmatched.emplace(std::move(hits), track++);
  }
  IndexPairs pairs;
  for (int track = 0; const std::vector<int>& hits : readTrackHits(b_, eventInB)) {
    if (const auto node = unmatched.extract(hits)) pairs.emplace_back(node.mapped(), track);
    ++track;
  }
  return pairs;
}

void PixelChanges::matchTracks(std::int64_t eventInA, std::int64_t eventInB) {
  std::vector<std::pair<ColumnSlice, ColumnSlice>> states;
  for (const char* column : {"phi", "tip", "q_over_pt", "cot_theta", "zip"}) {
    if (!hasCommonColumns("tracks", {column})) continue;
    states.emplace_back(a_.readColumn("tracks", column, eventInA), b_.readColumn("tracks", column, eventInB));
  }
  const IndexPairs pairs = hasHits_ ? pairTracksByHits(eventInA, eventInB)
                                    : matchByPosition(readPoints(a_, "tracks", eventInA, nullptr, "phi", "cot_theta"),
                                                      readPoints(b_, "tracks", eventInB, nullptr, "phi", "cot_theta"),
                                                      kMaxDirectionDistance);
  const auto hasMoved = [&](const std::pair<int, int>& rows) {
    return std::ranges::any_of(states, [&](const auto& state) {
      return state.first.getNumber(rows.first) != state.second.getNumber(rows.second);
    });
  };
  tracks_.add(a_.getRowCount("tracks", eventInA), b_.getRowCount("tracks", eventInB), int(pairs.size()),
              int(std::ranges::count_if(pairs, hasMoved)));
}

void PixelChanges::matchVertices(std::int64_t eventInA, std::int64_t eventInB) {
  const std::vector<MatchPoint> before = readPoints(a_, "vertices", eventInA, nullptr, "z", nullptr);
  const std::vector<MatchPoint> after = readPoints(b_, "vertices", eventInB, nullptr, "z", nullptr);
  const IndexPairs pairs = matchByPosition(before, after, vertexWindow_);
  int movedCount = 0;
  for (const auto& [i, j] : pairs) {
    movedCount += int(before[i].x != after[j].x);
    maxVertexShift_ = std::max(maxVertexShift_, std::abs(before[i].x - after[j].x));
  }
  vertices_.add(int(before.size()), int(after.size()), int(pairs.size()), movedCount);
}

std::string PixelChanges::formatSummary() const {
  std::string text;
  if (hasTracks_) {
    text += fmt::format("Tracks, matched by {}: {}\n", hasHits_ ? "their hits" : "their directions",
                        formatChanges(tracks_));
  }
  if (hasVertices_) {
    text += fmt::format("Vertices, matched within {} cm in z: {}; the largest move is {:.3g} cm\n", vertexWindow_,
                        formatChanges(vertices_), maxVertexShift_);
  }
  return text;
}

}  // namespace quadrille::inspection
