// The search for triplets of hits that are aligned in r–z, from which both track finders start.
#pragma once

#include <functional>

#include "combinatoric_limits.h"
#include "hit_index.h"

namespace quadrille::pixel {

/// Three hits by their positions in the `HitIndex`.
struct alignas(16) Triplet {
  int inner, middle, outer;
  int event;
};

/// The inputs of the search in one batch.
struct SearchInput {
  View<const Hits> hits;
  Rows<const Geometry> geometry;
  const LinkCuts& cuts;
};

/// Queues the kernels that use `triplets`, which are only valid for those kernels.
using TripletConsumer = std::function<void(const HitIndex& index, const List<Triplet>& triplets)>;

/// Finds the pairs of doublets that share their middle hit and pass `isAlignedInRZ`, and passes them to `consume`, on
/// the host in several portions. An event that exceeds one of `limits` is recorded in `failures`.
void findTriplets(Batch& batch, const SearchInput& input, const TripletLimits& limits, Failures::Writer failures,
                  const TripletConsumer& consume);

/// Writes all doublets to `output`. `findTriplets` visits only some of them, and stores none.
void findDoublets(Batch& batch, const SearchInput& input, const Output<Doublets>& output);

}  // namespace quadrille::pixel
