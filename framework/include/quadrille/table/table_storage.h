/// @file
/// The storage of a table.
#pragma once

#include <cstddef>
#include <cstdint>

#include "quadrille/backend/allocator.h"
#include "quadrille/table.h"
#include "quadrille/table/table_type.h"

namespace quadrille {

struct TableLayout;

/// A table of any type in one buffer: first its *header* (the offsets and the per-event columns), then the row columns.
class QD_EXPORT TableStorage {
 public:
  TableStorage() = default;
  /// Requires a `buffer` of at least `computeBufferBytes(type, eventCount, capacity)` bytes.
  /// `type` must outlive the table.
  TableStorage(const TableType& type, int eventCount, int capacity, Buffer buffer);

  /// Returns the buffer size for a table of `type` with `eventCount` events and `capacity` rows.
  static std::size_t computeBufferBytes(const TableType& type, int eventCount, int capacity);
  std::size_t getHeaderBytes() const { return computeBufferBytes(*type_, events_, 0); }

  explicit operator bool() const { return bool(buffer_); }
  const TableType& type() const { return *type_; }
  const Buffer& buffer() const { return buffer_; }
  int events() const { return events_; }
  int capacity() const { return capacity_; }
  int* offsets() const { return reinterpret_cast<int*>(buffer_.data()); }

  /// Returns the type-erased layout, in which `mask` hides events.
  TableLayout layout(const std::uint32_t* mask = nullptr) const;

  /// Returns a view in which `mask` hides events. Requires that `type()` describes `Table`.
  template <class Table>
  View<Table> view(const std::uint32_t* mask = nullptr) const {
    View<Table> view{{offsets(), mask, events_, capacity_}};
    findColumns(view.columns);
    return view;
  }

  /// Queues a copy of the header and the first `rowCount` rows to `destination` on `queue`. Requires that this table is
  /// in host memory, and that `destination` has the same type and event count.
  void copyTo(const TableStorage& destination, int rowCount, Queue& queue) const;

 private:
  void findColumns(void** columns) const;

  const TableType* type_ = nullptr;
  int events_ = 0, capacity_ = 0;
  Buffer buffer_;
};

}  // namespace quadrille
