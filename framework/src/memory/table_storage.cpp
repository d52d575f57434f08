#include "quadrille/table/table_storage.h"

#include <algorithm>
#include <string_view>

#include "quadrille/backend/device.h"
#include "quadrille/table/table_layout.h"

namespace quadrille {
namespace {

/// Calls `visit(column index, byte offset)` for each column, and returns the size of the table in bytes.
template <class Visit>
std::size_t layOutColumns(const TableType& type, int eventCount, int capacity, Visit visit) {
  constexpr std::size_t kAlignment = 128;
  std::size_t end = (eventCount + std::size_t(1)) * sizeof(int);
  for (const bool perEvent : {true, false}) {
    for (std::size_t c = 0; c < type.columns.size(); ++c) {
      if (type.columns[c].perEvent != perEvent) continue;
      const std::size_t start = (end + kAlignment - 1) / kAlignment * kAlignment;
      visit(c, start);
      end = start + std::size_t(perEvent ? eventCount : capacity) * type.columns[c].bytes;
    }
  }
  return end;
}

}  // namespace

std::uint64_t hashText(std::uint64_t seed, std::string_view text) {
  for (const char character : text) seed = mixBits(seed + static_cast<unsigned char>(character));
  return mixBits(seed + text.size());
}

void detail::throwOutOfBounds(const char* what, const char* name, long index, long size) {
  throw Error(std::string(what) + " " + std::to_string(index) + " of '" + name + "' is out of bounds: there are " +
              std::to_string(size));
}

std::uint64_t TableType::hash() const {
  std::uint64_t hash = hashText(0, name);
  for (const ColumnType& column : columns) {
    hash = hashText(hashText(hash, column.name), column.unit);
    for (const int number : {int(column.kind), column.scalarBytes, int(column.perEvent)}) hash = mixBits(hash + number);
    for (const int extent : column.shape) hash = mixBits(hash + extent);
  }
  return hash;
}

bool TableType::hasEventColumns() const {
  return std::ranges::any_of(columns, [](const ColumnType& column) { return column.perEvent; });
}

TableStorage::TableStorage(const TableType& type, int eventCount, int capacity, Buffer buffer)
    : type_(&type), events_(eventCount), capacity_(capacity), buffer_(std::move(buffer)) {}

std::size_t TableStorage::computeBufferBytes(const TableType& type, int eventCount, int capacity) {
  return layOutColumns(type, eventCount, capacity, [](std::size_t, std::size_t) {});
}

void TableStorage::findColumns(void** columns) const {
  layOutColumns(*type_, events_, capacity_,
                [&](std::size_t c, std::size_t start) { columns[c] = buffer_.data() + start; });
}

TableLayout TableStorage::layout(const std::uint32_t* mask) const {
  TableLayout layout{{offsets(), mask, events_, capacity_}, hashText(0, type_->name), int(type_->columns.size())};
  layOutColumns(*type_, events_, capacity_, [&](std::size_t c, std::size_t start) {
    const ColumnType& column = type_->columns[c];
    layout.columns[c] = {buffer_.data() + start, hashText(layout.salt, column.name), column.bytes,
                         short(column.scalarBytes), column.perEvent};
  });
  return layout;
}

void TableStorage::copyTo(const TableStorage& destination, int rowCount, Queue& queue) const {
  if (rowCount == capacity_ && rowCount == destination.capacity_) {
    queue.copy(destination.buffer_.data(), buffer_.data(), computeBufferBytes(*type_, events_, rowCount));
    return;
  }
  queue.copy(destination.buffer_.data(), buffer_.data(), getHeaderBytes());
  if (rowCount == 0) return;
  void* from[TableType::kMaxColumns]{};
  void* to[TableType::kMaxColumns]{};
  findColumns(from);
  destination.findColumns(to);
  for (std::size_t c = 0; c < type_->columns.size(); ++c) {
    if (!type_->columns[c].perEvent) queue.copy(to[c], from[c], std::size_t(rowCount) * type_->columns[c].bytes);
  }
}

}  // namespace quadrille
