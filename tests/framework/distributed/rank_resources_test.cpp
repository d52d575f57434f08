#include "mpi/rank_resources.h"

#include <algorithm>
#include <catch2/catch.hpp>
#include <numeric>
#include <random>
#include <set>

#include "mpi/peer_monitor.h"

namespace quadrille::testing {
namespace {

using ranks::RankResources;
using ranks::ResourceAllocation;

/// Returns the allocation of each rank on a machine with 16 CPUs. GPUs "a" and "b" are local to CPUs 8-15, all others
/// to 0-7.
std::vector<ResourceAllocation> allocateAll(std::vector<RankResources> localRanks) {
  for (RankResources& resources : localRanks) {
    if (resources.pciAddresses.empty()) resources.pciAddresses = resources.gpus;
  }
  const auto partitionCpus = [](int partCount) {
    std::vector<Cpus> cpus(partCount);
    for (int cpu = 0; cpu < 16; ++cpu) cpus[cpu * partCount / 16].push_back(cpu);
    return cpus;
  };
  const auto getLocalCpus = [](const std::string& gpu) { return parseCpuList(gpu < "c" ? "8-15" : "0-7"); };
  std::vector<ResourceAllocation> allocations(localRanks.size());
  for (int rank = 0; rank < std::ssize(localRanks); ++rank)
    allocations[rank] = ranks::allocateResources(rank, localRanks, partitionCpus, getLocalCpus);
  return allocations;
}

TEST_CASE("Ranks on a machine use each CPU once and every GPU, and share a GPU only if necessary") {
  std::mt19937 random(GENERATE(range(0U, 100U)));
  std::vector<std::string> gpus{"a", "b", "c", "d", "e"};
  gpus.resize(1 + random() % 5);
  std::vector<RankResources> localRanks{{.gpus = gpus}};
  for (int remainingCount = int(random() % 12); remainingCount > 0; --remainingCount) {
    const int kind = int(random() % 3);
    localRanks.push_back({.gpus = kind == 0 ? std::vector<std::string>{} : gpus, .needsGpu = kind == 2});
  }
  std::shuffle(localRanks.begin(), localRanks.end(), random);

  const std::vector<ResourceAllocation> allocations = allocateAll(localRanks);
  Cpus cpus;
  std::multiset<int> usedGpus;
  for (std::size_t rank = 0; rank < localRanks.size(); ++rank) {
    cpus.insert(cpus.end(), allocations[rank].cpus.begin(), allocations[rank].cpus.end());
    usedGpus.insert(allocations[rank].gpus.begin(), allocations[rank].gpus.end());
    if (localRanks[rank].needsGpu) CHECK(!allocations[rank].gpus.empty());
    if (localRanks[rank].gpus.empty()) CHECK(allocations[rank].gpus.empty());
  }
  std::ranges::sort(cpus);
  CHECK(cpus == parseCpuList("0-15"));
  const std::size_t gpuRankCount =
      std::ranges::count_if(localRanks, [](const RankResources& resources) { return resources.needsGpu; });
  CHECK(std::set(usedGpus.begin(), usedGpus.end()).size() == gpus.size());
  CHECK(usedGpus.size() == std::max(gpuRankCount, gpus.size()));
  for (const ResourceAllocation& allocation : allocations)
    CHECK(allocation.maxRanksPerGpu == (allocation.gpus.empty() ? 1 : int(usedGpus.count(allocation.gpus[0]))));
}

TEST_CASE("Each rank gets the MIG instance that only it sees") {
  const std::vector<ResourceAllocation> allocations =
      allocateAll({{.gpus = {"MIG-1"}, .pciAddresses = {"a"}}, {.gpus = {"MIG-2"}, .pciAddresses = {"a"}}});
  for (const ResourceAllocation& allocation : allocations) {
    CHECK(allocation.gpus == std::vector{0});
    CHECK(allocation.maxRanksPerGpu == 1);
  }
}

TEST_CASE("A peer expires after the timeout, unless this process was suspended too") {
  ranks::PeerMonitor monitor(10);
  monitor.addPeer(1);
  monitor.addPeer(2);
  CHECK(!monitor.advance(3600));
  for (int second = 2; second <= 10; ++second) {
    monitor.recordMessage(1);
    CHECK(!monitor.advance(1));
  }
  CHECK(monitor.advance(1) == 2);
  monitor.removePeer(2);
  CHECK(!monitor.advance(1));
}

TEST_CASE("A rank gets the CPUs local to its GPU, and keeps a GPU that only it sees") {
  const std::vector<ResourceAllocation> mixed = allocateAll({{}, {.gpus = {"a"}}, {.gpus = {"a"}}, {.gpus = {"c"}}});
  CHECK(mixed[1].cpus == parseCpuList("8-11"));
  CHECK(mixed[2].gpus.empty());
  CHECK(mixed[3].gpus == std::vector{0});
  CHECK(mixed[3].cpus == parseCpuList("0-3"));
}

}  // namespace
}  // namespace quadrille::testing
