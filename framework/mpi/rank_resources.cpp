#include "rank_resources.h"

#include <algorithm>
#include <numeric>

namespace quadrille::ranks {
namespace {

/// Returns the indices of the entries of `localRanks` that satisfy `predicate`.
template <class Predicate>
std::vector<int> selectRanks(const std::vector<RankResources>& localRanks, Predicate predicate) {
  std::vector<int> indices(localRanks.size());
  std::ranges::iota(indices, 0);
  std::erase_if(indices, [&](int rank) { return !predicate(localRanks[rank]); });
  return indices;
}

/// Returns the GPUs that are assigned to `localRanks[rankIndex]`, as indices into its `gpus`.
std::vector<int> assignGpus(int rankIndex, const std::vector<RankResources>& localRanks) {
  const RankResources& resources = localRanks[rankIndex];
  const int gpuCount = int(resources.gpus.size());
  if (gpuCount == 0) return {};
  std::vector<int> group =
      selectRanks(localRanks, [&](const RankResources& other) { return other.gpus == resources.gpus; });
  std::stable_partition(group.begin(), group.end(), [&](int rank) { return localRanks[rank].needsGpu; });
  const int position = int(std::ranges::find(group, rankIndex) - group.begin());
  if (position >= gpuCount) return resources.needsGpu ? std::vector{position % gpuCount} : std::vector<int>{};
  const int ownerCount = std::min(int(group.size()), gpuCount), firstGpu = position * gpuCount / ownerCount;
  std::vector<int> gpuIndices((position + 1) * gpuCount / ownerCount - firstGpu);
  std::ranges::iota(gpuIndices, firstGpu);
  return gpuIndices;
}

int countRanksOnGpu(const std::string& uuid, const std::vector<RankResources>& localRanks,
                    const std::vector<std::vector<int>>& gpusByRank) {
  int count = 0;
  for (std::size_t rank = 0; rank < localRanks.size(); ++rank) {
    count +=
        int(std::ranges::any_of(gpusByRank[rank], [&](int index) { return localRanks[rank].gpus[index] == uuid; }));
  }
  return count;
}

}  // namespace

ResourceAllocation allocateResources(int rankIndex, const std::vector<RankResources>& localRanks,
                                     const CpuPartitioner& partitionCpus, const LocalCpuLookup& getLocalCpus) {
  const RankResources& resources = localRanks[rankIndex];
  std::vector<std::vector<int>> gpusByRank(localRanks.size());
  for (int rank = 0; rank < std::ssize(localRanks); ++rank) gpusByRank[rank] = assignGpus(rank, localRanks);
  ResourceAllocation allocation{.gpus = gpusByRank[rankIndex]};
  for (const int index : allocation.gpus) {
    allocation.maxRanksPerGpu =
        std::max(allocation.maxRanksPerGpu, countRanksOnGpu(resources.gpus[index], localRanks, gpusByRank));
  }

  std::vector<int> group =
      selectRanks(localRanks, [&](const RankResources& other) { return other.cpus == resources.cpus; });
  std::stable_partition(group.begin(), group.end(), [&](int rank) { return !gpusByRank[rank].empty(); });
  std::vector<Cpus> freeCpuSets = partitionCpus(int(group.size()));
  for (const int rank : group) {
    const std::vector<int>& gpus = gpusByRank[rank];
    const Cpus localCpus = gpus.empty() ? Cpus{} : getLocalCpus(localRanks[rank].pciAddresses[gpus.front()]);
    const auto cpuSet = std::ranges::max_element(freeCpuSets, {}, [&](const Cpus& cpus) {
      return std::ranges::count_if(cpus, [&](int cpu) { return std::ranges::binary_search(localCpus, cpu); });
    });
    if (rank == rankIndex) allocation.cpus = *cpuSet;
    freeCpuSets.erase(cpuSet);
  }
  return allocation;
}

}  // namespace quadrille::ranks
