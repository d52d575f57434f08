/// @file
/// Combinatorial searches, which find for each item the indices in some ranges that pass a test.
///
///     search<ExpectedMatchCount>(batch, name, items, counter, ranges, find(item, matches), write(index, item, match))
///
/// `find` calls `matches.select(range, test)` or `matches.addIf(passes, match)` any number of times, and must have no
/// other side effect. `write` stores each match at `index`, which is below `counter.capacity`. The matches of an item
/// have consecutive indices, whose range is stored in `ranges[item]` unless `ranges` is null. `ExpectedMatchCount`, the
/// typical match count of an item, affects only speed. A GPU uses a thread for each item, and the host a vector. See
/// host/search.h.
///
///     searchInTeams<ExpectedMatchCount>(batch, name, items, counter, ranges, getTeam(item), find(firstItem, team),
///     write)
///
/// For adjacent items that search almost the same ranges. Consecutive items with equal `getTeam` may form a `Team`,
/// which searches one range for all of them. On the host each item has a vector lane; on a GPU a team is one item. The
/// host vectorises `write`, so it must not use atomics. See host/team.h.
///
///     searchMatches(batch, name, earlier, counter, getTeam(parent), prepare(parent), write)
///
/// For searches in which most items have no match. Its items are the matches of the `earlier` search, whose items are
/// their *parents*. `prepare` returns a pair: the range that all items of `parent` search, and `test(item, index)`,
/// with the requirements of `Matches::select`. `prepare` may be called any number of times for a parent, and is not
/// called for a parent without items. The items of consecutive parents with equal `getTeam` form a team.
///
/// Each takes an optional last argument `acceptMatches(item, count)`, which can reject matches before they use any
/// capacity. Each match is counted in exactly one call, with an item of its team.
#pragma once

#include <vector>

#include "quadrille/kernels.h"

namespace quadrille {

/// The maximum number of items past its last member that a `Team` reads.
inline constexpr int kTeamSlack = 15;

/// Consecutive entries of a `List`, indexed from 0.
template <class T>
struct Tile {
  QD_DEVICE T& operator[](long index) const { return data[index]; }
  operator Extent() const { return extent; }  // NOLINT(google-explicit-constructor)

  Extent extent;
  T* data;
};

/// Divides `list` into tiles of `tileSize` entries, which must be positive. A chain of searches that runs tile by tile
/// can reuse its intermediate lists, which then stay in the CPU cache. On a GPU the entire list is one tile.
template <class T>
std::vector<Tile<T>> tilesOf(const List<T>& list, int tileSize) {
  std::vector<Tile<T>> tiles;
  for (int first = 0; tiles.empty() || first < list.capacity(); first += tiles.back().extent.capacity) {
    Extent extent = list;
    extent.offset = first;
    extent.capacity = kIsGpuBackend ? list.capacity() : std::min(tileSize, list.capacity() - first);
    tiles.push_back({extent, list.data + first});
  }
  return tiles;
}

/// The `items`, `matches` and `ranges` of a completed search, as the input of `searchMatches`.
template <class GetParent>
struct EarlierSearch {
  Extent items, matches;
  const Range* ranges;
  GetParent getParent;  // maps the index of a match to its item
};

/// The default for `acceptMatches`.
struct AcceptAllMatches {
  QD_DEVICE bool operator()(int /*item*/, int /*count*/) const { return true; }
};

}  // namespace quadrille

#include "quadrille/kernel_backend/search.h"
