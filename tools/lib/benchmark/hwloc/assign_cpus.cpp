// A separate shared library, so that `quadrille` starts without hwloc.
#include <hwloc.h>
#include <hwloc/linux.h>

#include <climits>
#include <memory>

#include "benchmark/affinity.h"
#include "quadrille/core/error.h"

namespace quadrille::benchmark {

using support::Affinity;

namespace {

template <class T>
using Handle = std::unique_ptr<T, void (*)(T*)>;

Handle<hwloc_bitmap_s> makeBitmap() { return {hwloc_bitmap_alloc(), hwloc_bitmap_free}; }

void checkHwloc(int status) {
  if (status != 0) throw Error("hwloc cannot read the machine topology: status " + std::to_string(status));
}

std::vector<int> listIndices(hwloc_const_bitmap_t bitmap) {
  std::vector<int> indices;
  for (int i = hwloc_bitmap_first(bitmap); i >= 0; i = hwloc_bitmap_next(bitmap, i)) indices.push_back(i);
  return indices;
}

/// Returns the topology, restricted to the CPUs to which this thread is bound, for example by `taskset`.
Handle<hwloc_topology> loadUsableTopology() {
  hwloc_topology_t topology = nullptr;
  checkHwloc(hwloc_topology_init(&topology));
  Handle<hwloc_topology> owner(topology, hwloc_topology_destroy);
  checkHwloc(hwloc_topology_load(topology));
  const auto boundCpus = makeBitmap();
  checkHwloc(hwloc_get_cpubind(topology, boundCpus.get(), HWLOC_CPUBIND_THREAD));
  checkHwloc(hwloc_topology_restrict(topology, boundCpus.get(), 0));
  return owner;
}

/// Returns the largest objects inside the mask in `cpuMaskFile`. If that has no usable CPU, all usable CPUs are used.
std::vector<hwloc_obj_t> findSubtrees(hwloc_topology_t topology, const std::string& cpuMaskFile) {
  const auto mask = makeBitmap();
  const hwloc_const_cpuset_t usable = hwloc_topology_get_topology_cpuset(topology);
  if (hwloc_linux_read_path_as_cpumask(cpuMaskFile.c_str(), mask.get()) != 0 ||
      hwloc_bitmap_intersects(mask.get(), usable) == 0) {
    hwloc_bitmap_fill(mask.get());
  }
  hwloc_bitmap_and(mask.get(), mask.get(), usable);
  std::vector<hwloc_obj_t> subtrees(hwloc_bitmap_weight(mask.get()));
  subtrees.resize(hwloc_get_largest_objs_inside_cpuset(topology, mask.get(), subtrees.data(), int(subtrees.size())));
  return subtrees;
}

void distributeJobs(const std::vector<std::string>& cpuMaskFiles, std::vector<Affinity>& affinities) {
  const Handle<hwloc_topology> topology = loadUsableTopology();
  std::map<std::vector<hwloc_obj_t>, std::vector<int>> jobsBySubtrees;
  for (int job = 0; job < int(cpuMaskFiles.size()); ++job) {
    jobsBySubtrees[findSubtrees(topology.get(), cpuMaskFiles[job])].push_back(job);
  }
  for (const auto& [subtrees, jobs] : jobsBySubtrees) {
    std::vector<hwloc_obj_t> roots = subtrees;
    std::vector<hwloc_cpuset_t> cpuSets(jobs.size());
    checkHwloc(hwloc_distrib(topology.get(), roots.data(), roots.size(), cpuSets.data(), cpuSets.size(), INT_MAX, 0));
    for (std::size_t i = 0; i < jobs.size(); ++i) {
      const Handle<hwloc_bitmap_s> cpuSet(cpuSets[i], hwloc_bitmap_free), nodes = makeBitmap();
      hwloc_cpuset_to_nodeset(topology.get(), cpuSet.get(), nodes.get());
      affinities[jobs[i]] = {listIndices(cpuSet.get()), listIndices(nodes.get())};
    }
  }
}

}  // namespace
}  // namespace quadrille::benchmark

extern "C" QD_EXPORT void quadrilleAssignCpus(const std::vector<std::string>& cpuMaskFiles,
                                              std::vector<quadrille::support::Affinity>& affinities) {
  quadrille::benchmark::distributeJobs(cpuMaskFiles, affinities);
}
