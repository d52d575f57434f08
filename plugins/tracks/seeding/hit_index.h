// An index of hits by list and φ, in which the partners of a hit are one contiguous range.
#pragma once

#include "link_rules.h"
#include "quadrille/pixel/products.h"
#include "quadrille/search.h"

namespace quadrille::pixel {

/// A reference to a hit in a `HitIndex`.
struct alignas(8) IndexedHit {
  static constexpr unsigned kLayersPerEvent = kMaxLayerCount;

  QD_DEVICE int getEvent() const { return int(unsigned(eventLayer) / kLayersPerEvent); }
  QD_DEVICE int getLayer() const { return int(unsigned(eventLayer) % kLayersPerEvent); }

  int position;
  int eventLayer;  // event × `kLayersPerEvent` + layer
};

/// The global position of an indexed hit, and its row.
struct alignas(16) CartesianHit {
  /// Returns the row of `Hits`, within the batch.
  QD_DEVICE int getRow() const { return math::bitCast<int>(rowBits); }

  float x, y, z;
  float rowBits;  // stored as a float, because `Pack::loadFour` loads all four members as floats
};

/// A hit's φ in the upper 16 bits of a word, and its `getUsableSize` in the lower 16.
struct PhiAndSize {
  QD_DEVICE static int pack(int phi, int size) { return phi * 65536 + size; }

  QD_DEVICE int getPhi() const { return word >> 16; }
  /// Returns the size, or `PolarHit::kNoSize` for 0. It is branch-free, for vectorised loops.
  QD_DEVICE float getSize() const {
    const int size = word & 0xffff, noSizeMask = (size - 1) >> 31;
    return math::bitCast<float>(math::bitCast<int>(float(size)) | (noSizeMask & math::bitCast<int>(PolarHit::kNoSize)));
  }

  int word;
};

/// The hits of each event and list, counting-sorted into bins of φ. A hit within `margin` of ±π has a second *image*,
/// shifted by 2π, so that no search window wraps around. A *position* is an index into `points` and `hits`.
struct HitIndex {
  static constexpr int kBinWidth = 64;  // in φ units

  /// Allocates the index for `allHits`. `cuts` gives the lists, and the largest half-width of a search window.
  HitIndex(Batch& batch, const View<const Hits>& allHits, const LinkCuts& cuts)
      : listCount(cuts.listCount),
        margin(divideUp(cuts.maxHalfWidth, kBinWidth) * kBinWidth),
        binCount(2 * (kHalfTurn + margin) / kBinWidth),
        points(batch, "indexed hits", allHits.capacity * 1.25 * (1 + double(margin) / kHalfTurn)),
        hits(batch, points.capacity()),
        listIndices(batch.scratch<int>(points.capacity())),
        binStarts(batch.scratch<int>(std::size_t(batch.events()) * listCount * (binCount + 1))) {}

  QD_DEVICE int* getBinStarts(int event, int list) const {
    return binStarts + (long(event) * listCount + list) * (binCount + 1);
  }

  QD_DEVICE int findBin(int phi) const { return int(unsigned(phi + kHalfTurn + margin) / kBinWidth); }

  /// Returns the positions in `list` of `event` of all bins that overlap [`phiSpan[0]` − `halfWidth`, `phiSpan[1]` +
  /// `halfWidth`].
  QD_DEVICE Range findWindow(int event, int list, std::array<float, 2> phiSpan, float halfWidth) const {
    const int* starts = getBinStarts(event, list);
    return {starts[findBin(int(phiSpan[0] - halfWidth))], starts[findBin(int(phiSpan[1] + halfWidth)) + 1]};
  }

  /// Returns a slight overestimate of the hit pairs of `pair` in `event` that a search tests, for outer hits in the
  /// bins `outerBins`. Bin 0 begins at φ = −π.
  QD_DEVICE std::uint64_t countNearPairs(int event, const PairCuts& pair, Range outerBins) const {
    const int *inner = getBinStarts(event, pair.inner) + findBin(-kHalfTurn),
              *outer = getBinStarts(event, pair.outer) + findBin(-kHalfTurn);
    const int halfWidthInBins = divideUp(int(pair.maxDeltaPhi), kBinWidth);
    return std::uint64_t(outer[outerBins.end] - outer[outerBins.begin]) *
           unsigned(inner[outerBins.end + halfWidthInBins] - inner[outerBins.begin - halfWidthInBins]);
  }

  struct SortWorkspace {
    struct Size {
      int hitCount, binCount;
    };

    Arena& arena;
    Size size;
    int* packed = arena.take<int>(size.hitCount);       // as `PhiAndSize`
    int* cursors = arena.take<int>(size.binCount + 1);  // by bin: first its hit count, then its next free position
  };

  struct Selection {
    Arena& arena;
    int size;
    int* rows = arena.take<int>(size);
    int* count = arena.take<int>(1);
  };

  /// Identifies a list of the batch.
  struct ListId {
    int event, list;
  };

  /// Indexes the list `id` from `event`, the hits of its event. If `listed` is not null, also appends the hits to it.
  QD_DEVICE void addList(Block& block, const Rows<const Hits>& event, ListId id, const Layers& layers,
                         const LinkCuts& cuts, const List<IndexedHit>* listed) const {
    const bool isLayer = id.list < cuts.layerCount;
    const BarrelToDiskList subset = cuts.barrelToDiskLists[isLayer ? 0 : id.list - cuts.layerCount];
    const Layer& layer = layers[isLayer ? id.list : subset.layer];
    const SizeCuts sizeCuts = cuts.sizes;
    const auto findFirstRow = [&](int module) {
      return block.firstWhere(event.size(), [&](int row) { return event->module[row] >= module; });
    };
    const int begin = findFirstRow(layer.firstModule), size = findFirstRow(layer.endModule) - begin;
    for (const float* column : {event->x.data, event->y.data, event->z.data}) block.prefetch(column + begin, size);
    block.prefetch(event->module.data + begin, size);
    block.prefetch(event->sizeY.data + begin, size);
    if (isLayer) return addHits(block, event, id, sizeCuts, listed, size, [&](long i) { return begin + i; });

    const PairCuts loosest{.minZ = subset.minZ, .maxZ = subset.maxZ, .minSize = subset.minSize};
    block.with<Selection>(size, [&](const Selection& selection) {
      block.once([&] { *selection.count = 0; });
      block.eachWhere(
          size,
          [&](long i) {
            const PhiAndSize phiAndSize{getUsableSize(sizeCuts, event->module[begin + i], event->sizeY[begin + i])};
            return canBeInner(loosest, {0, event->z[begin + i], 0, phiAndSize.getSize()});
          },
          [&](int i) { selection.rows[atomic::add(*selection.count, 1)] = begin + i; });
      addHits(block, event, id, sizeCuts, nullptr, *selection.count, [&](long i) { return selection.rows[i]; });
    });
  }

  /// The counting sort of the `size` hits of the list `id`. `getHitRow(i)` is the row in `event` of hit i.
  template <class GetHitRow>
  QD_DEVICE void addHits(Block& block, const Rows<const Hits>& event, ListId id, const SizeCuts& cuts,
                         const List<IndexedHit>* listed, int size, GetHitRow getHitRow) const {
    block.with<SortWorkspace>(SortWorkspace::Size{size, binCount}, [&](const SortWorkspace& workspace) {
      const auto getPhiAndSize = [&](long i) { return PhiAndSize{workspace.packed[i]}; };
      block.eachVectorised(binCount + 1, [&](long bin) { workspace.cursors[bin] = 0; });
      // A separate loop, because there is no gather instruction for 16-bit values.
      block.eachVectorised(size, [&](long i) {
        workspace.packed[i] = getUsableSize(cuts, event->module[getHitRow(i)], event->sizeY[getHitRow(i)]);
      });
      block.eachVectorised(size, [&](long i) {
        workspace.packed[i] =
            PhiAndSize::pack(computeIntegerPhi(event->x[getHitRow(i)], event->y[getHitRow(i)]), workspace.packed[i]);
      });
      block.eachUpdating(size, [&](long i) {
        forEachImage(getPhiAndSize(i).getPhi(), [&](int phi) { atomic::add(workspace.cursors[findBin(phi)], 1); });
      });
      const int imageCount = block.scan(
          binCount + 1, [&](int bin) { return workspace.cursors[bin]; },
          [&](int bin, int start) { workspace.cursors[bin] = start; });

      const long first = block.claim(points.counter, imageCount);
      if (first + imageCount > points.capacity()) return;
      const int firstOriginal = int(first) + workspace.cursors[findBin(-kHalfTurn)];
      int* starts = getBinStarts(id.event, id.list);
      block.eachVectorised(binCount + 1, [&](long bin) { starts[bin] = int(first) + workspace.cursors[bin]; });
      const int originalsEnd = block.read(workspace.cursors[findBin(kHalfTurn)]),
                originalsBegin = firstOriginal - int(first);
      int* order = listIndices + first;
      block.eachUpdating(size, [&](long i) {
        forEachImage(getPhiAndSize(i).getPhi(),
                     [&](int phi) { order[atomic::add(workspace.cursors[findBin(phi)], 1)] = int(i); });
      });
      block.eachVectorised(imageCount, [&](long image) {
        const int i = order[image], period = int(int(image) >= originalsEnd) - int(int(image) < originalsBegin);
        const auto row = getHitRow(i);
        const float x = event->x[row], y = event->y[row], z = event->z[row];
        const PhiAndSize phiAndSize{workspace.packed[i]};
        hits.store(first + image, {math::sqrt(x * x + y * y), z, float(phiAndSize.getPhi() + period * 2 * kHalfTurn),
                                   phiAndSize.getSize()});
        points[first + image] = {x, y, z, math::bitCast<float>(event.first() + int(row))};
      });

      if (listed == nullptr) return;
      const long firstListed = block.claim(listed->counter, size);
      if (firstListed + size > listed->capacity()) return;
      const int eventLayer = id.event * int(IndexedHit::kLayersPerEvent) + id.list;
      block.eachVectorised(size, [&](long i) { (*listed)[firstListed + i] = {firstOriginal + int(i), eventLayer}; });
    });
  }

  /// Calls `visit` with the φ of each image of a hit at `phi`.
  template <class Visit>
  QD_DEVICE void forEachImage(int phi, Visit visit) const {
    visit(phi);
    if (phi < margin - kHalfTurn || phi >= kHalfTurn - margin)
      visit(phi < 0 ? phi + 2 * kHalfTurn : phi - 2 * kHalfTurn);
  }

  int listCount, margin, binCount;
  List<CartesianHit> points;
  Records<PolarHit> hits;
  int* listIndices;  // by position, during construction: the index of the hit in its list
  int* binStarts;    // by event, list and bin: the first position
};

}  // namespace quadrille::pixel
