#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <deque>
#include <vector>

#include "backend/device_pool.h"
#include "batch_data.h"
#include "memory/capacity_estimator.h"

namespace quadrille {

/// The counters that kernels in one memory space update during a batch: the sizes of lists and tables, the overflow
/// flag, the histogram bins and the event digests. It belongs to a stream, and is cleared for each attempt at a batch.
class BatchCounters {
 public:
  /// Allocates the counters of `stream` in `space`, for batches of at most `batchSize` events.
  BatchCounters(const Graph& graph, DevicePool& devices, MemorySpace space, int stream, int batchSize);

  /// Enqueues on `queue` the zeroing of all counters, for a batch of `eventCount` events.
  void clear(Queue& queue, int eventCount);

  /// Returns a counter for the list or table `name` of `module`, which has `capacity` entries. Thread-safe.
  Counter addCounter(int module, const char* name, int capacity);
  /// Declares that `counter` holds the row count of `product`.
  void bindCounterToProduct(int product, const Counter& counter);
  /// Returns `bytes` bytes that `clear` has zeroed, or null if too few are left. It saves a launch. Thread-safe.
  void* tryAllocateZeroed(std::size_t bytes);

  std::int64_t* getBins(int module) const { return findBins(counts_) + binOffsets_[module]; }
  const int* getOverflowFlag() const { return &counts_->overflow; }
  std::uint64_t* getDigests() const { return reinterpret_cast<std::uint64_t*>(digests_.data()); }

  /// Enqueues the copies to the host. With device counters, they must complete before the two functions below.
  void copyToHost(Queue& queue, int eventCount);
  /// Updates `estimators`, by module, for each counter of `batch` that overflowed. Returns whether any did.
  bool recordOverflows(const BatchData& batch, std::deque<CapacityEstimator>& estimators) const;
  /// Stores the row counts, histogram bins and digests in `batch`.
  void addToBatch(BatchData& batch) const;

 private:
  static constexpr int kMaxCounterCount = 255;
  static constexpr std::size_t kMaxZeroedBytes = std::size_t(2) << 20U;

  struct alignas(128) Counts {
    int overflow;
    unsigned long long entries[kMaxCounterCount];
  };
  struct CounterInfo {
    int module, product, capacity;
    const char* name;
  };

  static std::int64_t* findBins(Counts* counts) { return reinterpret_cast<std::int64_t*>(counts + 1); }
  Counts& getHostCounts() const { return hostCounts_ ? *reinterpret_cast<Counts*>(hostCounts_.data()) : *counts_; }

  const Graph& graph_;
  std::vector<std::size_t> binOffsets_;  // by module, followed by the total
  /// The counts, the bins and the zeroed memory are contiguous, so that one fill clears them, and one copy fetches the
  /// first two.
  std::size_t countedBytes_;
  std::size_t zeroedCapacity_, zeroedBytes_ = 0;
  Buffer memory_, digests_, hostCounts_, hostDigests_;
  Counts* counts_;
  std::array<CounterInfo, kMaxCounterCount> counterInfos_{};
  std::atomic<int> counterCount_ = 0;
  std::atomic<std::size_t> requestedZeroedBytes_ = 0;
};

}  // namespace quadrille
