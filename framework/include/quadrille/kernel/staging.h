/// @file
/// The staging table of `makeByBlocks`. Include quadrille/kernels.h instead of this header.
#pragma once

#include <cstddef>
#include <vector>

#include "quadrille/kernel/copy_row.h"
#include "quadrille/kernel/scan.h"

namespace quadrille::detail {

/// To append in order, a GPU block must wait for its slowest predecessor. With many blocks, they instead write to this
/// table in any order, and `commitStagedRows` moves the rows to the output.
template <class Table>
struct StagingTable {
  /// Fewer blocks are all resident at once, or finish too quickly to justify two more launches.
  static constexpr int kMinItemCount = 1024;

  StagingTable(Batch& batch, const View<Table>& output, int itemCount) : table(output) {
    if (!kIsGpuBackend || itemCount < kMinItemCount) return;
    rows = batch.counter(Table::kName, output.capacity);
    ranges = batch.scratch<Range>(itemCount);
    const std::vector<ColumnType>& columns = tableType<Table>().columns;
    for (std::size_t c = 0; c < columns.size(); ++c) {
      if (!columns[c].perEvent)
        table.columns[c] = batch.scratch<std::byte>(std::size_t(rows.capacity) * columns[c].bytes);
    }
  }

  View<Table> table;
  Counter rows{};
  Range* ranges = nullptr;  // indexed by item; null if the blocks write directly to the output
};

/// Moves the rows of `staging` to `output` in item order, and sets its offsets. Each event has `partCount` items.
template <class Table>
void commitStagedRows(Batch& batch, const StagingTable<Table>& staging, const GrowingTable<Table>& output,
                      int partCount) {
  const View<Table> table = output.view;
  const int itemCount = table.events * partCount;
  int* starts = batch.scratch<int>(itemCount);
  scan(
      batch, "scan parts", itemCount, output.rows,
      [ranges = staging.ranges] QD_KERNEL(int item) { return ranges[item].size(); },
      [=] QD_KERNEL(int item, int start, int count) {
        starts[item] = start;
        if (item == 0) table.offsets[0] = 0;
        if (item % partCount == partCount - 1) table.offsets[item / partCount + 1] = start + count;
      });
  forEachBlock<256>(batch, "move parts", itemCount, [=] QD_KERNEL(Block & block, int item) {
    const Range range = staging.ranges[item];
    const int start = starts[item];
    block.each(range.size(), [&](int i) {
      RowCopy<Table, View<Table>, View<Table>>{table, staging.table, start + i, range.begin + i}
          .template copyColumnsFrom<0>();
    });
  });
}

}  // namespace quadrille::detail
