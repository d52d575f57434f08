// Dividing the CPUs and GPUs of one machine among its ranks.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "quadrille/core/cpu_affinity.h"
#include "quadrille/core/serialization.h"

namespace quadrille::ranks {

/// The resources that a rank could use if it were the only rank on its machine.
struct RankResources {
  Cpus cpus;
  std::vector<std::string> gpus;  ///< UUIDs
  bool needsGpu = false;
  std::vector<std::string> pciAddresses;  ///< one for each of `gpus`
};

/// The resources that are assigned to one rank.
struct ResourceAllocation {
  Cpus cpus;
  std::vector<int> gpus;   ///< indices into `RankResources::gpus`
  int maxRanksPerGpu = 1;  ///< maximum, over `gpus`, of the number of ranks that use the GPU
};

/// Divides the calling thread's CPUs into `partCount` sets.
using CpuPartitioner = std::function<std::vector<Cpus>(int partCount)>;
/// Returns the sorted CPUs of the NUMA node of the device at `pciAddress`.
using LocalCpuLookup = std::function<Cpus(const std::string& pciAddress)>;

/// Returns the allocation of `localRanks[rankIndex]`. Requires that `rankIndex` is a valid index.
///
/// Ranks that see the same GPUs each get a contiguous range of them. If there are too few, ranks with `needsGpu` share
/// GPUs and the remaining ranks get none. Ranks that have the same CPUs each get one set from `partitionCpus`. Ranks
/// with a GPU choose first, and take the set that overlaps most with `getLocalCpus` of that GPU.
ResourceAllocation allocateResources(int rankIndex, const std::vector<RankResources>& localRanks,
                                     const CpuPartitioner& partitionCpus, const LocalCpuLookup& getLocalCpus);

}  // namespace quadrille::ranks

template <>
struct quadrille::wire::Fields<quadrille::ranks::RankResources> {
  static auto of(auto& resources) {
    return std::tie(resources.cpus, resources.gpus, resources.needsGpu, resources.pciAddresses);
  }
};
