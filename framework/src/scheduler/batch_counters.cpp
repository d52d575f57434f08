#include "batch_counters.h"

#include <fmt/core.h>

#include <algorithm>

#include "error_context.h"

namespace quadrille {
namespace {

constexpr std::size_t kCounterAlignment = 128;

/// Returns the smallest multiple of `kCounterAlignment` that is greater than `bytes`.
std::size_t alignUpExclusive(std::size_t bytes) { return (bytes / kCounterAlignment + 1) * kCounterAlignment; }

/// Returns the offset of each module's bins. A sink has none, because it fills the job's own totals.
std::vector<std::size_t> computeBinOffsets(const Graph& graph, MemorySpace space) {
  std::vector<std::size_t> binOffsets{0};
  for (const GraphModule& module : graph.modules()) {
    const bool fillsInSpace = module.as<Producer>() != nullptr && module.onDevice == (space == kDevice);
    binOffsets.push_back(binOffsets.back() + (fillsInSpace ? countBins(*module.module) : 0));
  }
  return binOffsets;
}

}  // namespace

BatchCounters::BatchCounters(const Graph& graph, DevicePool& devices, MemorySpace space, int stream, int batchSize)
    : graph_(graph),
      binOffsets_(computeBinOffsets(graph, space)),
      countedBytes_(sizeof(Counts) + alignUpExclusive(binOffsets_.back() * sizeof(std::int64_t))),
      // Without caching each array has its own allocation, whose bounds a sanitizer knows.
      zeroedCapacity_(space == kDevice && devices.getAllocator(space, stream).isCaching() ? kMaxZeroedBytes : 0),
      memory_(devices.getAllocator(space, stream).allocateExact(countedBytes_ + zeroedCapacity_)),
      counts_(reinterpret_cast<Counts*>(memory_.data())) {
  if (space == kDevice) hostCounts_ = devices.getAllocator(kHost, stream).allocateExact(countedBytes_);
  if (!graph_.computesDigests()) return;
  const std::size_t bytes = batchSize * sizeof(std::uint64_t);
  digests_ = devices.getAllocator(space, stream).allocateExact(bytes);
  if (space == kDevice) hostDigests_ = devices.getAllocator(kHost, stream).allocateExact(bytes);
}

void BatchCounters::clear(Queue& queue, int eventCount) {
  counterCount_ = 0;
  // The maximum that any batch has requested.
  zeroedBytes_ = std::clamp(requestedZeroedBytes_.exchange(0), zeroedBytes_, zeroedCapacity_);
  queue.fill(counts_, 0, countedBytes_ + zeroedBytes_);
  if (digests_) queue.fill(digests_.data(), 0, eventCount * sizeof(std::uint64_t));
}

Counter BatchCounters::addCounter(int module, const char* name, int capacity) {
  const int index = counterCount_++;
  if (index >= kMaxCounterCount) {
    throw Error(fmt::format("'{}' exceeds the maximum of {} lists and tables of unknown size in a batch", name,
                            kMaxCounterCount));
  }
  counterInfos_[index] = {.module = module, .product = -1, .capacity = capacity, .name = name};
  return {counts_->entries + index, &counts_->overflow, capacity};
}

void BatchCounters::bindCounterToProduct(int product, const Counter& counter) {
  counterInfos_[counter.count - counts_->entries].product = product;
}

void* BatchCounters::tryAllocateZeroed(std::size_t bytes) {
  if (bytes >= zeroedCapacity_ / 4) return nullptr;
  const std::size_t start = requestedZeroedBytes_.fetch_add(alignUpExclusive(bytes));
  return start + bytes <= zeroedBytes_ ? memory_.data() + countedBytes_ + start : nullptr;
}

void BatchCounters::copyToHost(Queue& queue, int eventCount) {
  queue.copy(hostCounts_.data(), counts_, countedBytes_);
  if (digests_) queue.copy(hostDigests_.data(), digests_.data(), eventCount * sizeof(std::uint64_t));
}

bool BatchCounters::recordOverflows(const BatchData& batch, std::deque<CapacityEstimator>& estimators) const {
  if (getHostCounts().overflow == 0) return false;
  for (int index = 0; index < counterCount_; ++index) {
    const CounterInfo& info = counterInfos_[index];
    const unsigned long long requiredCount = getHostCounts().entries[index];
    if (requiredCount <= static_cast<unsigned long long>(info.capacity)) continue;
    runWithErrorContext(
        [&] { return describeWork(graph_.modules()[info.module].label, batch.firstInputIndex, batch.getEventCount()); },
        [&] { estimators[info.module].recordOverflow(info.name, requiredCount, info.capacity); });
  }
  return true;
}

void BatchCounters::addToBatch(BatchData& batch) const {
  for (int index = 0; index < counterCount_; ++index) {
    if (counterInfos_[index].product >= 0)
      batch.products[counterInfos_[index].product].rowCount = std::int64_t(getHostCounts().entries[index]);
  }
  const std::int64_t* bins = findBins(&getHostCounts());
  for (std::size_t m = 0; m + 1 < binOffsets_.size(); ++m) {
    if (binOffsets_[m] == binOffsets_[m + 1]) continue;
    batch.totals.push_back({graph_.modules()[m].module.get(), {bins + binOffsets_[m], bins + binOffsets_[m + 1]}});
  }
  if (!digests_) return;
  const auto* sums = hostDigests_ ? reinterpret_cast<const std::uint64_t*>(hostDigests_.data()) : getDigests();
  batch.digests.resize(batch.getEventCount());
  for (int event = 0; event < batch.getEventCount(); ++event) batch.digests[event] += sums[event];
}

}  // namespace quadrille
