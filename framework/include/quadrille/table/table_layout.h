/// @file
/// Type-erased tables, for copies and digests of any table on any device.
#pragma once

#include <cstddef>
#include <cstdint>

#include "quadrille/table.h"
#include "quadrille/table/table_type.h"

namespace quadrille {

/// The finaliser of SplitMix64: a bijection in which every bit of `x` affects every bit of the result.
QD_PORTABLE constexpr std::uint64_t mixBits(std::uint64_t x) {
  x = (x ^ (x >> 30U)) * 0xbf58476d1ce4e5b9ULL;
  x = (x ^ (x >> 27U)) * 0x94d049bb133111ebULL;
  return x ^ (x >> 31U);
}

/// Returns the digest term for `value` at `index` of the sequence that `salt` identifies.
QD_PORTABLE constexpr std::uint64_t computeDigestTerm(std::uint64_t salt, std::uint64_t index, std::uint64_t value) {
  return mixBits(mixBits(salt + index * 0x9e3779b97f4a7c15ULL) + value);
}

/// The address and element size of a column.
struct ColumnLayout {
  std::byte* data;
  std::uint64_t salt;
  int bytes;  ///< the size of one value
  short scalarBytes;
  bool perEvent;

  /// Sums the digest terms of the scalars `start`, `start + step`, ... below `count`, indexed from the scalar `first`.
  template <class Bits>
  QD_PORTABLE std::uint64_t sumDigestTerms(long first, long count, int start, int step) const {
    const Bits* scalars = reinterpret_cast<const Bits*>(data) + first;
    std::uint64_t sum = 0;
    for (long i = start; i < count; i += step) sum += computeDigestTerm(salt, i, scalars[i]);
    return sum;
  }
};

/// The event ranges and column addresses of a table.
struct TableLayout : EventRanges {
  std::uint64_t salt = 0;
  int columnCount = 0;
  ColumnLayout columns[TableType::kMaxColumns]{};

  /// Returns the size in bytes of the filled part of `column`, limited to `maxRowCount` rows.
  QD_PORTABLE std::size_t getFilledBytes(int column, int maxRowCount) const {
    const int rowCount = offsets[events] < maxRowCount ? offsets[events] : maxRowCount;
    return std::size_t(columns[column].perEvent ? events : rowCount) * columns[column].bytes;
  }

  /// Returns the part of the digest of `event` that is assigned to `worker` of `workerCount`. The digest is the sum of
  /// the parts. A row count of 0 adds no term, because a hidden event is stored without rows.
  QD_PORTABLE std::uint64_t computePartialDigest(int event, int worker, int workerCount) const {
    if (hides(event)) return 0;
    std::uint64_t sum = worker == 0 && getRowCount(event) > 0 ? computeDigestTerm(salt, 0, getRowCount(event)) : 0;
    for (int c = 0; c < columnCount; ++c) {
      const ColumnLayout column = columns[c];
      const long scalars = column.bytes / column.scalarBytes;
      const long first = scalars * (column.perEvent ? event : offsets[event]);
      const long count = scalars * (column.perEvent ? 1 : getRowCount(event));
      sum += column.scalarBytes == 1   ? column.sumDigestTerms<std::uint8_t>(first, count, worker, workerCount)
             : column.scalarBytes == 2 ? column.sumDigestTerms<std::uint16_t>(first, count, worker, workerCount)
             : column.scalarBytes == 4 ? column.sumDigestTerms<std::uint32_t>(first, count, worker, workerCount)
                                       : column.sumDigestTerms<std::uint64_t>(first, count, worker, workerCount);
    }
    return sum;
  }
};

}  // namespace quadrille
