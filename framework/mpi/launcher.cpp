#include "launcher.h"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdint>
#include <cstdlib>
#include <string_view>

#include "quadrille/core/cpu_affinity.h"
#include "quadrille/core/error.h"

namespace quadrille::ranks {

namespace {

bool isSet(const char* variable) { return std::getenv(variable) != nullptr; }

/// Open MPI 4 exports its options as environment variables.
bool hasDefaultBindingOfVersion4() {
  constexpr std::array kBindingVariables{"OMPI_MCA_hwloc_base_binding_policy", "OMPI_MCA_hwloc_base_cpu_set",
                                         "OMPI_MCA_hwloc_base_cpu_list",       "OMPI_MCA_rmaps_base_mapping_policy",
                                         "OMPI_MCA_rmaps_base_cpus_per_rank",  "OMPI_MCA_orte_rankfile",
                                         "OMPI_MCA_rmaps_rank_file_path"};
  return isSet("OMPI_MCA_orte_bound_at_launch") && std::ranges::none_of(kBindingVariables, isSet);
}

/// Returns the string that the launcher has published for the job under `key`, or an empty string. The structs follow
/// the ABI of the PMIx Standard, so that the build needs no PMIx headers.
std::string readJobAttribute(const SharedLibrary& mpiLibrary, const char* key) {
  constexpr std::uint32_t kAllRanks = UINT32_MAX - 1;
  constexpr std::uint16_t kStringType = 3;
  struct Process {
    std::array<char, 256> job;
    std::uint32_t rank;
  } process{{}, kAllRanks};
  struct Value {
    std::uint16_t type;
    char* text;
  }* value = nullptr;
  std::string_view(std::getenv("PMIX_NAMESPACE")).copy(process.job.data(), process.job.size() - 1);
  const auto pmixGet =
      mpiLibrary.getFunction<int(const Process*, const char*, const void*, std::size_t, Value**)>("PMIx_Get");
  return pmixGet(&process, key, nullptr, 0, &value) == 0 && value->type == kStringType ? value->text : "";
}

/// Open MPI 5 publishes its policies through PMIx. It marks a default binding as optional (IF-SUPPORTED).
bool hasDefaultBindingOfVersion5(const SharedLibrary& mpiLibrary) {
  if (!isSet("PRTE_LAUNCHED") || !isSet("PMIX_NAMESPACE")) return false;
  constexpr std::array<std::string_view, 4> kDefaultMappings{"BYCORE", "BYHWTHREAD", "BYNUMA", "BYPACKAGE"};
  try {
    const std::string mapping = readJobAttribute(mpiLibrary, "pmix.mapby");
    return readJobAttribute(mpiLibrary, "pmix.bindto").contains("IF-SUPPORTED") &&
           std::ranges::contains(kDefaultMappings, mapping.substr(0, mapping.find(':')));
  } catch (const Error&) {
    return false;  // this MPI does not use PMIx
  }
}

}  // namespace

void resetDefaultBinding(const SharedLibrary& mpiLibrary) {
  if (hasDefaultBindingOfVersion4() || hasDefaultBindingOfVersion5(mpiLibrary)) bindThread(getThreadCpus(getppid()));
}

std::optional<std::string> describeMultiProcessLaunch() {
  for (const char* name : {"OMPI_COMM_WORLD_SIZE", "PMI_SIZE", "SLURM_STEP_NUM_TASKS"}) {
    const char* size = std::getenv(name);
    if (size != nullptr && std::strtol(size, nullptr, 10) > 1) return fmt::format("{} is {}", name, size);
  }
  return std::nullopt;
}

void requireConsistentWorldSize(int mpiRankCount) {
  const std::optional<std::string> launch = describeMultiProcessLaunch();
  if (mpiRankCount > 1 || !launch) return;
  throw ConfigurationError(*launch +
                           ", but MPI_COMM_WORLD has 1 rank: use the mpirun of the MPI that Quadrille was built with, "
                           "or srun with its pmix plugin");
}

}  // namespace quadrille::ranks
