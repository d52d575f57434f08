/// @file
/// `labelTrees` on the host. Include quadrille/label_trees.h instead of this header.
#pragma once

#include "quadrille/host/block.h"
#include "quadrille/host/lanes.h"

namespace quadrille {
namespace detail {

/// Returns a vector whose lane k is lane `lanes[k]` of `table`, modulo the lane count.
QD_DEVICE Ints permuteLanes(Ints table, Ints lanes) {
  return hn::TableLookupLanes(table,
                              hn::IndicesFromVec(IntLanes{}, hn::And(lanes, hn::Set(IntLanes{}, kIntLaneCount - 1))));
}

/// Returns the inclusive prefix sums of the lanes of `values`.
QD_DEVICE Ints scanLanes(Ints values) {
  const IntLanes lanes;
  for (int step = 1; step < kIntLaneCount; step *= 2) {
    const Ints sourceLanes = hn::Sub(hn::Iota(lanes, 0), hn::Set(lanes, step));
    values = hn::Add(values, hn::IfThenZeroElse(hn::FirstN(lanes, step), permuteLanes(values, sourceLanes)));
  }
  return values;
}

}  // namespace detail

/// A block step that numbers the trees of a forest of `count` nodes in the order of their roots. Stores the tree index
/// of node i in `label[i]`, and returns the tree count. Requires `parent[i] <= i`, with equality for a root. A GPU
/// overwrites `parent`.
// NOLINTNEXTLINE(readability-non-const-parameter)
QD_DEVICE int labelTrees(const Block& /*block*/, int* parent, int* label, int count) {
  namespace hn = detail::hn;
  using detail::Ints, detail::permuteLanes;
  constexpr int kLaneCount = detail::kIntLaneCount;
  const detail::IntLanes lanes;
  const Ints laneIndices = hn::Iota(lanes, 0), zero = hn::Zero(lanes);
  Ints previousLabels = zero, lastLabel = hn::Set(lanes, -1);
  int first = 0;
  constexpr bool kHasShuffles = kLaneCount >= 8;  // the baseline emulates them
  for (; kHasShuffles && first + kLaneCount <= count; first += kLaneCount) {
    const Ints parents = hn::LoadU(lanes, parent + first), parentLanes = hn::Sub(parents, hn::Set(lanes, first));
    const auto isRoot = hn::Eq(parentLanes, laneIndices), isOutside = hn::Lt(parentLanes, zero),
               isFar = hn::Lt(parentLanes, hn::Set(lanes, -kLaneCount));
    const Ints rootLabels = hn::Sub(lastLabel, detail::scanLanes(hn::VecFromMask(lanes, isRoot)));
    lastLabel = permuteLanes(rootLabels, hn::Set(lanes, kLaneCount - 1));
    Ints knownLabels = hn::IfThenElse(isRoot, rootLabels, permuteLanes(previousLabels, parentLanes));
    if (!hn::AllFalse(lanes, isFar))
      knownLabels = hn::IfThenElse(isFar, hn::GatherIndex(lanes, label, parents), knownLabels);
    // Pointer jumping to the highest ancestor within the vector, whose label is known.
    Ints ancestorLanes = hn::IfThenElse(isOutside, laneIndices, parentLanes);
    for (int distance = 1; distance < kLaneCount; distance *= 2)
      ancestorLanes = permuteLanes(ancestorLanes, ancestorLanes);
    previousLabels = permuteLanes(knownLabels, ancestorLanes);
    hn::StoreU(previousLabels, lanes, label + first);
  }
  int treeCount = hn::GetLane(lastLabel) + 1;
  for (int i = first; i < count; ++i) {
    label[i] = treeCount;
    label[i] = label[parent[i]];
    treeCount += int(parent[i] == i);
  }
  return treeCount;
}

}  // namespace quadrille
