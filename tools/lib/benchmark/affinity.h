// Distribution of jobs over the CPUs of a machine.
#pragma once

#include "support/process.h"

namespace quadrille::benchmark {

/// Divides the CPUs that this process may use equally among the jobs, following the cache and NUMA hierarchy.
///
/// `cpuMaskFiles` has one entry for each job: either empty, or the path of a CPU mask, such as a GPU's `local_cpus`, to
/// which the job is restricted. Throws an `Error` if hwloc is unavailable.
std::vector<support::Affinity> assignCpus(const std::vector<std::string>& cpuMaskFiles);

/// The signature of `quadrilleAssignCpus` in libquadrille_hwloc.so. Requires one element of `affinities` for each job.
using AssignCpus = void(const std::vector<std::string>& cpuMaskFiles, std::vector<support::Affinity>& affinities);

}  // namespace quadrille::benchmark
