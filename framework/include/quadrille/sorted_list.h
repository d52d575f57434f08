/// @file
/// `SortedList` and `makeSorted`, which make a table from entries that kernels find in unspecified order.
#pragma once

#include <cstdint>

#include "quadrille/kernels.h"

namespace quadrille {

/// A list of 64-bit keys, each of which belongs to an event. It suits rare entries, because every event that has an
/// entry reads the entire list.
struct SortedList {
  struct Entry {
    std::uint64_t key;
    int event;
  };

  struct Work {
    Arena& arena;
    int size;
    std::uint64_t* keys = arena.take<std::uint64_t>(size);
  };

  /// An empty list, with `name` and `capacityEstimate` as for `List`.
  SortedList(Batch& batch, const char* name, double capacityEstimate)
      : entries(batch, name, capacityEstimate), counts(batch.zeroed<int>(batch.events())) {}

  /// Appends `key` for `event`.
  QD_DEVICE void push(int event, std::uint64_t key) const {
    if (const int index = claim(entries.counter); index >= 0) store(index, event, key);
  }

  /// Stores `key` for `event` at an `index` that was claimed from `entries.counter`.
  QD_DEVICE void store(int index, int event, std::uint64_t key) const {
    entries[index] = {key, event};
    atomic::add(counts[event], 1);
  }

  List<Entry> entries;
  int* counts;
};

/// Makes `output` with a row for each entry of `list`, in ascending key order within each event. `write(rows, row,
/// key)` fills a row.
template <class Table, class Write>
View<Table> makeSorted(Batch& batch, const Output<Table>& output, SortedList list, Write write) {
  using Work = SortedList::Work;
  const auto sort = [=] QD_KERNEL(Block & block, Part<Table> & part) {
    const int count = block.read(list.counts[part.event]);
    if (count == 0) return;
    block.with<Work>(count, [&](const Work& work) {
      block.each(list.entries.size(), [&](int i) {
        const SortedList::Entry entry = list.entries[i];
        if (entry.event == part.event) work.keys[atomic::add(list.counts[part.event], -1) - 1] = entry.key;
      });
      block.sort(work.keys, count);
      part.append(block, count,
                  [&](Rows<Table> rows) { block.each(count, [&](int i) { write(rows, i, work.keys[i]); }); });
    });
  };
  return makeByBlocks<256, 8192>(batch, output, list.entries.capacity(), 1, sort);
}

}  // namespace quadrille
