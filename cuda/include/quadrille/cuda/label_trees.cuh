/// @file
/// `labelTrees` on a GPU. quadrille/host/label_trees.h documents it.
#pragma once

#include "quadrille/cuda/block.cuh"

namespace quadrille {

/// Pointer jumping: each round replaces the parent of every node by an ancestor up to `kMaxHopCount` levels higher.
QD_DEVICE int labelTrees(const Block& block, int* parent, int* label, int count) {
  constexpr int kMaxHopCount = 24;
  int* root = label;
  while (block.any(count, [&](int i) {
    int node = parent[i], ancestor = parent[node];
    for (int hop = 0; hop < kMaxHopCount && ancestor != node; ++hop) node = ancestor, ancestor = parent[node];
    root[i] = ancestor;
    return ancestor != node;
  })) {
    block.each(count, [&](int i) { parent[i] = root[i]; });
  }
  const int treeCount =
      block.scan(count, [&](int i) { return int(root[i] == i); }, [&](int i, int treeIndex) { parent[i] = treeIndex; });
  block.each(count, [&](int i) { label[i] = parent[root[i]]; });
  return treeCount;
}

}  // namespace quadrille
