/// @file
/// The run-time description of a table, derived from its declaration.
#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "quadrille/table.h"

namespace quadrille {

struct StorageRules;

/// Hashes `text` with `seed`. The result is the same on every platform and in every release, because stored digests and
/// random numbers depend on it.
QD_EXPORT std::uint64_t hashText(std::uint64_t seed, std::string_view text);

enum class ScalarKind { signedInteger, unsignedInteger, floating, opaque };

struct ColumnType {
  std::string name, unit;
  ScalarKind kind;
  int scalarBytes;
  std::vector<int> shape;  ///< in memory order, slowest dimension first; empty for a scalar
  int bytes;               ///< the size of one value
  bool perEvent;
};

struct QD_EXPORT TableType {
  static constexpr std::size_t kMaxColumns = 48;

  std::string name;
  std::string extends;  ///< the table that has the same rows, if the declaration has `using Extends = ...`
  std::vector<ColumnType> columns;
  std::string refersTo;  ///< the table whose row indices it contains, if the declaration has `using RefersTo = ...`
  /// The `kStorageRules` of the declaration (storage_rules.h), or null.
  const StorageRules& (*getStorageRules)() = nullptr;

  /// Returns a hash that distinguishes different declarations of one table name.
  std::uint64_t hash() const;
  bool hasEventColumns() const;
};

namespace detail {

template <class T>
inline constexpr bool kIsArray = false;
template <class T, std::size_t N>
inline constexpr bool kIsArray<std::array<T, N>> = true;

template <class T>
concept FixedMatrix = T::SizeAtCompileTime > 0;

template <class T>
void describeValue(ColumnType& column) {
  if constexpr (kIsArray<T>) {
    column.shape.push_back(int(std::tuple_size_v<T>));
    describeValue<typename T::value_type>(column);
  } else if constexpr (FixedMatrix<T>) {
    const int outer = T::IsRowMajor ? int(T::RowsAtCompileTime) : int(T::ColsAtCompileTime);
    if (outer > 1) column.shape.push_back(outer);
    column.shape.push_back(int(T::SizeAtCompileTime) / outer);
    describeValue<typename T::Scalar>(column);
  } else if constexpr (std::is_enum_v<T>) {
    describeValue<std::underlying_type_t<T>>(column);
  } else if constexpr (std::is_arithmetic_v<T>) {
    column.kind = std::is_floating_point_v<T> ? ScalarKind::floating
                  : std::is_signed_v<T>       ? ScalarKind::signedInteger
                                              : ScalarKind::unsignedInteger;
    column.scalarBytes = sizeof(T);
  } else {
    static_assert(std::is_trivially_copyable_v<T>,
                  "a column's type must be a number, an array, a matrix or a trivially copyable struct");
    column.shape.push_back(sizeof(T));
  }
}

/// A factory for `makeColumns` that appends the description of each column to `columns`.
struct ColumnDescriber {
  template <class C, std::size_t Index>
  C makeColumn() const {
    columns->push_back({.name = C::kName.chars,
                        .unit = C::kUnit.chars,
                        .kind = ScalarKind::opaque,
                        .scalarBytes = 1,
                        .shape = {},
                        .bytes = sizeof(typename C::Value),
                        .perEvent = C::kPerEvent});
    describeValue<typename C::Value>(columns->back());
    return {};
  }

  std::vector<ColumnType>* columns;
};

template <class Table>
concept ExtendsTable = requires { typename Table::Extends; };

template <class Table>
concept RefersToTable = requires { typename Table::RefersTo; };

template <class Table>
constexpr const char* getTableName() {
  static_assert(requires { Table::kName; }, "a table needs a name: static constexpr auto kName = \"...\";");
  return Table::kName;
}

template <class Table>
TableType describeTable() {
  static_assert(kColumnCount<Table> > 0, "a table needs a Column or an EventColumn, and can have no other member");
  static_assert(kColumnCount<Table> <= TableType::kMaxColumns, "a table has at most 48 columns");
  TableType type{getTableName<Table>(), "", {}};
  if constexpr (ExtendsTable<Table>) type.extends = Table::Extends::kName;
  if constexpr (RefersToTable<Table>) type.refersTo = Table::RefersTo::kName;
  if constexpr (requires { Table::kStorageRules; }) type.getStorageRules = Table::kStorageRules;
  makeColumns<Table>(ColumnDescriber{&type.columns});
  return type;
}

}  // namespace detail

/// Returns the description of `Table`.
template <class Table>
const TableType& tableType() {
  static const TableType kType = detail::describeTable<Table>();
  return kType;
}

}  // namespace quadrille
