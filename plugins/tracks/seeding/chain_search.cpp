// The chains are traversed twice. The first pass counts them, and records the longest chain through each doublet. The
// second stores them grouped by first hit, and flags as a duplicate each one that shares a doublet with a longer chain.
// A rank sort within each group then gives an order that depends only on the hits.
#include "chain_search.h"

#include "doublet_graph.h"

namespace quadrille::pixel {

constexpr double kCandidatesPerHit = 0.5;

/// The candidates, grouped by first hit. Within a group, those that start with the same link are adjacent.
struct UnsortedCandidates {
  struct alignas(16) Entry {
    TrackHits hits;
    int firstHit;  // within the batch
    int isDuplicate;
  };

  /// Returns the output row of the entry at `position`: the number of candidates that precede it in lexicographic
  /// order.
  QD_DEVICE int findOutputRow(int position) const {
    const Entry& entry = entries[position];
    const Range group{starts[entry.firstHit], starts[entry.firstHit + 1]};
    const std::uint64_t key = linkKeys[position];
    int row = group.begin + countWhere(group, [&](long other) { return linkKeys[other] < key; });
    // The key is compared first, because it seldom matches.
    const auto hasSameLink = [&](int other) {
      const int clamped = math::min(math::max(other, group.begin), group.end - 1);
      return (linkKeys[clamped] == key) & (clamped == other);
    };
    for (int other = position - 1; hasSameLink(other); --other)
      row += int(comesBefore(entries[other].hits, entry.hits));
    for (int other = position + 1; hasSameLink(other); ++other)
      row += int(comesBefore(entries[other].hits, entry.hits));
    return row;
  }

  /// Requires that `a` and `b` have the same first three hits.
  QD_DEVICE static bool comesBefore(const TrackHits& a, const TrackHits& b) {
    static_assert(kMaxTrackHits == 6);
    return a[3] != b[3] ? a[3] < b[3] : a[4] != b[4] ? a[4] < b[4] : a[5] < b[5];
  }

  int* starts;  // by hit: the position of its group
  Entry* entries;
  std::uint64_t* linkKeys;  // by position: the second and third hit
};

void findCandidates(Batch& batch, const View<const Hits>& hits, const Rows<const Geometry>& geometry,
                    const Links& links, const ChainCuts& cuts, const ChainLimits& limits, Failures::Writer failures,
                    const Output<Candidates>& output) {
  const DoubletGraph graph(batch, links);
  const float maxSin2 = cuts.maxSin2;
  const int maxDoubletsAtHit = limits.doubletsAtHit, maxChainsFromHit = limits.chainsFromHit;
  forEachWalk<2>(
      batch, "connect and fishbone", graph.links,
      [=] QD_KERNEL(int link) { return hits.hides(graph.links[link].event) ? 0 : 2; },
      [=] QD_KERNEL(int link, int part) { return graph.beginLookup(link, part == 1); },
      [=] QD_KERNEL(DoubletLookup & lookup, bool mayBranch) { graph.advanceLookup(lookup, maxSin2, mayBranch); },
      [=] QD_KERNEL(DoubletLookup lookup) {
        graph.connect(lookup.reference, lookup.doublet);
        if (lookup.mismatchCount >= maxDoubletsAtHit)
          failures.fail(graph.links[Links::getLinkIndex(lookup.reference)].event, kTooManyAtOneHit);
      });

  const LayerPairSet startingPairs = cuts.startingPairs;
  const std::uint8_t* moduleLayers = geometry->layer.data;
  const std::uint16_t* hitModules = hits.slice(0, 0, 0)->module.data;
  const int minHits = cuts.minHits;
  int* candidateCounts = batch.zeroed<int>(hits.capacity + 1);
  // By link: the end of its candidates within the group of its first hit, or 0 if it has none.
  int* linkEnds = batch.zeroed<int>(graph.links.capacity());
  const Quota quota(batch, limits.chains, failures, kTooManyChains);
  const auto startsChains = [=] QD_KERNEL(int linkIndex) {
    const Link link = graph.links[linkIndex];
    return !hits.hides(link.event) &&
           (graph.isAlive(linkIndex) &
            startingPairs.contains(moduleLayers[hitModules[link.inner]], moduleLayers[hitModules[link.middle]]));
  };
  forEachWhere(batch, "count chains", graph.links, startsChains, [=] QD_KERNEL(int linkIndex) {
    const Link link = graph.links[linkIndex];
    int chainCount = 0, count = 0;
    graph.forEachChain(linkIndex, [&](const auto& chain) {
      const int size = int(chain.hits.size());
      count += int(size >= minHits);
      // A chain of the minimum length cannot make another a duplicate.
      if (size > minHits) {
        for (const int doublet : chain.doublets) atomic::max(graph.nodes[doublet].maxChainLength, size);
      }
      return ++chainCount <= maxChainsFromHit;
    });
    const int end = linkEnds[linkIndex] = count == 0 ? 0 : atomic::add(candidateCounts[link.inner], count) + count;
    if (quota.tryConsume(link.event, chainCount) && math::max(chainCount, end) > maxChainsFromHit)
      quota.fail(link.event, kTooManyChainsFromHit);
  });

  const GrowingTable<Candidates> table = batch.makeGrowing(output, kCandidatesPerHit * hits.capacity);
  const View<Candidates> candidates = table.view;
  const UnsortedCandidates unsorted{.starts = batch.scratch<int>(hits.capacity + 1),
                                    .entries = batch.scratch<UnsortedCandidates::Entry>(candidates.capacity),
                                    .linkKeys = batch.scratch<std::uint64_t>(candidates.capacity)};
  scan(
      batch, "chain offsets", hits.capacity + 1, table.rows,
      [=] QD_KERNEL(int hit) {
        return quota.hasAnyFailed() && candidateCounts[hit] != 0 && hits.hides(hits.findEvent(hit))
                   ? 0
                   : candidateCounts[hit];
      },
      [=] QD_KERNEL(int hit, int start, int /*count*/) { unsorted.starts[hit] = start; });
  forEach(batch, "candidate offsets", batch.events() + 1,
          [=] QD_KERNEL(int event) { candidates.offsets[event] = unsorted.starts[hits.offsets[event]]; });

  const auto hasCandidates = [=] QD_KERNEL(int linkIndex) { return linkEnds[linkIndex] != 0; };
  forEachWhere(batch, "store chains", graph.links, hasCandidates, [=] QD_KERNEL(int linkIndex) {
    const Link link = graph.links[linkIndex];
    if (hits.hides(link.event)) return;
    const int firstEventHit = hits.offsets[link.event];
    int position = unsorted.starts[link.inner] + linkEnds[linkIndex];
    graph.forEachChain(linkIndex, [&](const auto& chain) {
      const int size = int(chain.hits.size());
      if (size < minHits) return true;
      int isDuplicate = 0;
      for (const int doublet : chain.doublets) isDuplicate |= int(graph.nodes[doublet].maxChainLength > size);
      const auto getEventRow = [&](int i) { return i < size ? chain.hits[i] - firstEventHit : -1; };
      UnsortedCandidates::Entry entry{.firstHit = link.inner, .isDuplicate = isDuplicate};
      unrollLoop<kMaxTrackHits>([&](int i) { entry.hits[i] = getEventRow(i); });
      unsorted.entries[--position] = entry;
      unsorted.linkKeys[position] = std::uint64_t(getEventRow(1)) << 32U | std::uint32_t(getEventRow(2));
      return true;
    });
  });

  const Rows<Candidates> rows = candidates.slice(0, 0, candidates.capacity);
  forEach(batch, "sort chains", table.rows, [=] QD_KERNEL(int position) {
    const int row = unsorted.findOutputRow(position);
    rows->hits[row] = unsorted.entries[position].hits;
    rows->duplicate[row] = unsorted.entries[position].isDuplicate;
  });
}

}  // namespace quadrille::pixel
