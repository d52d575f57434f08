#include "numa_domains.h"

#include <algorithm>
#include <iterator>

namespace quadrille {
namespace {

/// Returns the usable processors of the NUMA node of `device`. Empty if they are unknown, or are all usable ones.
Cpus findUsableLocalCpus(const Device& device) {
  const auto* numaAwareDevice = dynamic_cast<const NumaAwareDevice*>(&device);
  if (numaAwareDevice == nullptr) return {};
  const Cpus usableCpus = getThreadCpus(), localCpus = numaAwareDevice->getLocalCpus();
  Cpus intersection;
  std::set_intersection(usableCpus.begin(), usableCpus.end(), localCpus.begin(), localCpus.end(),
                        std::back_inserter(intersection));
  return intersection == usableCpus ? Cpus{} : intersection;
}

}  // namespace

NumaDomains::NumaDomains(const std::vector<std::shared_ptr<Device>>& devices, Upstream& pageable,
                         const AllocatorSettings& settings) {
  if (devices.empty()) {
    emplace_back(Cpus{}, pageable, 1, settings);
    domainIndices_ = {0};
    return;
  }
  std::vector<Cpus> domainCpus;
  std::vector<Device*> firstDevices;
  for (const auto& device : devices) {
    const Cpus localCpus = findUsableLocalCpus(*device);
    domainIndices_.push_back(int(std::ranges::find(domainCpus, localCpus) - domainCpus.begin()));
    if (domainIndices_.back() < std::ssize(domainCpus)) continue;
    domainCpus.push_back(localCpus);
    firstDevices.push_back(device.get());
  }
  for (std::size_t domain = 0; domain < domainCpus.size(); ++domain) {
    emplace_back(domainCpus[domain], firstDevices[domain]->getHostMemory(), int(domainCpus.size()), settings);
  }
}

std::vector<int> NumaDomains::distributeThreads(int threadCount) const {
  std::vector<int> threadCounts(size());
  for (int thread = 0; thread < threadCount; ++thread) ++threadCounts[getDomainIndex(thread)];
  for (std::size_t domain = 0; domain < size(); ++domain) {
    const Cpus& cpus = (*this)[domain].cpus;
    if (threadCounts[domain] == 0 || (!cpus.empty() && threadCounts[domain] > std::ssize(cpus))) return {};
  }
  return threadCounts;
}

}  // namespace quadrille
