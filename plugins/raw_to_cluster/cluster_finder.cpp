// The module that groups adjacent digis into clusters, and measures the extent and charge of each.
#include "connected_pixels.h"
#include "quadrille/pixel/geometry.h"

namespace quadrille::pixel {

/// A cluster's bounding box, and the summed charge of its pixels on each side. The coordinates of the two high sides
/// are complemented, so that each side is a minimum and all four use the same instructions.
struct BoundingBox {
  enum Side : int { kLowRow, kLowColumn, kHighRow, kHighColumn };

  /// Returns the coordinate of the pixel `key` to minimise for `side`: its row, or for a column side the entire key
  /// without its row; complemented for a high side.
  QD_DEVICE static int getSideCoordinate(int key, int side, PixelKeyFormat format) {
    return (key & ((format.getColumnStep() - 1) ^ -(side & 1))) ^ -(side >> 1);
  }

  QD_DEVICE int getModuleInGroup(PixelKeyFormat format) const {
    return format.getModuleInGroup(minCoordinate[kLowColumn]);
  }
  QD_DEVICE std::array<std::uint16_t, 2> getLow(PixelKeyFormat format) const {
    return {std::uint16_t(minCoordinate[kLowRow]), std::uint16_t(format.getColumn(minCoordinate[kLowColumn]))};
  }
  QD_DEVICE std::array<std::uint16_t, 2> getHigh(PixelKeyFormat format) const {
    return {std::uint16_t(~minCoordinate[kHighRow]), std::uint16_t(format.getColumn(~minCoordinate[kHighColumn]))};
  }

  int minCoordinate[4];
  std::uint32_t charge[4];
};

/// On the host each has its own cache line. On a GPU that alignment would map all of them to two shared-memory banks.
struct alignas(kIsGpuBackend ? 8 : 64) ClusterSums {
  BoundingBox box;
  std::uint64_t charge;
};

struct ClusterCuts {
  std::array<int, 2> thresholds;  // the charge that a cluster must exceed in layer 0, and in other layers
  int layer0ModuleCount;
};

/// The sums of the `size` clusters of consecutive modules, in scratch memory.
struct ClusterWorkspace {
  /// Accumulates the bounding box and the charge of each cluster. `charges` is indexed as the digis of `pixels`.
  QD_DEVICE void measureClusters(const Block& block, const ConnectedPixels& pixels,
                                 const std::uint32_t* charges) const {
    constexpr int kAboveAnyCoordinate = 1 << PixelKeyFormat::kKeyBits;
    const int digiCount = pixels.size.digiCount;
    const PixelKeyFormat format = pixels.size.format;
    block.each(size, [&](long index) {
      eachOfFour([&](int side) {
        sums[index].box.minCoordinate[side] = kAboveAnyCoordinate, sums[index].box.charge[side] = 0;
      });
      sums[index].charge = 0;
    });
    block.eachOffering(digiCount, [&](long i, MinSumReducer reducer) {
      ClusterSums& cluster = sums[pixels.clusterIndices[i]];
      const int key = pixels.keys[i];
      const std::uint32_t charge = charges[i];
      if (reducer.isFirstCall) atomic::addUint64(cluster.charge, charge);
      // Of consecutive digis in a column, only an end needs to take part in the minimum.
      const bool isLowest = !pixels.hasDigiBelow(i), isHighest = i + 1 == digiCount || !pixels.hasDigiBelow(i + 1);
      eachOfFour([&](int side) {
        reducer.updateMinAndSum(cluster.box.minCoordinate[side], cluster.box.charge[side],
                                BoundingBox::getSideCoordinate(key, side, format), charge,
                                side == BoundingBox::kHighRow ? isHighest : isLowest);
      });
    });
  }

  /// Fills `keptIndices` with the clusters that pass `cuts`, and returns their count. `firstModule` is that of the
  /// group.
  QD_DEVICE int selectClusters(Block& block, const ClusterCuts& cuts, PixelKeyFormat format, int firstModule) const {
    const auto isKept = [&](int index) {
      const int layer0Mask = -int(firstModule + sums[index].box.getModuleInGroup(format) < cuts.layer0ModuleCount);
      return sums[index].charge > std::uint64_t(math::blend(layer0Mask, cuts.thresholds[0], cuts.thresholds[1]));
    };
    return block.keep(size, isKept, keptIndices);
  }

  /// Appends the `count` selected clusters to `part`.
  QD_DEVICE void appendClusters(Block& block, Part<Clusters>& part, int count, PixelKeyFormat format,
                                int firstModule) const {
    part.append(block, count, [&](Rows<Clusters> rows) {
      block.each(count, [&](int row) {
        const ClusterSums& cluster = sums[keptIndices[row]];
        const BoundingBox& box = cluster.box;
        rows->module[row] = firstModule + box.getModuleInGroup(format);
        rows->charge[row] = std::int64_t(cluster.charge);
        rows->low[row] = box.getLow(format);
        rows->high[row] = box.getHigh(format);
        rows->chargeAtLow[row] = {box.charge[BoundingBox::kLowRow], box.charge[BoundingBox::kLowColumn]};
        rows->chargeAtHigh[row] = {box.charge[BoundingBox::kHighRow], box.charge[BoundingBox::kHighColumn]};
      });
    });
  }

  Arena& arena;
  int size;
  ClusterSums* sums = arena.take<ClusterSums>(size);
  int* keptIndices = arena.take<int>(size);
};

/// The assignment of digis to the clusters of their part, from which `DigiClusters` is made.
struct PartAssignments {
  struct PartSummary {
    Range digis;  // rows within the event
    int clusterCount;
  };

  /// Records the `count` selected clusters of `workspace` for `item`, whose digis `pixels` begin at `firstRow` of
  /// `digis`.
  QD_DEVICE void record(const Block& block, int item, const Rows<const Digis>& digis, int firstRow,
                        const ConnectedPixels& pixels, const ClusterWorkspace& workspace, int count) const {
    block.once([&] { parts[item] = {{firstRow, firstRow + pixels.size.digiCount}, count}; });
    block.each(pixels.size.digiCount, [&](int i) {
      const int cluster = pixels.clusterIndices[i];
      const int rank = firstWhere({0, count}, [&](int kept) { return workspace.keptIndices[kept] >= cluster; });
      clustersInPart[digis.first() + firstRow + i] = rank < count && workspace.keptIndices[rank] == cluster ? rank : -1;
    });
  }

  PartSummary* parts;   // by event and part; null if no assignments are needed
  int* clustersInPart;  // by digi of the batch
};

class ClusterFinder : public Producer {
 public:
  void beginJob(const JobContext& job) override {
    const Rows<const Geometry> geometry = job[geometry_];
    std::array<int, 2> maxPixelCounts{1, 1};
    for (int module = 0; module < geometry.size(); ++module) {
      for (int axis = 0; axis < 2; ++axis)
        maxPixelCounts[axis] = std::max(maxPixelCounts[axis], geometry->sensors[module].pixelCount[axis]);
    }
    format_ = PixelKeyFormat(maxPixelCounts);
    groupCount_ = std::max(divideUp(geometry.size(), format_.getModulesPerGroup()), 1);
    cuts_ = {thresholds_, (*geometry->layers)[0].endModule};
  }

  void produce(Batch& batch) const override {
    constexpr int kDigisPerPart = 1000;
    constexpr double kClustersPerDigi = 0.3;
    const View<const Digis> digis = batch[digis_];
    const int groupCount = groupCount_, partsPerGroup = divideUp(estimatePartCount(digis, kDigisPerPart), groupCount);
    const int partCount = groupCount * partsPerGroup;
    const PartAssignments assignments =
        batch.wants(digiClusters_)
            ? PartAssignments{batch.scratch<PartAssignments::PartSummary>(std::size_t(batch.events()) * partCount),
                              batch.scratch<int>(digis.capacity)}
            : PartAssignments{};

    const auto findClusters = [=, format = format_, cuts = cuts_] QD_KERNEL(Block & block, Part<Clusters> & part) {
      const auto event = digis[part.event];
      const auto findFirstRow = [&](int begin, int module) {
        return begin +
               block.firstWhere(event.size() - begin, [&](int i) { return event->module[begin + i] >= module; });
      };
      // The parts of a group divide its digis. A part begins at a module boundary, so that no cluster is split.
      const int firstModule = part.index / partsPerGroup * format.getModulesPerGroup();
      const Range group = groupCount == 1 ? Range{0, event.size()}
                                          : Range{findFirstRow(0, firstModule),
                                                  findFirstRow(0, firstModule + format.getModulesPerGroup())};
      const int nominalSize = divideUp(group.size(), partsPerGroup);
      const int nominalBegin = math::min(group.begin + part.index % partsPerGroup * nominalSize, group.end);
      const Range nominalRows{nominalBegin, math::min(nominalBegin + nominalSize, group.end)};
      for (const auto* column : {event->module.data, event->column.data, event->row.data})
        block.prefetch(column + nominalRows.begin, nominalRows.size());
      block.prefetch(event->charge.data + nominalRows.begin, nominalRows.size());
      const auto findModuleBoundary = [&](int row) {
        return row == 0 ? 0 : findFirstRow(row, event->module[row - 1] + 1);
      };
      const int first = findModuleBoundary(nominalRows.begin), size = findModuleBoundary(nominalRows.end) - first;
      if (part.passesOn(block, size)) return;
      block.with<ConnectedPixels>(ConnectedPixels::Size{size, format}, [&](const ConnectedPixels& pixels) {
        block.with<ClusterWorkspace>(
            pixels.labelClusters(block, event, first, firstModule), [&](const ClusterWorkspace& workspace) {
              workspace.measureClusters(block, pixels, event->charge.data + first);
              const int count = workspace.selectClusters(block, cuts, format, firstModule);
              workspace.appendClusters(block, part, count, format, firstModule);
              if (assignments.parts != nullptr)
                assignments.record(block, part.event * partCount + part.index, event, first, pixels, workspace, count);
            });
      });
    };
    makeByBlocks<256, 44 * 1024, 1024>(batch, clusters_, kClustersPerDigi * digis.capacity, partCount, findClusters);
    if (assignments.parts != nullptr) makeDigiClusters(batch, assignments, partCount);
  }

  void makeDigiClusters(Batch& batch, const PartAssignments& assignments, int partCount) const {
    const View<const Digis> digis = batch[digis_];
    const View<DigiClusters> output = makeLike(batch, digiClusters_, digis);
    forEachBlock<256, kReduceSharedBytes<int>>(
        batch, "assign digis", batch.events() * partCount, [=] QD_KERNEL(Block & block, int item) {
          const int event = item / partCount;
          if (digis.hides(event)) return;
          const int firstCluster = reduce(block, item % partCount, 0, [&](int part) {
            return assignments.parts[event * partCount + part].clusterCount;
          });
          const Range rows = assignments.parts[item].digis;
          block.each(rows.size(), [&](int i) {
            const int cluster = assignments.clustersInPart[digis.offsets[event] + rows.begin + i];
            output[event]->cluster[rows.begin + i] = cluster < 0 ? -1 : firstCluster + cluster;
          });
        });
  }

 private:
  PixelKeyFormat format_;
  int groupCount_ = 1;
  ClusterCuts cuts_{};

  Input<Digis> digis_{this};
  Condition<Geometry> geometry_{this};
  Output<Clusters> clusters_{this};
  OptionalOutput<DigiClusters> digiClusters_{this};
  Parameter<std::array<int, 2>> thresholds_{
      this,
      "charge_threshold",
      {2000, 4000},
      "a cluster is kept if its charge exceeds this, in electrons: [layer 0, other layers]",
      atLeast(0)};
};

QUADRILLE_MODULE(ClusterFinder, "Groups adjacent digis into clusters.");

}  // namespace quadrille::pixel
