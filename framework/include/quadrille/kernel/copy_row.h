/// @file
/// `copyRow`, which copies a row between tables of one type. Include quadrille/kernels.h instead of this header.
#pragma once

#include <array>
#include <bit>
#include <cstddef>
#include <type_traits>
#include <utility>

#include "quadrille/table.h"

namespace quadrille {
namespace detail {

/// Returns the element at the batch-wide index `row` of column `Index`, whose type is `C`.
template <class C, std::size_t Index, class Table>
QD_PORTABLE auto& getElement(const View<Table>& table, long row) {
  return static_cast<C::Value*>(table.columns[Index])[row];
}

/// Returns the element `row` of column `Index`, whose type is `C`. All column types have the same layout.
template <class C, std::size_t Index, class Table>
QD_PORTABLE auto& getElement(const Rows<Table>& rows, long row) {
  return std::bit_cast<std::array<C, kColumnCount<Table>>>(*rows.operator->())[Index][row];
}

/// Copies one row of `Table` from `source` to `target`, each of which is a `View` or `Rows`.
template <class Table, class Target, class Source>
struct RowCopy {
  /// A factory for `makeColumns` that copies the element of column `SelectedIndex`. The later columns are copied
  /// between its load and its store, so that all loads are in flight together.
  template <std::size_t SelectedIndex>
  struct ColumnCopier {
    template <class C, std::size_t Index>
    QD_PORTABLE C makeColumn() const {
      if constexpr (Index == SelectedIndex && C::kPerEvent) {
        copy.template copyColumnsFrom<Index + 1>();
      } else if constexpr (Index == SelectedIndex) {
        const typename C::Value value = getElement<C, Index>(copy.source, copy.sourceRow);
        copy.template copyColumnsFrom<Index + 1>();
        getElement<C, Index>(copy.target, copy.targetRow) = value;
      }
      return {};
    }

    const RowCopy& copy;
  };

  template <std::size_t Index>
  QD_PORTABLE void copyColumnsFrom() const {
    if constexpr (Index < kColumnCount<Table>) makeColumns<Table>(ColumnCopier<Index>{*this});
  }

  const Target& target;
  const Source& source;
  long targetRow, sourceRow;
};

}  // namespace detail

/// Copies every `Column` of row `sourceRow` of `source` to row `targetRow` of `target`, in a kernel or in host code. It
/// does not copy an `EventColumn`. Requires both rows to exist.
template <class Table, class SourceTable>
QD_PORTABLE void copyRow(const Rows<Table>& target, long targetRow, const Rows<SourceTable>& source, long sourceRow) {
  static_assert(std::is_same_v<Table, std::remove_const_t<SourceTable>>,
                "target must be writable, and have the same table type as source");
  detail::RowCopy<Table, Rows<Table>, Rows<SourceTable>>{target, source, targetRow, sourceRow}
      .template copyColumnsFrom<0>();
}

}  // namespace quadrille
