/// @file
/// `Block` and `forEachBlock` on a GPU, with a thread block for each item. quadrille/host/block.h documents each step.
#pragma once

#include <cstdint>

#include "quadrille/cuda/block_sum.cuh"
#include "quadrille/cuda/launch.cuh"
#include "quadrille/kernel/arena.h"
#include "quadrille/kernel/block_concept.h"

namespace quadrille {

inline constexpr bool kIsGpuBackend = true;

struct ScanTileState {
  ScanTileState(Batch& batch, const Counter& counter, int itemCount)
      : counter(counter), itemCount(itemCount), states(batch.zeroed<unsigned long long>(itemCount)) {}

  /// The state of an item is 0, its own count with `kHasAggregate`, or its inclusive prefix sum with
  /// `kHasInclusivePrefix`.
  static constexpr unsigned long long kHasAggregate = 1ULL << 62U, kHasInclusivePrefix = 1ULL << 63U;

  Counter counter;
  int itemCount;
  unsigned long long* states;
};

namespace detail {

/// Device memory for the arrays of `Block::with` that do not fit in shared memory.
struct Spill {
  static constexpr std::size_t kUnitBytes = 256;
  Counter unitCounter;
  std::byte* memory;
};

/// The items that `Block::passesOn` has deferred to the launch with `HeavyThreads`.
struct HeavyItems {
  Counter counter;
  int* items;
};

struct BlockState {
  int warpSums[kWarpSize];
  long claimedOffset;
};

}  // namespace detail

struct MinSumReducer {
  QD_DEVICE void updateMinAndSum(int& minimum, std::uint32_t& sum, int value, std::uint32_t weight,
                                 bool mayBeMinimum) const {
    if (isFirstCall && mayBeMinimum) atomic::min(minimum, value);
    if (!isFirstCall) atomic::addIf(value == minimum, sum, weight);
  }

  bool isFirstCall;
};

class Block {
 public:
  QD_DEVICE Block(int threadCount, detail::BlockState& state, std::byte* sharedMemory, std::size_t sharedBytes,
                  const detail::Spill& spill, const detail::HeavyItems* heavy)
      : threadCount_(threadCount),
        state_(state),
        sharedMemory_(sharedMemory),
        sharedBytes_(sharedBytes),
        spill_(spill),
        heavy_(heavy) {}

  QD_DEVICE bool passesOn(int count) const {
    constexpr int kMaxIterationCount = 64;
    if (heavy_ == nullptr || count <= kMaxIterationCount * threadCount_) return false;
    const long index = claim(heavy_->counter, 1);
    if (threadIdx.x == 0 && index < heavy_->counter.capacity) heavy_->items[index] = int(blockIdx.x);
    return true;
  }

  template <class Body>
  QD_DEVICE void each(int count, Body body) const {
#pragma unroll 1
    for (int i = threadIdx.x; i < count; i += threadCount_) body(i);
    __syncthreads();
  }

  template <class Body>
  QD_DEVICE void eachUpdating(int count, Body body) const {
    each(count, body);
  }

  template <class Body>
  QD_DEVICE void eachOffering(int count, Body body) const {
    each(count, [&](int i) { body(i, MinSumReducer{true}); });
    each(count, [&](int i) { body(i, MinSumReducer{false}); });
  }

  template <class Body>
  QD_DEVICE void eachVectorised(int count, Body body) const {
    each(count, body);
  }

  template <class Prepare>
  QD_DEVICE void eachSegment(int segmentCount, Prepare prepare) const {
    // The segments are concatenated, so that warps are full. Each lane holds the offset of one segment.
    using namespace detail;
    const int lane = threadIdx.x % kWarpSize;
    for (int first = 0; first < segmentCount; first += kWarpSize) {
      const PrefixSum starts = scanWarp(first + lane < segmentCount ? prepare(first + lane).first : 0);
      for (int i = threadIdx.x; i - lane < starts.total; i += threadCount_) {
        int segment = 0;
        for (int step = kWarpSize / 2; step > 0; step /= 2)
          segment += __shfl_sync(kFullWarpMask, starts.exclusive, segment + step) <= i ? step : 0;
        const int start = __shfl_sync(kFullWarpMask, starts.exclusive, segment);
        if (i < starts.total) prepare(first + segment).second(i - start);
      }
    }
    __syncthreads();
  }

  template <class Test, class Body>
  QD_DEVICE void eachWhere(int count, Test test, Body body) const {
    each(count, [&](int i) {
      if (test(i)) body(i);
    });
  }

  template <class Body>
  QD_DEVICE void once(Body body) const {
    if (threadIdx.x == 0) body();
    __syncthreads();
  }

  /// Without it, each iteration of a step would stall on device memory.
  template <class T>
  QD_DEVICE void prefetch(const T* values, int count) const {
    constexpr int kValuesPerSector = 32 / sizeof(T);
#pragma unroll 1
    for (int i = threadIdx.x * kValuesPerSector; i < count; i += threadCount_ * kValuesPerSector)
      asm volatile("prefetch.L1 [%0];" ::"l"(values + i));
  }

  template <class GetAddress>
  QD_DEVICE void prefetchEach(int /*count*/, GetAddress /*getAddress*/) const {}

  template <class Body, class GetAddress>
  QD_DEVICE void eachPrefetching(int count, Body body, GetAddress /*getAddress*/) const {
    each(count, body);
  }

  template <class T>
  QD_DEVICE T read(const T& variable) const {
    const T value = variable;
    __syncthreads();
    return value;
  }

  template <class Test>
  QD_DEVICE bool any(int count, Test test) const {
    bool hasPassed = false;
#pragma unroll 1
    for (int i = threadIdx.x; i < count; i += threadCount_) hasPassed |= test(i);
    return __syncthreads_or(hasPassed) != 0;
  }

  /// The result is often small, so the first round tests the first indices. Each later round divides the range by the
  /// thread count.
  template <class Test>
  QD_DEVICE int firstWhere(int count, Test test) const {
    const int falseCount = __syncthreads_count(int(threadIdx.x) < count && !test(int(threadIdx.x)));
    Range range{falseCount, falseCount < threadCount_ ? falseCount : count};
    while (range.size() > 0) {
      const int step = divideUp(range.size(), threadCount_), probe = range.begin + (threadIdx.x + 1) * step - 1;
      range.begin += step * __syncthreads_count(probe < range.end && !test(probe));
      range.end = min(range.begin + step - 1, range.end);
    }
    return range.begin;
  }

  template <class GetValue, class Store>
  QD_DEVICE int scan(int count, GetValue getValue, Store store) const {
    const int chunkSize = divideUp(count, threadCount_) | 1;  // an odd stride avoids bank conflicts in shared memory
    const int begin = threadIdx.x * chunkSize, end = min(begin + chunkSize, count);
    int sum = 0;
#pragma unroll 2
    for (int i = begin; i < end; ++i) sum += getValue(i);
    const detail::PrefixSum sums = detail::scanBlock(sum, threadCount_, state_.warpSums);
    sum = sums.exclusive;
#pragma unroll 2
    for (int i = begin; i < end; ++i) {
      const int term = getValue(i);
      store(i, sum);
      sum += term;
    }
    __syncthreads();
    return sums.total;
  }

  template <class Test>
  QD_DEVICE int keep(int count, Test test, int* indices) const {
    return scan(
        count, [&](int i) { return int(test(i)); },
        [&](int i, int index) {
          if (test(i)) indices[index] = i;
        });
  }

  /// A bitonic network in which every comparison stores the smaller key first, so `keys` needs no padding.
  QD_DEVICE void sort(std::uint64_t* keys, int count) const {
    for (int half = 1; half < count; half *= 2) {
      for (int stride = half; stride > 0; stride /= 2) {
        each(divideUp(count, 2 * stride) * stride, [&](int pair) {
          const int low = 2 * pair - (pair & (stride - 1));
          const int high = stride == half ? low ^ (2 * half - 1) : low + stride;
          if (high >= count) return;
          const std::uint64_t a = keys[low], b = keys[high];
          if (b < a) keys[low] = b, keys[high] = a;
        });
      }
    }
  }

  /// `body` is instantiated twice, so that the common case uses shared-memory instructions.
  template <class Work, class Size, class Body>
  QD_DEVICE void with(Size size, Body body) {
    const std::size_t previousUsedBytes = usedSharedBytes_;
    Arena arena{sharedMemory_ + previousUsedBytes};
    const Work sharedWork{arena, size};
    if (previousUsedBytes + arena.usedBytes <= sharedBytes_) {
      usedSharedBytes_ += arena.usedBytes;
      body(sharedWork);
    } else if (Arena spilled{allocateSpill(arena.usedBytes)}; spilled.base != nullptr) {
      body(Work{spilled, size});
    }
    usedSharedBytes_ = previousUsedBytes;
    __syncthreads();
  }

  QD_DEVICE long claim(const Counter& counter, long count) const {
    once([&] { state_.claimedOffset = long(atomic::add<unsigned long long>(*counter.count, count)); });
    const long start = read(state_.claimedOffset);
    if (start + count > counter.capacity) atomic::setFlag(*counter.overflow);
    return start;
  }

  /// Decoupled look-back (Merrill and Garland, NVIDIA report NVR-2016-002). Like CUB, it relies on blocks starting in
  /// index order.
  QD_DEVICE long claimInOrder(const ScanTileState& tileState, int item, int count) const {
    if (threadIdx.x < detail::kWarpSize) {
      // `volatile` is kept because `cuda::atomic_ref` generates longer code here.
      volatile unsigned long long* states = tileState.states;
      if (threadIdx.x == 0) states[item] = ScanTileState::kHasAggregate | count;
      const unsigned long long prefix = computeExclusivePrefix(states, item, tileState.counter), total = prefix + count;
      if (threadIdx.x == 0) {
        states[item] = ScanTileState::kHasInclusivePrefix | total;
        state_.claimedOffset = long(prefix);
        volatile int* overflow = tileState.counter.overflow;
        if (item == tileState.itemCount - 1 && *overflow == 0) {
          *tileState.counter.count = total;
          if (long(total) > tileState.counter.capacity) *overflow = 1;
        }
      }
    }
    __syncthreads();
    return read(state_.claimedOffset);
  }

 private:
  QD_DEVICE static unsigned long long computeExclusivePrefix(const volatile unsigned long long* states, int item,
                                                             const Counter& counter) {
    unsigned long long sum = 0;
    unsigned inclusiveLanes = 0;
    for (int predecessor = item - 1 - int(threadIdx.x); inclusiveLanes == 0; predecessor -= detail::kWarpSize) {
      unsigned long long state = 0;
      while ((state = predecessor < 0 ? ScanTileState::kHasInclusivePrefix : states[predecessor]) == 0) {
        // A block that starts after an overflow never publishes its state.
        if (*static_cast<const volatile int*>(counter.overflow) == 0) continue;
        state = ScanTileState::kHasInclusivePrefix | (counter.capacity + 1ULL);
        break;
      }
      inclusiveLanes = __ballot_sync(detail::kFullWarpMask, (state & ScanTileState::kHasInclusivePrefix) != 0);
      if ((inclusiveLanes & ((1U << threadIdx.x) - 1)) == 0) sum += state & (ScanTileState::kHasAggregate - 1);
    }
    for (int distance = detail::kWarpSize / 2; distance > 0; distance /= 2)
      sum += __shfl_xor_sync(detail::kFullWarpMask, sum, distance);
    return sum;
  }

  QD_DEVICE std::byte* allocateSpill(std::size_t bytes) const {
    const long unitCount = long(bytes / detail::Spill::kUnitBytes + 1);
    const long first = claim(spill_.unitCounter, unitCount);
    return first + unitCount <= spill_.unitCounter.capacity ? spill_.memory + first * detail::Spill::kUnitBytes
                                                            : nullptr;
  }

  int threadCount_;
  detail::BlockState& state_;
  std::byte* sharedMemory_;
  std::size_t sharedBytes_, usedSharedBytes_ = 0;
  const detail::Spill& spill_;
  const detail::HeavyItems* heavy_;  // null if the block cannot defer its item
};
static_assert(KernelBlock<Block>);

namespace detail {

enum class BlockPass { only, first, heavy };

template <int Threads, int SharedBytes, BlockPass pass, class Body>
__global__ __launch_bounds__(Threads, getResidentBlockCount(1280, Threads)) void eachBlock(
    const int* overflow, const __grid_constant__ Spill spill, const __grid_constant__ HeavyItems heavy,
    const __grid_constant__ Body body) {
  __shared__ BlockState state;
  __shared__ __align__(16) std::byte sharedMemory[SharedBytes > 0 ? SharedBytes : 1];
  if (__syncthreads_or(beginKernel(overflow)) != 0) return;
  if (pass == BlockPass::heavy && blockIdx.x >= *heavy.counter.count) return;
  Block block(Threads, state, sharedMemory, SharedBytes, spill, pass == BlockPass::first ? &heavy : nullptr);
  body(block, pass == BlockPass::heavy ? heavy.items[blockIdx.x] : int(blockIdx.x));
}

}  // namespace detail

template <int Threads = 256, int SharedBytes = 0, int HeavyThreads = 0, class Body>
void forEachBlock(Batch& batch, const char* name, int itemCount, Body body) {
  using namespace detail;
  static_assert(Threads % kWarpSize == 0 && HeavyThreads % kWarpSize == 0,
                "Threads and HeavyThreads must be multiples of 32");
  static_assert(SharedBytes + sizeof(BlockState) <= 48 * 1024,
                "SharedBytes + sizeof(BlockState) must be at most 48 KiB");
  if (itemCount == 0) return;
  const Counter unitCounter = batch.counter("spilled scratch", 0);
  const Spill spill{unitCounter, batch.scratch<std::byte>(unitCounter.capacity * Spill::kUnitBytes)};
  if constexpr (HeavyThreads == 0) {
    launch<eachBlock<Threads, SharedBytes, BlockPass::only, Body>>(batch, name, itemCount, Threads, spill, HeavyItems{},
                                                                   body);
  } else {
    // A large block waits for an idle multiprocessor, so the second launch is omitted until a batch has deferred an
    // item.
    const Counter deferredCounter = batch.counter("heavy items", 0);
    const HeavyItems heavy{deferredCounter, batch.scratch<int>(deferredCounter.capacity)};
    launch<eachBlock<Threads, SharedBytes, BlockPass::first, Body>>(batch, name, itemCount, Threads, spill, heavy,
                                                                    body);
    if (deferredCounter.capacity == 0) return;
    launch<eachBlock<HeavyThreads, SharedBytes, BlockPass::heavy, Body>>(batch, name, deferredCounter.capacity,
                                                                         HeavyThreads, spill, heavy, body);
  }
}

}  // namespace quadrille
