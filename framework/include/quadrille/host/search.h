/// @file
/// `search` on the host, which tests one item against a vector of indices at a time.
#pragma once

#include <bit>

#include "quadrille/host/matches.h"

namespace quadrille {

/// An array of `capacity` structs `T` of floats, in the layout that the backend searches fastest. The host stores one
/// array for each field.
template <class T>
class Records {
 public:
  Records(Batch& batch, int capacity) {
    for (float*& field : fields_) field = batch.scratch<float>(capacity);
  }

  QD_DEVICE T operator[](long index) const { return load(index, std::make_index_sequence<kFieldCount>{}); }

  QD_DEVICE void store(long index, const T& value) const {
    const auto values = __builtin_bit_cast(std::array<float, kFieldCount>, value);
    for (std::size_t fieldIndex = 0; fieldIndex < kFieldCount; ++fieldIndex)
      fields_[fieldIndex][index] = values[fieldIndex];
  }

 private:
  static constexpr std::size_t kFieldCount = sizeof(T) / sizeof(float);

  template <std::size_t... FieldIndex>
  QD_DEVICE T load(long index, std::index_sequence<FieldIndex...> /*unused*/) const {
    return {fields_[FieldIndex][index]...};
  }

  float* fields_[kFieldCount]{};
};

/// Collects the matches of the current item of `search`.
class Matches {
 public:
  /// Adds each index in `range` for which `test(index)` is true. `test` may be called for up to 15 indices past
  /// `range.end`, so it must read only arrays at that index. It is vectorised if it is branch-free: use `&` instead of
  /// `&&`.
  template <class Test>
  QD_DEVICE void select(Range range, Test test) {
    // Empty masks are stored too, so that no branch or address depends on `test`.
    for (long first = range.begin; first < range.end; first += kLaneCount) {
      reserve();
      bits_[size_] = detail::computeLaneMask<kLaneCount>([&](long lane) { return test(first + lane); }) &
                     detail::getFirstLanesMask(range.end - first);
      groups_[size_++] = {item_, int(first)};
    }
  }

  /// Adds `match` if `passes` is true.
  QD_DEVICE void addIf(bool passes, int match) {
    reserve();
    groups_[size_] = {item_, match};
    bits_[size_++] = unsigned(passes);
  }

  /// The kernel of `search`, for the items in [0, `count`).
  template <class Find, class AcceptMatches, class Write>
  QD_DEVICE static void run(int count, const Counter& counter, Range* ranges, const Find& find,
                            const AcceptMatches& acceptMatches, const Write& write) {
    constexpr int kGroupsPerChunk = 1024;
    detail::MatchBuffer buffer(counter);
    Matches matches;
    for (int i = 0; i < count;) {
      for (matches.size_ = 0; i < count && matches.size_ < kGroupsPerChunk; ++i) {
        matches.item_ = i;
        find(i, matches);
      }
      const int groupCount = matches.listGroupsWithMatches();
      buffer.reserve(kLaneCount * groupCount);
      for (int g = 0; g < groupCount; ++g) {
        const auto [item, first] = matches.groups_[matches.matchedGroups_[g]];
        const unsigned bits = matches.bits_[matches.matchedGroups_[g]];
        if (!acceptMatches(item, std::popcount(bits))) continue;
        const int begin = buffer.getNextIndex();
        buffer.add(item, first, bits);
        if (ranges != nullptr)
          ranges[item] = {ranges[item].end == 0 ? begin : ranges[item].begin, buffer.getNextIndex()};
      }
      buffer.flush<false>(write);
    }
    buffer.finish();
  }

 private:
  static constexpr int kLaneCount = detail::kIntLaneCount;

  /// The indices of one vector, from `first` on, that were tested for `item`.
  struct Group {
    int item, first;
  };

  QD_DEVICE void reserve() {
    if (__builtin_expect(size_ < capacity_, 1)) return;
    capacity_ = 2 * (size_ + 1);
    groups_.reserve(capacity_);
    bits_.reserve(capacity_ + kLaneCount);
    matchedGroups_.reserve(capacity_ + kLaneCount);
  }

  QD_DEVICE int listGroupsWithMatches() {
    reserve();
    std::fill_n(&bits_[size_], kLaneCount, 0);
    int count = 0;
    for (long first = 0; first < size_; first += kLaneCount) {
      count += detail::storeIndices(
          &matchedGroups_[count], int(first),
          detail::computeLaneMask<kLaneCount>([&](long lane) { return bits_[first + lane] != 0; }));
    }
    return count;
  }

  detail::ThreadArray<Group, 0> groups_;
  detail::ThreadArray<unsigned, 0> bits_;
  detail::ThreadArray<int, 2> matchedGroups_;
  long capacity_ = 0;
  long size_ = 0;
  int item_ = 0;
};

/// Finds the matches of each of `items` with `find(item, matches)`. quadrille/search.h describes the parameters.
template <int ExpectedMatchCount = 4, class Find, class Write, class AcceptMatches = AcceptAllMatches>
void search(Batch& batch, const char* name, Extent items, Counter counter, Range* ranges, Find find, Write write,
            AcceptMatches acceptMatches = {}) {
  detail::launch(batch, name, [=] {
    const int size = items.size();
    if (ranges != nullptr) std::fill_n(ranges, size, Range{});
    Matches::run(size, counter, ranges, find, acceptMatches, write);
  });
}

}  // namespace quadrille
