#pragma once

#include <deque>
#include <memory>
#include <vector>

#include "quadrille/backend/allocator.h"
#include "quadrille/backend/device.h"
#include "quadrille/core/cpu_affinity.h"

namespace quadrille {

/// Host memory that is allocated while the thread is bound to `cpus`. Pinning touches each page, which assigns the
/// page to the NUMA node of those processors.
class NumaLocalMemory : public Upstream {
 public:
  NumaLocalMemory(Cpus cpus, Upstream& upstream, int domainCount)
      : cpus_(std::move(cpus)), upstream_(upstream), domainCount_(domainCount) {}

  void* allocate(std::size_t bytes) override {
    const ScopedBinding binding(cpus_);
    return upstream_.allocate(bytes);
  }
  void release(void* block) noexcept override { upstream_.release(block); }
  std::string getName() const override { return upstream_.getName(); }
  std::size_t getDefaultCacheLimit() const override { return upstream_.getDefaultCacheLimit() / domainCount_; }

 private:
  Cpus cpus_;
  Upstream& upstream_;
  int domainCount_;
};

/// A NUMA node with some of a job's devices, and the host memory of their streams. A job on the CPU, or on a machine
/// with one node, has one domain with empty `cpus`.
struct NumaDomain {
  NumaDomain(const Cpus& cpus, Upstream& upstream, int domainCount, const AllocatorSettings& settings)
      : cpus(cpus), localMemory(cpus, upstream, domainCount), hostAllocator(localMemory, settings) {}

  Cpus cpus;  // the processors of the node that the job may use
  NumaLocalMemory localMemory;
  CachingAllocator hostAllocator;
};

class NumaDomains : public std::deque<NumaDomain> {
 public:
  /// Groups `devices` by NUMA node. Without devices, the one domain allocates from `pageable`.
  NumaDomains(const std::vector<std::shared_ptr<Device>>& devices, Upstream& pageable,
              const AllocatorSettings& settings);

  int getDomainIndex(int stream) const { return domainIndices_[stream % domainIndices_.size()]; }

  /// Distributes `threadCount` threads over the domains in proportion to their devices. Returns an empty vector if a
  /// domain would get no thread or more threads than processors: the threads should then not be bound.
  std::vector<int> distributeThreads(int threadCount) const;

 private:
  std::vector<int> domainIndices_;  // by device
};

}  // namespace quadrille
