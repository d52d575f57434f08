/// @file
/// Table declarations, and the views through which kernels and host code access tables.
///
///     struct Jets {
///       static constexpr auto kName = "jets";
///       Column<float, "pt", "GeV"> pt;
///       EventColumn<int, "seeds"> seeds;
///     };
#pragma once

#include <cstddef>
#include <cstdint>
#include <type_traits>
#include <utility>

#include "quadrille/portable.h"
#include "quadrille/table/bounds_check.h"

namespace quadrille {

/// A string literal as a template argument.
template <std::size_t N>
struct Text {
  constexpr Text(const char (&text)[N]) {  // NOLINT(google-explicit-constructor)
    for (std::size_t i = 0; i < N; ++i) chars[i] = text[i];
  }
  char chars[N]{};
};

/// One value for each row: a number, a `std::array` of numbers or a fixed-size Eigen matrix.
template <class T, Text Name, Text Unit = "">
struct Column {
  using Value = T;
  static constexpr auto kName = Name;
  static constexpr auto kUnit = Unit;
  static constexpr bool kPerEvent = false;

  QD_PORTABLE T& operator[](long row) { return data[checkRow(row)]; }
  QD_PORTABLE const T& operator[](long row) const { return data[checkRow(row)]; }

  /// Returns `row`. A checked build first verifies that it is in [0, `rowCount`).
  QD_PORTABLE long checkRow(long row) const {
#ifdef QUADRILLE_CHECKED
    if (row < 0 || row >= rowCount) {
      constexpr auto kNameCopy = Name;  // device code cannot take the address of a host constant
      detail::checkBounds("row", kNameCopy.chars, row, rowCount);
    }
#endif
    return row;
  }

  T* data;
#ifdef QUADRILLE_CHECKED
  long rowCount;
#endif
};

/// One value for each event, accessed with `*` or `->`. It is initialised to zero.
template <class T, Text Name, Text Unit = "">
struct EventColumn {
  using Value = T;
  static constexpr auto kName = Name;
  static constexpr auto kUnit = Unit;
  static constexpr bool kPerEvent = true;

  QD_PORTABLE T& operator*() { return *data; }
  QD_PORTABLE const T& operator*() const { return *data; }
  QD_PORTABLE T* operator->() { return data; }
  QD_PORTABLE const T* operator->() const { return data; }

  T* data;
#ifdef QUADRILLE_CHECKED
  long rowCount;  // unused; `kColumnCount` requires the same size as a `Column`
#endif
};

/// The number of columns of `Table`. All column types have the same size.
template <class Table>
inline constexpr std::size_t kColumnCount = sizeof(Table) / sizeof(Column<int, "">);

namespace detail {

/// Converts to the type of the column that it initialises, which makes that type available to `factory`.
template <class Factory, std::size_t Index>
struct ColumnProbe {
#ifdef __NVCC__
#pragma nv_exec_check_disable  // `factory` may be host-only or device-only
#endif
  template <class C>
  QD_PORTABLE operator C() const {  // NOLINT(google-explicit-constructor)
    static_assert(
        requires { C::kPerEvent; }, "a table's members are Column<TYPE, \"name\"> or EventColumn<TYPE, \"name\">");
    return factory.template makeColumn<C, Index>();
  }

  const Factory& factory;
};

template <class Table, class Factory, std::size_t... Indices>
QD_PORTABLE Table makeColumns(const Factory& factory, std::index_sequence<Indices...> /*indices*/) {
  return {ColumnProbe<Factory, Indices>{factory}...};
}

/// Column reflection: initialises each column of a `Table`, in declaration order, with the result of
/// `factory.makeColumn<C, Index>()`, where `C` is the column's type and `Index` its position.
template <class Table, class Factory>
QD_PORTABLE Table makeColumns(const Factory& factory) {
  return makeColumns<Table>(factory, std::make_index_sequence<kColumnCount<Table>>{});
}

}  // namespace detail

/// Consecutive rows of one event, indexed from 0: `hits->x[i]` for `i < hits.size()`.
template <class Table>
class Rows {
 public:
  using Columns = std::remove_const_t<Table>;

  QD_PORTABLE Rows(const Columns& columns, int first, int size) : columns_(columns), first_(first), size_(size) {}

  QD_PORTABLE Table* operator->() const { return &columns_; }
  QD_PORTABLE int size() const { return size_; }
  /// The index of row 0 within the batch.
  QD_PORTABLE int first() const { return first_; }

 private:
  mutable Columns columns_;
  int first_, size_;
};

/// The row range of each event of a batch in a table.
struct EventRanges {
  int* offsets = nullptr;               ///< `events + 1` row indices
  const std::uint32_t* mask = nullptr;  ///< a non-zero entry hides its event; null if no event can be hidden
  int events = 0;                       ///< the event count
  int capacity = 0;                     ///< in rows; known on the host, unlike the number of filled rows

  /// Returns whether `event` was rejected or has failed.
  QD_PORTABLE bool hides(int event) const { return mask != nullptr && mask[event] != 0; }
  /// Returns the row count of `event`, or 0 if it is hidden.
  QD_PORTABLE int getRowCount(int event) const { return hides(event) ? 0 : offsets[event + 1] - offsets[event]; }

  /// Returns the event that contains the row `batchRow`. Requires `batchRow` in [0, `offsets[events]`).
  QD_PORTABLE int findEvent(int batchRow) const {
    int low = 0;
    for (int span = events; span > 1; span -= span / 2) low += offsets[low + span / 2] <= batchRow ? span / 2 : 0;
    return low;
  }
};

/// A table for the events of one batch. It is cheap to copy, and kernels capture it by value.
template <class Table>
struct View : EventRanges {
  void* columns[kColumnCount<Table>]{};

  /// Returns the rows of `event`, which must be in [0, `events`). A hidden event has no rows.
  QD_PORTABLE Rows<Table> operator[](int event) const {
#ifdef QUADRILLE_CHECKED
    detail::checkBounds("event", "the batch", event, events);
#endif
    return slice(event, offsets[event], getRowCount(event));
  }

  /// Returns the rows of all events, including hidden events, indexed within the batch.
  QD_PORTABLE Rows<Table> all() const { return slice(0, 0, offsets[events]); }

  /// Returns `size` rows from the batch row `first`, with the per-event columns of `event`.
  QD_PORTABLE Rows<Table> slice(int event, int first, int size) const {
    // If only the table's header was copied to the host, its capacity is less than its row count.
    const int accessibleRowCount = size < capacity - first ? size : capacity > first ? capacity - first : 0;
    return {detail::makeColumns<std::remove_const_t<Table>>(SliceFactory{columns, event, first, accessibleRowCount}),
            first, size};
  }

 private:
  struct SliceFactory {
    template <class C, std::size_t Index>
    QD_PORTABLE C makeColumn() const {
      C column{static_cast<C::Value*>(columns[Index]) + (C::kPerEvent ? event : firstRow)};
      if constexpr (detail::kIsChecked) column.rowCount = rowCount;
      return column;
    }

    void* const* columns;
    long event, firstRow, rowCount;
  };
};

}  // namespace quadrille
