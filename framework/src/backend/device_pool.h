#pragma once

#include <deque>
#include <memory>
#include <vector>

#include "device_selection.h"
#include "graph/plan.h"
#include "memory/numa_domains.h"
#include "quadrille/backend/host_device.h"

namespace quadrille {

/// The devices of a job, with their allocators and the host allocators of their NUMA domains. Streams are assigned to
/// devices round-robin. It is independent of any workflow. Thread-safe, except for `makeQueue`.
class DevicePool {
 public:
  /// Opens the devices that `options` requests, and selects the first. Reports unusable GPUs to `onLog`.
  DevicePool(const ExecutionOptions& options, const LogCallback& onLog);

  bool hasDevice() const { return !selection_.devices.empty(); }
  int getDeviceCount() const { return int(selection_.devices.size()); }
  /// Returns null on the CPU.
  const Device* getPrimaryDevice() const { return selection_.getPrimaryDevice(); }
  /// Returns the index of the device of `stream`, or 0 on the CPU.
  int getDeviceIndex(int stream) const { return hasDevice() ? stream % getDeviceCount() : 0; }
  /// Returns the device of `stream`. Requires `hasDevice()`.
  Device& getDevice(int stream) const { return *selection_.devices[getDeviceIndex(stream)]; }
  const NumaDomains& getNumaDomains() const { return numaDomains_; }
  std::string describeDevices() const;

  /// Returns a new queue on the device of `stream`. The pool owns it, because cached blocks refer to it.
  Queue& makeQueue(int stream);

  /// Returns the allocator of `stream` for `space`. Device memory requires `hasDevice()`.
  CachingAllocator& getAllocator(MemorySpace space, int stream);
  /// Returns the allocator for host memory that belongs to no stream.
  CachingAllocator& getSharedHostAllocator() { return numaDomains_.front().hostAllocator; }
  /// Returns the sum over all allocators for `space`.
  AllocatorStatistics getMemoryStatistics(MemorySpace space) const;
  /// Returns the bytes of `space` that one stream may use. `options` must have its `streamCount`.
  std::size_t computeMemoryPerStream(MemorySpace space, const ExecutionOptions& options) const;
  /// Releases the idle blocks of all allocators.
  void releaseIdleMemory();

 private:
  DeviceSelection selection_;
  PageableMemory pageableMemory_;
  std::vector<std::unique_ptr<Queue>> queues_;  // must outlive the allocators
  NumaDomains numaDomains_;
  std::deque<CachingAllocator> deviceAllocators_;  // by device
};

}  // namespace quadrille
