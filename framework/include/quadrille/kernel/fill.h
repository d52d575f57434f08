/// @file
/// Functions that make outputs whose row counts only kernels know. Include quadrille/kernels.h instead of this header.
#pragma once

#include "quadrille/kernel/staging.h"

namespace quadrille {

/// Makes `output` with `countRows(event)` rows in each event, for a later kernel to fill. `capacityEstimate` is the
/// expected row count of the batch.
template <class Table, class CountRows>
View<Table> makeRows(Batch& batch, const Output<Table>& output, double capacityEstimate, CountRows countRows) {
  const GrowingTable<Table> table = batch.makeGrowing(output, capacityEstimate);
  const EventRanges ranges = table.view;
  scan(
      batch, "count rows", ranges.events, table.rows,
      [=] QD_KERNEL(int event) { return ranges.hides(event) ? 0 : int(countRows(event)); },
      [=] QD_KERNEL(int event, int start, int rowCount) {
        if (event == 0) ranges.offsets[0] = 0;
        ranges.offsets[event + 1] = start + rowCount;
      });
  return table.view;
}

/// Makes `output` with a row for each row of `like`, for a later kernel to fill.
template <class Table>
View<Table> makeLike(Batch& batch, const Output<Table>& output, EventRanges like) {
  return makeRows(batch, output, like.capacity, [=] QD_KERNEL(int event) { return like.getRowCount(event); });
}

/// Part `index` of the `partCount` parts into which `makeByBlocks` divides the output of `event`.
template <class Table>
struct Part {
  /// Divides [0, `count`) into `partCount` consecutive ranges, and returns that of this part.
  QD_DEVICE Range getSubrange(int count) const {
    const int size = divideUp(count, partCount);
    return {math::min(index * size, count), math::min((index + 1) * size, count)};
  }

  /// As `block.passesOn(count)`. Only a staged part is deferred, because later parts wait for one that is not staged.
  QD_DEVICE bool passesOn(const Block& block, int count) {
    return isFinished = staging.ranges != nullptr && block.passesOn(count);
  }

  /// Appends `count` rows after those of the earlier parts, and calls `write(rows)` unless the output overflows. All
  /// threads of `block` must call it together, and at most once for each part.
  template <class Write>
  QD_DEVICE void append(Block& block, int count, Write write) {
    const int item = event * partCount + index;
    const bool isStaged = staging.ranges != nullptr;
    const long start = isStaged ? block.claim(staging.rows, count) : block.claimInOrder(tileState, item, count);
    isFinished = true;
    if (start + count > (isStaged ? staging.rows : tileState.counter).capacity) return;
    block.once([&] {
      if (isStaged) staging.ranges[item] = {int(start), int(start + count)};
      if (!isStaged && item == 0) staging.table.offsets[0] = 0;
      if (!isStaged && index == partCount - 1) staging.table.offsets[event + 1] = int(start + count);
    });
    write(staging.table.slice(event, int(start), count));
  }

  const detail::StagingTable<Table>& staging;
  const ScanTileState& tileState;
  int event, index, partCount;
  bool isFinished = false;
};

/// Makes `output` in one pass. A block calls `body(block, part)` for each of the `partCount` parts of each event that
/// is not hidden. `capacityEstimate` is the expected row count of the batch. The template arguments are those of
/// `forEachBlock`.
template <int Threads = 256, int SharedBytes = 0, int HeavyThreads = 0, class Table, class Body>
View<Table> makeByBlocks(Batch& batch, const Output<Table>& output, double capacityEstimate, int partCount, Body body) {
  const GrowingTable<Table> growing = batch.makeGrowing(output, capacityEstimate);
  const int itemCount = batch.events() * partCount;
  const ScanTileState tileState(batch, growing.rows, itemCount);
  const detail::StagingTable<Table> staging(batch, growing.view, itemCount);
  forEachBlock<Threads, SharedBytes, HeavyThreads>(
      batch, Table::kName, itemCount, [=] QD_KERNEL(Block & block, int item) {
        Part<Table> part{staging, tileState, item / partCount, item % partCount, partCount};
        if (!staging.table.hides(part.event)) body(block, part);
        if (!part.isFinished) part.append(block, 0, [](Rows<Table> /*rows*/) {});
      });
  if constexpr (kIsGpuBackend) {
    if (staging.ranges != nullptr) detail::commitStagedRows(batch, staging, growing, partCount);
  }
  return growing.view;
}

/// Returns the number of parts per event that gives about `rowsPerPart` rows in each, from the capacity of `table`.
inline int estimatePartCount(const EventRanges& table, int rowsPerPart) {
  return table.capacity / table.events / rowsPerPart + 1;
}

/// Makes `output` with a row for each row of `input` for which `test(event, row)` is true, in the same order.
/// `write(event, row, rows, outputRow)` fills `outputRow` of `rows`. `capacityEstimate` is the expected row count of
/// the batch.
template <class Table, class Test, class Write>
View<Table> selectRows(Batch& batch, const Output<Table>& output, double capacityEstimate, EventRanges input, Test test,
                       Write write) {
  using Tile = detail::ScanTile;
  const auto select = [=] QD_KERNEL(Block & block, Part<Table> & part) {
    const Range range = part.getSubrange(input.getRowCount(part.event));
    block.with<Tile>(range.size(), [&](const Tile& tile) {
      block.each(tile.size, [&](int i) { tile.values[i] = int(test(part.event, range.begin + i)); });
      const int selectedCount = block.keep(tile.size, [&](int i) { return tile.values[i] != 0; }, tile.starts);
      part.append(block, selectedCount, [&](Rows<Table> rows) {
        block.each(selectedCount, [&](int i) { write(part.event, range.begin + tile.starts[i], rows, i); });
      });
    });
  };
  return makeByBlocks<256, 2 * Tile::kSize * sizeof(int)>(batch, output, capacityEstimate,
                                                          estimatePartCount(input, Tile::kSize / 2), select);
}

}  // namespace quadrille
