/// @file
/// Disjoint sets, as trees in which `parent[i] <= i`. Call `unite` in one step of a block, and then `labelTrees`
/// (label_trees.h). The root of a set is its smallest node, for any order of the unions.
#pragma once

#include "quadrille/kernels.h"

namespace quadrille {

/// Returns the root of `node`, and shortens its path in `parent`. It may run concurrently with `unite`.
QD_DEVICE int findRoot(int* parent, int node) {
  for (int parentNode = atomic::load(parent[node]); parentNode != node; parentNode = atomic::load(parent[node])) {
    const int grandparent = atomic::load(parent[parentNode]);
    atomic::min(parent[node], grandparent);  // path halving
    node = grandparent;
  }
  return node;
}

/// Merges the sets of the nodes `a` and `b`. Before the first call, `parent[i]` must be i for every node.
QD_DEVICE void unite(int* parent, int a, int b) {
  while (true) {
    a = findRoot(parent, a);
    b = findRoot(parent, b);
    const int largerRoot = math::max(a, b);
    if (a == b || atomic::compareExchange(parent[largerRoot], largerRoot, math::min(a, b)) == largerRoot) return;
  }
}

}  // namespace quadrille
