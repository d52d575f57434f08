#include "mpi_option.h"

#include <filesystem>
#include <numeric>

#include "benchmark/affinity.h"
#include "benchmark/gpus.h"
#include "mpi/launcher.h"
#include "mpi/mpi_entry.h"
#include "mpi/rank_resources.h"
#include "quadrille/core/shared_library.h"
#include "quadrille/module/plugin_loader.h"
#include "reporting/diagnostics.h"

namespace quadrille::tools {
namespace {

namespace fs = std::filesystem;

SharedLibrary loadMpiLibrary() {
  const std::string path = getInstallationRoot() + "/lib/libquadrille_mpi.so";
  if (!fs::exists(path)) {
    throw ConfigurationError(
        "--mpi is unavailable, because Quadrille was built without MPI: install libopenmpi-dev and rebuild");
  }
  try {
    return SharedLibrary(path);
  } catch (const Error& error) {
    throw Error(std::string("--mpi cannot load the MPI that Quadrille was built with: ") + error.what());
  }
}

/// Returns the indices and descriptions of the GPUs that `options` allows. Returns none if one of them is unavailable:
/// the job then keeps its options, and reports the error itself.
std::pair<std::vector<int>, std::vector<benchmark::Gpu>> listAllowedGpus(const RunOptions& options) {
  if (options.backend == "cpu") return {};
  try {
    std::vector<int> indices(countCudaDevices());
    std::ranges::iota(indices, 0);
    if (!options.job.devices.empty()) indices = options.job.devices;
    const std::vector<benchmark::Gpu> visibleDevices = benchmark::listVisibleGpus();
    std::vector<benchmark::Gpu> allowedDevices;
    for (const int index : indices) {
      if (index >= std::ssize(visibleDevices)) return {};
      allowedDevices.push_back(visibleDevices[index]);
    }
    return {indices, allowedDevices};
  } catch (const Error&) {
    return {};
  }
}

std::vector<Cpus> partitionCpus(int partCount) {
  std::vector<Cpus> partition;
  for (const support::Affinity& part : benchmark::assignCpus(std::vector<std::string>(partCount)))
    partition.push_back(part.cpus);
  return partition;
}

void bindProcess(const Cpus& cpus) {
  for (const auto& thread : fs::directory_iterator("/proc/self/task"))
    bindThread(cpus, std::stoi(thread.path().filename()));
}

void applyResourceAllocation(const ranks::MpiNetwork& network, const std::vector<int>& gpuIndices,
                             RunOptions& options) {
  std::vector<ranks::RankResources> localRanks(network.localRankDescriptions.size());
  std::ranges::transform(network.localRankDescriptions, localRanks.begin(), wire::unpack<ranks::RankResources>);
  const ranks::ResourceAllocation allocation =
      ranks::allocateResources(network.localRankIndex, localRanks, partitionCpus, getPciDeviceCpus);
  JobOptions& job = options.job;
  // Threads that started earlier still have the launcher's binding.
  bindProcess(job.threadCount.value_or(0) <= std::ssize(allocation.cpus) ? allocation.cpus : getThreadCpus());
  job.jobsOnMachine = int(localRanks.size());
  job.jobsOnDevice = allocation.maxRanksPerGpu;
  if (gpuIndices.empty()) return;

  const bool limitsGpusToStreams = job.devices.empty() && job.streamCount.value_or(0) > 0;
  job.devices.clear();
  for (const int index : allocation.gpus) job.devices.push_back(gpuIndices[index]);
  if (limitsGpusToStreams) job.devices.resize(std::min<std::size_t>(job.devices.size(), *job.streamCount));
  if (job.devices.empty() && options.backend == "auto") options.backend = "cpu";
}

}  // namespace

int runWithMpi(RunOptions& options, double timeoutSeconds, const std::function<void()>& runJob) {
  const SharedLibrary library = loadMpiLibrary();
  const auto [gpuIndices, gpus] = listAllowedGpus(options);
  const auto describeRank = [&] {
    ranks::resetDefaultBinding(library);
    ranks::RankResources resources{.cpus = getThreadCpus(), .needsGpu = options.backend == "cuda"};
    for (const benchmark::Gpu& gpu : gpus) {
      resources.gpus.push_back(gpu.uuid);
      resources.pciAddresses.push_back(gpu.pciAddress);
    }
    return wire::pack(resources);
  };
  const ranks::MpiOptions mpiOptions{
      .describeRank = describeRank, .timeoutSeconds = timeoutSeconds, .onFatalError = reportError};
  std::unique_ptr<ranks::MpiNetwork> network;
  library.getFunction<decltype(quadrilleInitializeMpi)>("quadrilleInitializeMpi")(mpiOptions, network);

  int status = 0;
  try {
    runAsRank(*network, [&] {
      ranks::requireConsistentWorldSize(network->size());
      applyResourceAllocation(*network, gpuIndices, options);
      options.job.network = network.get();
      runJob();
    });
  } catch (const std::exception& error) {
    status = reportError(error);
  }
  network->finalize(status);
  return status;
}

}  // namespace quadrille::tools
