/// @file
/// `Block` and `forEachBlock` on the host, where one thread runs each step as a loop. The comments apply to all
/// backends.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <memory>
#include <vector>

#include "quadrille/host/launch.h"
#include "quadrille/kernel/arena.h"
#include "quadrille/kernel/block_concept.h"

namespace quadrille {

/// Whether kernels are being compiled for a GPU.
inline constexpr bool kIsGpuBackend = false;

/// The state with which the `itemCount` blocks of a kernel claim consecutive ranges of `counter` in item order. See
/// `Block::claimInOrder`.
struct ScanTileState {
  ScanTileState(Batch& /*batch*/, const Counter& counter, int /*itemCount*/) : counter(counter) {}

  Counter counter;
};

/// Computes minima, and the sum of the weights at each minimum. See `Block::eachOffering`.
struct MinSumReducer {
  /// After the step, `minimum` is the minimum of all `value`s, and `sum` is the sum of the `weight`s that were passed
  /// with that value. Initialise `minimum` above every `value`, and `sum` to 0. `mayBeMinimum` may be false only if
  /// another call passes a value that is not greater than `value`.
  QD_DEVICE void updateMinAndSum(int& minimum, std::uint32_t& sum, int value, std::uint32_t weight,
                                 bool /*mayBeMinimum*/) const {
    const int previous = minimum;
    sum = (sum & -std::uint32_t(value >= previous)) + (weight & -std::uint32_t(value <= previous));
    minimum = value < previous ? value : previous;
  }

  bool isFirstCall = true;
};

/// The threads that process one item together, in steps. Each step ends with a barrier. Every thread runs the code
/// between the steps, so that code must be uniform across the threads, and must not write memory.
class Block {
 public:
  /// Returns whether the item is deferred to a second launch with `HeavyThreads` threads in a block, which restarts it.
  /// The body must then return. That happens only on a GPU, if `HeavyThreads` is not 0 and steps of `count` indices are
  /// too long for this block. Call it before the body writes anything.
  QD_DEVICE bool passesOn(int /*count*/) const { return false; }

  /// Calls `body(i)` for each i in [0, `count`), in unspecified order.
  template <class Body>
  QD_DEVICE void each(int count, Body body) const {
    for (int i = 0; i < count; ++i) body(i);
  }

  /// As `each`, for a `body` in which adjacent indices update the same address. The host interleaves four quarters of
  /// [0, `count`), to break the store-to-load dependency between those updates.
  template <class Body>
  QD_DEVICE void eachUpdating(int count, Body body) const {
    constexpr int kPartCount = 4;
    const long size = count / kPartCount;
    for (long i = 0; i < size; ++i) unrollLoop<kPartCount>([&](int part) { body(i + part * size); });
    for (long i = kPartCount * size; i < count; ++i) body(i);
  }

  /// As `eachUpdating`, but calls `body(i, reducer)` with a `MinSumReducer`. A GPU calls `body` twice for each i, so
  /// any other side effect must be conditional on `reducer.isFirstCall`.
  template <class Body>
  QD_DEVICE void eachOffering(int count, Body body) const {
    eachUpdating(count, [&](long i) { body(i, MinSumReducer{}); });
  }

  /// As `each`, vectorised on the host. `body` must have no atomics and no loops of unknown length, and no index may
  /// read what another writes.
  template <class Body>
  QD_DEVICE void eachVectorised(int count, Body body) const {
    long first = 0;
    for (; first + kChunkSize <= count; first += kChunkSize) runChunk(first, body);
#pragma omp simd
    for (long i = first; i < count; ++i) body(i);
  }

  /// For each segment in [0, `segmentCount`), `prepare(segment)` returns a `std::pair` of a count and a body, which is
  /// called as by `eachVectorised`. It is tuned for short segments.
  template <class Prepare>
  QD_DEVICE void eachSegment(int segmentCount, Prepare prepare) const {
    for (int segment = 0; segment < segmentCount; ++segment) {
      const auto [count, body] = prepare(segment);
      runShortLoop(count, body);
    }
  }

  /// Calls `body(i)` for each i in [0, `count`) for which `test(i)` is true. The host vectorises `test`. It is tuned
  /// for tests that few indices pass.
  template <class Test, class Body>
  QD_DEVICE void eachWhere(int count, Test test, Body body) const {
    constexpr int kBitCount = 32;
    int first = 0;
    for (; first + kBitCount <= count; first += kBitCount) {
      unsigned passMask = detail::computeLaneMask<kBitCount>([&](long bit) { return test(first + bit); });
      // std::countr_zero changes the code that g++ generates for the tuned kernels.
      for (; passMask != 0; passMask &= passMask - 1) body(first + __builtin_ctz(passMask));
    }
    for (; first < count; ++first) {
      if (test(first)) body(first);
    }
  }

  /// Calls `body()` on one thread.
  template <class Body>
  QD_DEVICE void once(Body body) const {
    body();
  }

  /// Hints that later steps read `count` consecutive `values`. The host leaves that to its hardware prefetcher.
  template <class T>
  QD_DEVICE void prefetch(const T* /*values*/, int /*count*/) const {}

  /// Hints that a later step reads `*getAddress(i)` for each i in [0, `count`). A GPU ignores it, because its other
  /// threads hide the latency.
  template <class GetAddress>
  QD_DEVICE void prefetchEach(int count, GetAddress getAddress) const {
    for (long i = 0; i < count; ++i) __builtin_prefetch(getAddress(i), 0, 2);
  }

  /// Equivalent to `eachVectorised(count, body)` followed by `prefetchEach(count, getAddress)`. The host interleaves
  /// them in chunks, so that the loads overlap with `body`.
  template <class Body, class GetAddress>
  QD_DEVICE void eachPrefetching(int count, Body body, GetAddress getAddress) const {
    long first = 0, prefetchedCount = 0;
    for (; first + kChunkSize <= count; first += kChunkSize) {
      runChunk(first, body);
      if (first == 0) continue;
#pragma GCC unroll 32
      for (long k = 0; k < kChunkSize; ++k) __builtin_prefetch(getAddress(prefetchedCount + k), 0, 2);
      prefetchedCount = first;
    }
    eachVectorised(int(count - first), [&](long i) { body(first + i); });
    prefetchEach(int(count - prefetchedCount), [&](long i) { return getAddress(prefetchedCount + i); });
  }

  /// Returns `variable` to all threads, before the next step can modify it.
  template <class T>
  QD_DEVICE T read(const T& variable) const {
    return variable;
  }

  /// Calls `test(i)` for every i in [0, `count`), and returns whether any call returned true.
  template <class Test>
  QD_DEVICE bool any(int count, Test test) const {
    bool hasPassed = false;
    eachUpdating(count, [&](long i) { hasPassed |= test(i); });
    return hasPassed;
  }

  /// Returns the first i in [0, `count`) for which `test(i)` is true, or `count` if there is none. `test` must be true
  /// for every index after that one.
  template <class Test>
  QD_DEVICE int firstWhere(int count, Test test) const {
    return quadrille::firstWhere({0, count}, test);
  }

  /// Exclusive prefix sum: calls `store(i, sum of getValue(j) for j < i)` for each i in [0, `count`), and returns the
  /// total. `getValue(i)` may be called twice.
  template <class GetValue, class Store>
  QD_DEVICE int scan(int count, GetValue getValue, Store store) const {
    int sum = 0;
    for (int i = 0; i < count; ++i) {
      const int term = getValue(i);
      store(i, sum);
      sum += term;
    }
    return sum;
  }

  /// Stores each i in [0, `count`) for which `test(i)` is true in `indices`, in ascending order, and returns their
  /// count. `indices` must have `count` elements. `test(i)` may be called twice, and must not read `indices`.
  template <class Test>
  QD_DEVICE int keep(int count, Test test, int* indices) const {
    long size = 0;
    for (int i = 0; i < count; ++i) {
      indices[size] = i;
      size += long(test(i));
    }
    return int(size);
  }

  /// Sorts the `count` elements of `keys` in ascending order.
  QD_DEVICE void sort(std::uint64_t* keys, int count) const { std::sort(keys, keys + count); }

  /// Calls `body(Work{arena, size})`, where `Work` allocates uninitialised arrays of any length from the `Arena`. On a
  /// GPU they are in shared memory if they fit, and otherwise in device memory; if that overflows, `body` is not called
  /// and the batch is rerun. Calls may be nested to a depth of 3.
  template <class Work, class Size, class Body>
  QD_DEVICE void with(Size size, Body body) {
    std::vector<CacheLine>& memory = scratch_.at(depth_++);
    if (memory.empty()) memory.resize(1);  // the sizing pass needs a valid base address
    Arena sizingArena{memory.front().bytes};
    (void)Work{sizingArena, size};
    const std::size_t lineCount = (sizingArena.usedBytes + kVectorSlack) / sizeof(CacheLine);
    if (lineCount > memory.size()) memory = std::vector<CacheLine>(2 * lineCount);
    Arena arena{memory.front().bytes};
    body(Work{arena, size});
    --depth_;
  }

  /// Claims `count` consecutive entries of `counter` for the block, and returns the index of the first. The caller must
  /// not write at or beyond `counter.capacity`.
  QD_DEVICE long claim(const Counter& counter, int count) const {
    const auto start = long(atomic::add<unsigned long long>(*counter.count, count));
    if (start + count > counter.capacity) atomic::setFlag(*counter.overflow);
    return start;
  }

  /// As `claim`, but the `count` entries directly follow those of `item` − 1. Every item must call it exactly once.
  QD_DEVICE long claimInOrder(const ScanTileState& tileState, int /*item*/, int count) const {
    return claim(tileState.counter, count);
  }

 private:
  static constexpr int kChunkSize = 32;

  /// Calls `body` for `kChunkSize` indices from `first`. The instructions of two vectors are interleaved, to hide the
  /// latency of a long `body`. g++ does so only in a loop that also stores values of half the width.
  template <class Body>
  QD_DEVICE static void runChunk(long first, const Body& body) {
    std::array<std::uint16_t, kChunkSize> halfWidth;
#pragma omp simd
    for (long k = 0; k < kChunkSize; ++k) {
      body(first + k);
      halfWidth[k] = std::uint16_t(first);
    }
    asm("" : : "m"(halfWidth));
  }

  /// `eachVectorised` for a small `count`. Masking avoids the remainder loops, which would dominate the time.
  template <class Body>
  QD_DEVICE void runShortLoop(int count, Body body) const {
#ifdef __AVX512BW__
    for (long first = 0; first < count; first += kChunkSize) {
      const int left = int(count - first);
#pragma omp simd
      for (int k = 0; k < kChunkSize; ++k) {
        if (k < left) body(first + k);
      }
    }
#else
    eachVectorised(count, body);
#endif
  }

  struct alignas(Arena::kAlignment) CacheLine {
    std::byte bytes[Arena::kAlignment];
  };
  static_assert(kVectorSlack % sizeof(CacheLine) == 0);
  using Scratch = std::array<std::vector<CacheLine>, 3>;  // indexed by the nesting depth of `with`

  static Scratch& getThreadScratch() {
    thread_local Scratch scratch;
    return scratch;
  }

  Scratch& scratch_ = getThreadScratch();
  int depth_ = 0;
};
static_assert(KernelBlock<Block>);

/// Calls `body(block, item)` for each item in [0, `itemCount`). On a GPU an item has a block of `Threads` threads, with
/// `SharedBytes` of shared memory for `Block::with`; see `Block::passesOn` for `HeavyThreads`. Both thread counts must
/// be multiples of 32, and `SharedBytes` must be less than 48 KiB by at least 136 bytes.
template <int Threads = 256, int SharedBytes = 0, int HeavyThreads = 0, class Body>
void forEachBlock(Batch& batch, const char* name, int itemCount, const Body& body) {
  detail::launch(batch, name, [=] {
    Block block;
    for (int item = 0; item < itemCount; ++item) body(block, item);
  });
}

}  // namespace quadrille
