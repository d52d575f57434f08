#include "device_pool.h"

#include <algorithm>
#include <limits>

#include "distributed/summary_sum.h"

namespace quadrille {

DevicePool::DevicePool(const ExecutionOptions& options, const LogCallback& onLog)
    : selection_(openDevices(options, onLog)), numaDomains_(selection_.devices, pageableMemory_, options.allocator) {
  for (const auto& device : selection_.devices)
    deviceAllocators_.emplace_back(device->getDeviceMemory(), options.allocator);
  if (hasDevice()) selectDevice(getDevice(0));
}

std::string DevicePool::describeDevices() const {
  if (!hasDevice())
    return selection_.fallbackReason.empty() ? "the CPU" : "the CPU (" + selection_.fallbackReason + ")";
  std::string text;
  for (const auto& device : selection_.devices) text += (text.empty() ? "" : " and ") + device->getDescription();
  return text;
}

Queue& DevicePool::makeQueue(int stream) { return *queues_.emplace_back(getDevice(stream).makeQueue()); }

CachingAllocator& DevicePool::getAllocator(MemorySpace space, int stream) {
  return space == kHost ? numaDomains_[numaDomains_.getDomainIndex(stream)].hostAllocator
                        : deviceAllocators_[getDeviceIndex(stream)];
}

AllocatorStatistics DevicePool::getMemoryStatistics(MemorySpace space) const {
  AllocatorStatistics sum;
  if (space == kHost) {
    for (const NumaDomain& domain : numaDomains_) sum += domain.hostAllocator.getStatistics();
  } else {
    for (const CachingAllocator& allocator : deviceAllocators_) sum += allocator.getStatistics();
  }
  return sum;
}

/// One module serves the streams of all devices, so the minimum applies. Logical devices share their GPU's memory.
std::size_t DevicePool::computeMemoryPerStream(MemorySpace space, const ExecutionOptions& options) const {
  if (space == kHost) return pageableMemory_.getDefaultCacheLimit() / options.jobsOnMachine / *options.streamCount;
  const auto getGpuIndex = [&](int stream) {
    return options.devices.empty() ? getDeviceIndex(stream) : options.devices[getDeviceIndex(stream)];
  };
  std::size_t minBytes = std::numeric_limits<std::size_t>::max();
  for (int device = 0; device < getDeviceCount(); ++device) {
    int streamCount = 0;
    for (int stream = 0; stream < *options.streamCount; ++stream)
      streamCount += int(getGpuIndex(stream) == getGpuIndex(device));
    minBytes = std::min(
        minBytes, getDevice(device).getDeviceMemory().getDefaultCacheLimit() / options.jobsOnDevice / streamCount);
  }
  selectDevice(getDevice(0));  // the queries above change the current device
  return minBytes;
}

void DevicePool::releaseIdleMemory() {
  for (NumaDomain& domain : numaDomains_) domain.hostAllocator.releaseIdle();
  for (CachingAllocator& allocator : deviceAllocators_) allocator.releaseIdle();
}

}  // namespace quadrille
