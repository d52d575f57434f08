#pragma once

#include <atomic>
#include <cstdint>
#include <exception>
#include <map>
#include <memory>
#include <vector>

#include "graph/plan.h"
#include "stopwatch.h"
#include "totals.h"

namespace quadrille {

/// A batch and its products, from the source's reservation until it is committed.
struct BatchData {
  struct Slot {
    PerMemorySpace<TableStorage> table;
    PerMemorySpace<std::atomic<int>> referenceCounts;
    std::int64_t rowCount = 0;
  };

  BatchData(std::int64_t sequence, std::int64_t firstInputIndex, Source::Reservation reservation,
            std::size_t productCount)
      : sequence(sequence),
        firstInputIndex(firstInputIndex),
        reservation(std::move(reservation)),
        products(productCount) {}

  int getEventCount() const { return reservation.events; }

  bool canBeSplit() const { return !reservation.data || reservation.entryBytes > 0; }
  /// Returns a batch without results for `count` events from `first` on. A proper part requires `canBeSplit()`.
  std::unique_ptr<BatchData> makePart(int first, int count) const;

  /// Drops one reference to the table of `product` in `space`, and frees the table after the last.
  void release(int product, MemorySpace space) {
    if (--products[product].referenceCounts[space] == 0) products[product].table[space] = {};
  }

  std::uint32_t* getMaskBits(int product, MemorySpace space) const {
    return products[product].table[space].view<EventMask>().slice(0, 0, 0)->bits.data;
  }

  std::int64_t sequence;  // the number of events that its supplier reserved before it
  std::int64_t firstInputIndex;
  Source::Reservation reservation;
  std::vector<Slot> products;
  std::vector<std::uint64_t> digests;  // by event, if the job computes them
  std::vector<BatchTotals> totals;
  /// The reservation's statuses, or null. They are the mask of a module that has no other.
  PerMemorySpace<const std::uint32_t*> sourceMask{};
  /// Set if the batch has run out of memory, and therefore has no results.
  std::exception_ptr outOfMemoryError;
  int rerunCount = 0, outOfMemoryCount = 0;
  bool wasFinished = false;  // a finished batch is rerun if an earlier one needs its memory
  Stopwatch sinceReservation;
};

using BatchesBySequence = std::map<std::int64_t, std::unique_ptr<BatchData>>;

}  // namespace quadrille
