#include "capacity_estimator.h"

#include <fmt/core.h>

#include <algorithm>
#include <limits>

#include "quadrille/backend/allocator.h"

namespace quadrille {
namespace {

/// The margin lets a loop index step past the end without overflowing an int.
constexpr double kMaxCapacity = std::numeric_limits<int>::max() - (1 << 24);

}  // namespace

int CapacityEstimator::getCapacity(const char* name, double capacityEstimate) {
  const std::scoped_lock lock(mutex_);
  const auto recorded = capacities_.find(name);
  return std::max(int(std::min(capacityEstimate, kMaxCapacity)), recorded == capacities_.end() ? 0 : recorded->second);
}

void CapacityEstimator::recordOverflow(const char* name, unsigned long long requiredCount, int capacity) {
  if (double(requiredCount) > kMaxCapacity) {
    throw OutOfMemory(
        fmt::format("'{}' needs {} entries, but the maximum is {}", name, requiredCount, int(kMaxCapacity)));
  }
  // Blocks that start after an overflow do not count, so `requiredCount` can be too low. Growing by at least half
  // bounds the number of reruns.
  const double newCapacity = std::min(std::max(1.25 * double(requiredCount), 1.5 * capacity), kMaxCapacity);
  const std::scoped_lock lock(mutex_);
  int& recorded = capacities_[name];
  recorded = std::max(recorded, int(newCapacity));
}

std::size_t CapacityEstimator::updatePeakBytes(std::size_t ordinal, std::size_t bytes) {
  if (ordinal >= peakBytes_.size()) return bytes;
  std::size_t peakBytes = peakBytes_[ordinal].load(std::memory_order_relaxed);
  while (peakBytes < bytes && !peakBytes_[ordinal].compare_exchange_weak(peakBytes, bytes, std::memory_order_relaxed)) {
  }
  return std::max(peakBytes, bytes);
}

void CapacityEstimator::reset() {
  const std::scoped_lock lock(mutex_);
  capacities_.clear();
  for (std::atomic<std::size_t>& bytes : peakBytes_) bytes = 0;
}

}  // namespace quadrille
