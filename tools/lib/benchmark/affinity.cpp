#include "affinity.h"

#include "quadrille/core/shared_library.h"
#include "quadrille/module/plugin_loader.h"

namespace quadrille::benchmark {

using support::Affinity;

std::vector<Affinity> assignCpus(const std::vector<std::string>& cpuMaskFiles) {
  std::vector<Affinity> affinities(cpuMaskFiles.size());
  const SharedLibrary library(getInstallationRoot() + "/lib/libquadrille_hwloc.so");
  library.getFunction<AssignCpus>("quadrilleAssignCpus")(cpuMaskFiles, affinities);
  return affinities;
}

}  // namespace quadrille::benchmark
