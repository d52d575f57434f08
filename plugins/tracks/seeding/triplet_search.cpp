// The search starts from each hit that can be the middle hit of a link. It lists the hit's outer *partners*, with which
// it forms a doublet, and its inner partners. Each combination of an inner and an outer partner is tested in r–z.
#include "triplet_search.h"

#include "quadrille/sorted_list.h"

namespace quadrille::pixel {

// Initial capacity estimates, from events at pile-up 50.
constexpr double kMiddlesPerHit = 0.7, kPartnersPerHit = 6, kTripletsPerHit = 1.2;
/// The partners of one tile take about 200 kB, which stays in a CPU's cache.
constexpr int kMiddlesPerTile = 1024;

enum class Side { inner, outer };

/// Selects the partners on `side` of each member of `team` for which `needsPartners(member)` is true. The members are
/// consecutive hits of one list in `index`, beginning with `first`.
template <Side side, class NeedsPartners>
QD_DEVICE void findPartners(const LinkCuts& cuts, const HitIndex& index, IndexedHit first, Team& team,
                            NeedsPartners needsPartners) {
  const auto getHit = [&](long member) { return index.hits[first.position + member]; };
  const std::array<float, 2> phiSpan = team.getMinMax([&](long member) { return getHit(member).phi; });
  const PairsByLayer& grouped = side == Side::inner ? cuts.byOuterLayer : cuts.byInnerLayer;
  const Range pairs = grouped.getRange(first.getLayer());
  if (!team.activateMembers(needsPartners)) return;
  for (int pairIndex = pairs.begin; pairIndex < pairs.end; ++pairIndex) {
    const PairCuts pair = cuts.pairs[grouped.pairIndices[pairIndex]];
    if (side == Side::outer && !team.activateMembers([&](long member) { return canBeInner(pair, getHit(member)); }))
      continue;
    const int list = side == Side::inner ? pair.inner : pair.outer;
    const Range window = index.findWindow(first.getEvent(), list, phiSpan, pair.maxDeltaPhi);

    const auto selectWith = [&](auto passesSizeCut) {
      team.select(
          window, [&](long position) { return side == Side::outer || canBeInner(pair, index.hits[position]); },
          [&](long member, long position) {
            const PolarHit hit = getHit(member), partner = index.hits[position];
            const PolarHit inner = side == Side::inner ? partner : hit, outer = side == Side::inner ? hit : partner;
            return passesGeometricCuts(cuts, pair, inner, outer) & passesSizeCut(inner, outer);
          });
    };
    if (cuts.isBarrel(pair.outer)) {
      selectWith([&](PolarHit inner, PolarHit outer) {
        return side == Side::inner ? passesSizeChangeCut(pair, outer, inner) : passesSizeChangeCut(pair, inner, outer);
      });
    } else if (pair.inner >= cuts.layerCount) {
      selectWith([&](PolarHit inner, PolarHit outer) { return passesSizeSlopeCut(cuts, inner, outer); });
    } else {
      selectWith([](PolarHit /*inner*/, PolarHit /*outer*/) { return true; });
    }
  }
}

struct IndexedHits {
  HitIndex index;
  List<IndexedHit> listed;
};

/// Builds the index, and lists the hits of the layers that have an outward pair and, if `onlyMiddles`, an inward pair.
IndexedHits indexHits(Batch& batch, const SearchInput& input, bool onlyMiddles) {
  const View<const Hits> hits = input.hits;
  const LinkCuts& cuts = input.cuts;
  const Layers* layers = input.geometry->layers.data;
  const HitIndex index(batch, hits, cuts);
  const List<IndexedHit> listed(batch, onlyMiddles ? "middle hits" : "inner hits",
                                hits.capacity * (onlyMiddles ? kMiddlesPerHit : 1));
  const int eventCount = batch.events();
  forEachBlock<512, 32 * 1024>(
      batch, "index hits", eventCount * cuts.listCount, [=] QD_KERNEL(Block & block, int item) {
        // Items are ordered by list, so that the longest lists start first.
        const int list = item / eventCount, event = item % eventCount;
        const bool isListed = list < cuts.layerCount && cuts.byInnerLayer.getRange(list).size() > 0 &&
                              (!onlyMiddles || cuts.byOuterLayer.getRange(list).size() > 0);
        index.addList(block, hits[event], {event, list}, *layers, cuts, isListed ? &listed : nullptr);
      });
  return {index, listed};
}

/// Fails each event that exceeds `limits.hits` or `limits.nearPairs`, before the search spends time on it.
void checkHitAndNearPairLimits(Batch& batch, const EventRanges& hits, const HitIndex& index, const LinkCuts& cuts,
                               const TripletLimits& limits, Failures::Writer failures) {
  const Quota quota(batch, limits.nearPairs, failures, kTooManyNearPairs);
  const int maxHits = limits.hits;
  constexpr int kBinsPerCell = 16, kCells = 2 * kHalfTurn / HitIndex::kBinWidth / kBinsPerCell;
  forEach(batch, "count near pairs", batch.events() * kCells, [=] QD_KERNEL(int item) {
    const int event = item / kCells, firstBin = item % kCells * kBinsPerCell;
    if (hits.hides(event)) return;
    if (hits.offsets[event + 1] - hits.offsets[event] > maxHits) return failures.fail(event, kTooManyHits);
    std::uint64_t count = 0;
    for (int pairIndex = 0; pairIndex < cuts.pairCount; ++pairIndex)
      count += index.countNearPairs(event, cuts.pairs[pairIndex], {firstBin, firstBin + kBinsPerCell});
    quota.tryConsume(event, count);
  });
}

/// Returns whether the doublets of an event with `status` must still be counted. An event with too many triplets may
/// also have too many doublets, and that status takes precedence.
QD_DEVICE bool hasDoubletsToCount(std::uint32_t status) {
  return (status == 0) | ((status & ~kSecondLimit) == kTooManyTriplets);
}

struct alignas(8) OuterPartner {
  int middle;    // index in its tile
  int position;  // in the `HitIndex`
};

void findTriplets(Batch& batch, const SearchInput& input, const TripletLimits& limits, Failures::Writer failures,
                  const TripletConsumer& consume) {
  const View<const Hits> hits = input.hits;
  const LinkCuts& cuts = input.cuts;
  const IndexedHits indexed = indexHits(batch, input, true);
  const HitIndex index = indexed.index;
  checkHitAndNearPairLimits(batch, hits, index, cuts, limits, failures);

  const List<OuterPartner> outerPartners(batch, "outer partners", kPartnersPerHit * hits.capacity);
  const List<int> innerPartners(batch, "inner partners", kPartnersPerHit * hits.capacity);
  const Records<PointRZ> innerPoints(batch, innerPartners.capacity());
  auto* outerRanges = batch.scratch<Range>(indexed.listed.capacity() + kTeamSlack);
  auto* innerRanges = batch.scratch<Range>(indexed.listed.capacity());
  const List<Triplet> triplets(batch, "straight triplets", kTripletsPerHit * hits.capacity);

  const Quota doubletQuota(batch, limits.doublets, failures, kTooManyDoublets);
  const Quota tripletQuota(batch, limits.triplets, failures, kTooManyTriplets);
  const std::array<float, 2> ptOverMaxThetaByRegion = cuts.ptOverMaxTheta;
  const int barrelCount = cuts.barrelCount;
  const std::int64_t maxPairsAtHit = limits.pairsAtHit;
  const std::uint32_t* statuses = failures.bits;

  for (const Tile<IndexedHit>& middles : tilesOf(indexed.listed, kMiddlesPerTile)) {
    const auto getEventLayer = [=] QD_KERNEL(int middle) { return middles[middle].eventLayer; };
    const auto acceptPartners = [=]
        QD_KERNEL(int middle, int count) { return doubletQuota.tryConsume(middles[middle].getEvent(), count); };
    searchInTeams<6>(
        batch, "outer partners", middles, outerPartners.counter, outerRanges, getEventLayer,
        [=] QD_KERNEL(int middle, Team& team) {
          if (!hasDoubletsToCount(statuses[middles[middle].getEvent()])) return;
          findPartners<Side::outer>(cuts, index, middles[middle], team, [](long /*member*/) { return true; });
        },
        [=] QD_KERNEL(long entry, int middle, int position) { outerPartners[entry] = {middle, position}; },
        acceptPartners);

    searchInTeams<10>(
        batch, "inner partners", middles, innerPartners.counter, innerRanges, getEventLayer,
        [=] QD_KERNEL(int middle, Team& team) {
          if (!hasDoubletsToCount(statuses[middles[middle].getEvent()])) return;
          findPartners<Side::inner>(cuts, index, middles[middle], team, [&](long member) {
            // A member beyond the end of the team has an uninitialised range, whose `size()` could overflow.
            return outerRanges[middle + member].end > outerRanges[middle + member].begin;
          });
        },
        [=] QD_KERNEL(long entry, int /*middle*/, int position) {
          const PolarHit hit = index.hits[position];
          innerPartners[entry] = position;
          innerPoints.store(entry, {hit.r, hit.z});
        },
        acceptPartners);

    const auto getMiddle = [=] QD_KERNEL(int outer) { return outerPartners[outer].middle; };
    searchMatches(
        batch, "straight triplets", EarlierSearch<decltype(getMiddle)>{middles, outerPartners, outerRanges, getMiddle},
        triplets.counter, getEventLayer,
        [=] QD_KERNEL(int parent) {
          const IndexedHit middle = middles[parent];
          Range partners = statuses[middle.getEvent()] != 0 ? Range{} : innerRanges[parent];
          if (long(partners.size()) * outerRanges[parent].size() > maxPairsAtHit) {
            tripletQuota.fail(middle.getEvent(), kTooManyPairsAtHit);
            partners = {};
          }
          const PolarHit hit = index.hits[middle.position];
          const float ptOverMaxTheta = ptOverMaxThetaByRegion[middle.getLayer() < barrelCount ? 0 : 1];
          return std::pair(partners, [&, hit, ptOverMaxTheta](long outer, long inner) {
            const PolarHit partner = index.hits[outerPartners[outer].position];
            return isAlignedInRZ(innerPoints[inner], {hit.r, hit.z}, {partner.r, partner.z}, ptOverMaxTheta);
          });
        },
        [=] QD_KERNEL(long entry, int outer, int inner) {
          const IndexedHit middle = middles[outerPartners[outer].middle];
          triplets[entry] = {innerPartners[inner], middle.position, outerPartners[outer].position, middle.getEvent()};
        },
        [=] QD_KERNEL(int outer, int count) {
          return tripletQuota.tryConsume(middles[outerPartners[outer].middle].getEvent(), count);
        });

    consume(index, triplets);
  }
}

void findDoublets(Batch& batch, const SearchInput& input, const Output<Doublets>& output) {
  const View<const Hits> hits = input.hits;
  const LinkCuts& cuts = input.cuts;
  const IndexedHits indexed = indexHits(batch, input, false);
  const SortedList doublets(batch, "unsorted doublets", 2 * kPartnersPerHit * hits.capacity);
  searchInTeams(
      batch, "doublets", indexed.listed, doublets.entries.counter, nullptr,
      [=] QD_KERNEL(int item) { return indexed.listed[item].eventLayer; },
      [=] QD_KERNEL(int item, Team& team) {
        findPartners<Side::outer>(cuts, indexed.index, indexed.listed[item], team,
                                  [](long /*member*/) { return true; });
      },
      [=] QD_KERNEL(long entry, int item, int position) {
        const IndexedHit inner = indexed.listed[item];
        const auto getEventRow = [&](int hitPosition) {
          return std::uint64_t(indexed.index.points[hitPosition].getRow() - hits.offsets[inner.getEvent()]);
        };
        doublets.entries[entry] = {getEventRow(inner.position) << 32U | getEventRow(position), inner.getEvent()};
      },
      [=] QD_KERNEL(int item, int count) {
        atomic::add(doublets.counts[indexed.listed[item].getEvent()], count);
        return true;
      });
  makeSorted(batch, output, doublets, [] QD_KERNEL(const Rows<Doublets>& rows, int row, std::uint64_t key) {
    rows->inner[row] = int(key >> 32U);
    rows->outer[row] = int(key & 0xffffffffU);
  });
}

}  // namespace quadrille::pixel
