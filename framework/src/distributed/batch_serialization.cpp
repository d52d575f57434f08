#include "batch_serialization.h"

#include <algorithm>

#include "quadrille/table/table_layout.h"

namespace quadrille {
namespace {

constexpr int kNoTable = -1;

/// Calls `visit(data, bytes)` for the offsets and for each column.
template <class Visit>
void forEachArray(const TableStorage& table, int rowCount, Visit visit) {
  const TableLayout layout = table.layout();
  visit(layout.offsets, (layout.events + std::size_t(1)) * sizeof(int));
  for (int c = 0; c < layout.columnCount; ++c) visit(layout.columns[c].data, layout.getFilledBytes(c, rowCount));
}

int getRowCountToSend(const Product& product, const TableStorage& table) {
  if (!product.keptOnHost || !table) return kNoTable;
  return product.hostNeed == Product::HostNeed::allColumns ? std::min(table.offsets()[table.events()], table.capacity())
                                                           : 0;
}

void writeResults(wire::Writer& out, const BatchData& batch, const Graph& graph) {
  out(batch.reservation.statuses, batch.digests, batch.totals.size());
  for (const BatchTotals& totals : batch.totals) {
    const auto isOwner = [&](const GraphModule& module) { return module.module.get() == totals.module; };
    out(std::ranges::find_if(graph.modules(), isOwner) - graph.modules().begin(), totals.bins);
  }

  std::vector<int> rowCounts;
  std::size_t bytes = out.bytes.size();
  for (std::size_t p = 0; p < batch.products.size(); ++p) {
    const TableStorage& table = batch.products[p].table[kHost];
    out(batch.products[p].rowCount, rowCounts.emplace_back(getRowCountToSend(graph.products()[p], table)));
    if (rowCounts[p] != kNoTable) bytes += TableStorage::computeBufferBytes(table.type(), table.events(), rowCounts[p]);
  }
  out.bytes.reserve(bytes + out.bytes.size());
  for (std::size_t p = 0; p < rowCounts.size(); ++p) {
    if (rowCounts[p] == kNoTable) continue;
    forEachArray(batch.products[p].table[kHost], rowCounts[p],
                 [&](const void* data, std::size_t size) { out.raw(data, size); });
  }
}

void readResults(wire::Reader& in, BatchData& batch, const Graph& graph, CachingAllocator& memory) {
  in(batch.reservation.statuses, batch.digests);
  if (!batch.reservation.statuses.empty()) batch.sourceMask[kHost] = batch.reservation.statuses.data();
  batch.totals.resize(in.take<std::size_t>());
  for (BatchTotals& totals : batch.totals) {
    totals.module = graph.modules().at(in.take<std::ptrdiff_t>()).module.get();
    in(totals.bins);
  }

  std::vector<int> rowCounts(batch.products.size());
  for (std::size_t p = 0; p < rowCounts.size(); ++p) in(batch.products[p].rowCount, rowCounts[p]);
  for (std::size_t p = 0; p < rowCounts.size(); ++p) {
    if (rowCounts[p] == kNoTable) continue;
    const TableType& type = *graph.products()[p].port->type;
    TableStorage& table = batch.products[p].table[kHost];
    table = {type, batch.getEventCount(), rowCounts[p],
             memory.allocate(TableStorage::computeBufferBytes(type, batch.getEventCount(), rowCounts[p]), 0)};
    forEachArray(table, rowCounts[p], [&](void* data, std::size_t size) { in.raw(data, size); });
  }
}

}  // namespace

void writeBatch(wire::Writer& out, const BatchData& batch, const Graph& graph) {
  out(batch.firstInputIndex, batch.getEventCount(), batch.rerunCount, batch.outOfMemoryCount);
  writeResults(out, batch, graph);
}

std::unique_ptr<BatchData> readBatch(wire::Reader& in, const Graph& graph, CachingAllocator& memory) {
  const auto inputIndex = in.take<std::int64_t>();
  auto batch = std::make_unique<BatchData>(0, inputIndex, Source::Reservation{in.take<int>()}, graph.products().size());
  in(batch->rerunCount, batch->outOfMemoryCount);
  readResults(in, *batch, graph, memory);
  return batch;
}

}  // namespace quadrille
