#include "quadrille/backend/allocator.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <mutex>
#include <utility>
#include <vector>

#include "quadrille/backend/device.h"

namespace quadrille {

struct CachedBlock {
  struct Use {
    const Queue* queue;
    std::uint64_t ticket;
  };

  /// Returns whether all work on the block has completed, except that of `nextQueue`, which runs its work in order.
  bool isIdleFor(const Queue* nextQueue) const {
    return std::ranges::all_of(uses,
                               [&](Use use) { return use.queue == nextQueue || use.queue->hasCompleted(use.ticket); });
  }

  CachingAllocator::Cache* cache;
  void* data;
  std::size_t size, requestedBytes;
  int pool;
  std::vector<Use> uses;
};

class CachingAllocator::Cache {
 public:
  Cache(Upstream& upstream, const AllocatorSettings& settings)
      : upstream_(upstream),
        settings_(settings),
        limit_(settings.cacheLimit.value_or(upstream.getDefaultCacheLimit())) {
    if (settings.binGrowthFactor < 2 || settings.minBinBytes == 0) {
      throw ConfigurationError(fmt::format(
          "the allocator's minBinBytes must be at least 1 and its binGrowthFactor at least 2, got {} and {}",
          settings.minBinBytes, settings.binGrowthFactor));
    }
  }
  Cache(const Cache&) = delete;
  Cache& operator=(const Cache&) = delete;
  ~Cache() {
    for (auto& [bin, blocks] : bins_) {
      for (const auto& block : blocks) upstream_.release(block->data);
    }
  }

  bool isCaching() const { return limit_ > 0; }

  std::size_t findBinSize(std::size_t bytes) const {
    if (!isCaching() || bytes > settings_.maxBinBytes) return std::max<std::size_t>(bytes, 1);
    std::size_t size = settings_.minBinBytes;
    while (size < bytes) size *= settings_.binGrowthFactor;
    return std::min(size, settings_.maxBinBytes);
  }

  CachedBlock* allocate(std::size_t requestedBytes, std::size_t size, int pool, const Queue* queue) {
    std::unique_lock lock(mutex_);
    trimTo(limit_);
    std::unique_ptr<CachedBlock> block = isCaching() ? takeCachedBlock(size, pool, queue) : nullptr;
    if (!block) block = allocateFromUpstream(size, pool, lock);
    block->requestedBytes = requestedBytes;
    statistics_.liveBytes += size;
    roundingBytes_ += size - requestedBytes;
    statistics_.peakBytes = std::max(statistics_.peakBytes, statistics_.liveBytes + statistics_.cachedBytes);
    statistics_.peakRoundingBytes = std::max(statistics_.peakRoundingBytes, roundingBytes_);
    return block.release();
  }

  void deallocate(std::unique_ptr<CachedBlock> block) {
    const std::scoped_lock lock(mutex_);
    statistics_.liveBytes -= block->size;
    statistics_.cachedBytes += block->size;
    roundingBytes_ -= block->size - block->requestedBytes;
    auto& bin = bins_[{block->pool, block->size}];
    bin.push_back(std::move(block));
    trimTo(limit_);
  }

  void recordUse(CachedBlock& block, const Queue& queue) {
    const std::scoped_lock lock(mutex_);
    std::erase_if(block.uses, [&](CachedBlock::Use use) { return use.queue == &queue; });
    block.uses.push_back({&queue, queue.getTicket()});
  }

  void releaseIdle() {
    const std::scoped_lock lock(mutex_);
    trimTo(0);
  }

  AllocatorStatistics getStatistics() {
    const std::scoped_lock lock(mutex_);
    return statistics_;
  }

 private:
  /// Prefers the block freed last, which is the most likely to be in a processor's cache.
  std::unique_ptr<CachedBlock> takeCachedBlock(std::size_t size, int pool, const Queue* queue) {
    auto& bin = bins_[{pool, size}];
    const auto match =
        std::find_if(bin.rbegin(), bin.rend(), [&](const auto& block) { return block->isIdleFor(queue); });
    if (match == bin.rend()) return nullptr;
    auto block = std::move(*match);
    bin.erase(std::next(match).base());
    statistics_.cachedBytes -= size;
    ++statistics_.hitCount;
    return block;
  }

  std::unique_ptr<CachedBlock> allocateFromUpstream(std::size_t size, int pool, std::unique_lock<std::mutex>& lock) {
    ++statistics_.missCount;
    // Pinning memory takes milliseconds, so the lock is released meanwhile.
    lock.unlock();
    void* data = upstream_.allocate(size);
    lock.lock();
    if (data == nullptr) {
      trimTo(0);
      data = upstream_.allocate(size);
    }
    if (data == nullptr) {
      throw OutOfMemory(fmt::format("out of {}: cannot allocate {} bytes while {} bytes are in use",
                                    upstream_.getName(), size, statistics_.liveBytes + statistics_.cachedBytes));
    }
    return std::make_unique<CachedBlock>(
        CachedBlock{.cache = this, .data = data, .size = size, .requestedBytes = size, .pool = pool});
  }

  /// Releases idle blocks, the oldest of each bin first, until at most `bytes` are cached.
  void trimTo(std::size_t bytes) {
    for (auto bin = bins_.begin(); bin != bins_.end() && statistics_.cachedBytes > bytes;) {
      std::erase_if(bin->second, [&](const auto& block) {
        if (statistics_.cachedBytes <= bytes || !block->isIdleFor(nullptr)) return false;
        upstream_.release(block->data);
        statistics_.cachedBytes -= block->size;
        ++statistics_.releaseCount;
        return true;
      });
      bin = bin->second.empty() ? bins_.erase(bin) : std::next(bin);
    }
  }

  Upstream& upstream_;
  AllocatorSettings settings_;
  std::size_t limit_;
  std::mutex mutex_;
  std::map<std::pair<int, std::size_t>, std::vector<std::unique_ptr<CachedBlock>>> bins_;  // by pool and size
  AllocatorStatistics statistics_;
  std::size_t roundingBytes_ = 0;
};

void Buffer::recordUse(const Queue& queue) const {
  if (block_) block_->cache->recordUse(*block_, queue);
}

void Buffer::Deleter::operator()(CachedBlock* block) const noexcept {
  block->cache->deallocate(std::unique_ptr<CachedBlock>(block));
}

Buffer::Buffer(CachedBlock* block) : block_(block) {}

std::byte* Buffer::data() const { return block_ ? static_cast<std::byte*>(block_->data) : nullptr; }

CachingAllocator::CachingAllocator(Upstream& upstream, const AllocatorSettings& settings)
    : cache_(std::make_unique<Cache>(upstream, settings)) {}

CachingAllocator::~CachingAllocator() = default;

Buffer CachingAllocator::allocate(std::size_t bytes, int pool, const Queue* queue) {
  return Buffer(cache_->allocate(bytes, cache_->findBinSize(bytes), pool, queue));
}

Buffer CachingAllocator::allocateExact(std::size_t bytes) {
  constexpr int kJobPool = -1;
  return Buffer(cache_->allocate(bytes, std::max<std::size_t>(bytes, 1), kJobPool, nullptr));
}

void CachingAllocator::releaseIdle() { cache_->releaseIdle(); }

bool CachingAllocator::isCaching() const { return cache_->isCaching(); }

AllocatorStatistics CachingAllocator::getStatistics() const { return cache_->getStatistics(); }

}  // namespace quadrille
