// The links among the hits of a batch.
#pragma once

#include "combinatoric_limits.h"
#include "doublet_set.h"
#include "link_rules.h"
#include "quadrille/pixel/products.h"

namespace quadrille::pixel {

/// Two doublets that share their middle hit. Hits are rows within the batch.
struct alignas(16) Link {
  int inner, middle, outer;
  int event;
};

/// The geometry of a doublet, from its inner to its outer hit, for the fishbone.
struct Segment {
  Point<float> direction;  // a unit vector
  int innerModule;
  float length;
};

/// The links of a batch, in no specified order. Each refers to two doublets, which other links may share.
struct Links {
  Links(Batch& batch, int hitCount, double capacityEstimate)
      : list(batch, "links", capacityEstimate), doublets(batch, hitCount, 2 * std::size_t(list.capacity())) {
    if (list.capacity() > std::numeric_limits<int>::max() / 2 - 1) {
      throw OutOfMemory("a capacity of " + std::to_string(list.capacity()) +
                        " links is too large for a 32-bit doublet index");
    }
  }

  /// These convert between the index of a link and its two references in `doublets`.
  QD_DEVICE static int getInnerReference(int link) { return 2 * link + 1; }
  QD_DEVICE static int getOuterReference(int link) { return 2 * link + 2; }
  QD_DEVICE static int getLinkIndex(int reference) { return int(unsigned(reference - 1) / 2); }

  List<Link> list;
  DoubletSet<Segment> doublets;  // the references are added, but not yet resolved
};

}  // namespace quadrille::pixel
