#include "deferred_writes.h"

#include <sys/mman.h>

#include <algorithm>
#include <boost/asio/post.hpp>
#include <boost/asio/thread_pool.hpp>
#include <cerrno>
#include <cstring>
#include <functional>
#include <future>
#include <system_error>
#include <utility>

namespace quadrille::hdf5 {
namespace {

/// The size of the page cache's largest page. One thread fills each region.
constexpr std::int64_t kRegionBytes = 1 << 21;
constexpr std::size_t kThreadCount = 12;

}  // namespace

/// The threads persist, because starting them for each batch would take a sixth of the batch's time.
struct DeferredWrites::ThreadPool {
  boost::asio::thread_pool threads{kThreadCount};
};

DeferredWrites::DeferredWrites(int descriptor) : descriptor_(descriptor) {}
DeferredWrites::~DeferredWrites() = default;

void DeferredWrites::enable(std::span<const std::byte> stableMemory, std::int64_t reservedBytes) {
  stableMemory_ = stableMemory;
  reservedBytes_ = reservedBytes;
}

bool DeferredWrites::tryDefer(std::int64_t offset, std::span<const std::byte> values) {
  if (offset + std::ssize(values) > reservedBytes_) return false;
  // Copy instead of writing now: write() would leave small pages in the region, which are slow to map.
  if (!isWithin(values, stableMemory_)) values = copies_.emplace_back(values.begin(), values.end());
  while (!values.empty()) {
    const std::int64_t regionOffset = offset % kRegionBytes,
                       bytes = std::min(std::ssize(values), kRegionBytes - regionOffset);
    regions_[offset - regionOffset].push_back({regionOffset, values.first(bytes)});
    offset += bytes;
    values = values.subspan(bytes);
  }
  return true;
}

void DeferredWrites::writeRegion(std::int64_t regionStart, const std::vector<WriteSegment>& segments) const {
  void* region = mmap(nullptr, kRegionBytes, PROT_READ | PROT_WRITE, MAP_SHARED, descriptor_, regionStart);
  if (region == MAP_FAILED) throw std::system_error(errno, std::generic_category());
  // Request one huge page, and disable read-ahead into the regions of other threads.
  madvise(region, kRegionBytes, MADV_HUGEPAGE);
  madvise(region, kRegionBytes, MADV_RANDOM);
  for (const auto& [offset, values] : segments)
    std::memcpy(static_cast<std::byte*>(region) + offset, values.data(), values.size());
  munmap(region, kRegionBytes);
}

void DeferredWrites::finish(std::vector<std::function<void()>> tasks) {
  enable({}, 0);
  const auto regions = std::exchange(regions_, {});
  const auto copies = std::exchange(copies_, {});
  for (const auto& region : regions) tasks.emplace_back([&] { writeRegion(region.first, region.second); });
  if (tasks.empty()) return;

  if (!threadPool_) threadPool_ = std::make_unique<ThreadPool>();
  std::vector<std::future<void>> results;
  results.reserve(tasks.size());
  for (std::function<void()>& function : tasks) {
    std::packaged_task<void()> task(std::move(function));
    results.push_back(task.get_future());
    boost::asio::post(threadPool_->threads, [task = std::move(task)]() mutable { task(); });
  }
  // The tasks refer to local variables, so all must end before an exception propagates.
  for (const std::future<void>& result : results) result.wait();
  for (std::future<void>& result : results) result.get();
}

}  // namespace quadrille::hdf5
