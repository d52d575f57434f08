/// @file
/// A caching allocator for host and device memory.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>

#include "quadrille/core/error.h"
#include "quadrille/portable.h"

namespace quadrille {

class Queue;
class Upstream;
struct CachedBlock;

/// If a producer throws this, its batch is split and rerun.
class QD_EXPORT OutOfMemory : public Error {
 public:
  using Error::Error;
};

struct AllocatorSettings {
  std::size_t minBinBytes = 256;
  std::size_t maxBinBytes = std::size_t(1) << 30U;  ///< a larger block is allocated with its exact size
  unsigned binGrowthFactor = 2;
  /// The maximum number of cached bytes. With 0, every block has its exact size and is released as soon as it is idle.
  std::optional<std::size_t> cacheLimit;
};

struct AllocatorStatistics {
  std::size_t liveBytes = 0, cachedBytes = 0;
  std::size_t peakBytes = 0;          ///< the maximum of `liveBytes + cachedBytes`
  std::size_t peakRoundingBytes = 0;  ///< the maximum of the live bytes that are due to rounding up to bins
  std::uint64_t hitCount = 0, missCount = 0, releaseCount = 0;
};

/// Owns one block, and returns it to its allocator.
class QD_EXPORT Buffer {
 public:
  Buffer() = default;

  std::byte* data() const;
  explicit operator bool() const { return block_ != nullptr; }

  /// Prevents reuse of the block until the work of `queue` up to its next `callWhenDone` has completed.
  void recordUse(const Queue& queue) const;

 private:
  friend class CachingAllocator;
  struct QD_EXPORT Deleter {
    void operator()(CachedBlock* block) const noexcept;
  };

  explicit Buffer(CachedBlock* block);

  std::unique_ptr<CachedBlock, Deleter> block_;
};

/// Keeps freed blocks for reuse, so that a job does not call the upstream after its warm-up. Thread-safe.
class QD_EXPORT CachingAllocator {
 public:
  /// `upstream` must outlive the allocator. Throws `ConfigurationError` if the bins of `settings` are invalid.
  CachingAllocator(Upstream& upstream, const AllocatorSettings& settings);
  CachingAllocator(const CachingAllocator&) = delete;
  CachingAllocator& operator=(const CachingAllocator&) = delete;
  /// Requires that all buffers are destroyed and that their queues are idle.
  ~CachingAllocator();

  /// Returns a block of at least `bytes` bytes, which later returns to `pool`. With one pool per stream, a stream's
  /// cache
  /// hits do not depend on the timing of other streams. Pass `queue` if only that queue will access the block: a block
  /// that is still in use by that queue alone can then be reused. Throws `OutOfMemory`.
  Buffer allocate(std::size_t bytes, int pool, const Queue* queue = nullptr);
  /// Returns a block of exactly `bytes` bytes, for memory that lives as long as the job. Throws `OutOfMemory`.
  Buffer allocateExact(std::size_t bytes);

  /// Releases to the upstream all cached blocks that no queue is using.
  void releaseIdle();

  bool isCaching() const;
  AllocatorStatistics getStatistics() const;

 private:
  friend class Buffer;
  friend struct CachedBlock;
  class Cache;
  std::unique_ptr<Cache> cache_;
};

}  // namespace quadrille
