// Enumeration of GPUs and measurement of their memory, without a CUDA context.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

namespace quadrille::benchmark {

struct Gpu {
  std::string name;
  std::string uuid;        ///< In the format of CUDA_VISIBLE_DEVICES.
  std::string pciAddress;  ///< Shared by all MIG instances of one GPU.
};

/// Returns the GPUs that CUDA_VISIBLE_DEVICES allows, or none if there is no working driver.
std::vector<Gpu> listVisibleGpus();

/// Measures GPU memory through NVML.
class GpuMonitor {
 public:
  /// Records the memory in use on `gpus`. Prints a warning if NVML is unavailable.
  explicit GpuMonitor(const std::vector<Gpu>& gpus);

  /// Returns the growth of the memory in use on all the GPUs since construction; empty without NVML. Unlike NVML's
  /// per-process values, this includes an MPS server and works inside a container.
  std::optional<double> measureAddedBytes() const;
  /// Empty without NVML.
  const std::string& getDriverVersion() const { return driverVersion_; }

 private:
  std::function<std::optional<double>()> readUsedBytes_;
  std::optional<double> initialUsedBytes_;
  std::string driverVersion_;
};

}  // namespace quadrille::benchmark
