#include "device_selection.h"

#include <fmt/core.h>
#include <fmt/ranges.h>

#include "quadrille/backend/selectable_device.h"
#include "quadrille/core/log.h"
#include "quadrille/job.h"

namespace quadrille {
namespace {

/// Opens up to `maxCount` of the first `visibleCount` GPUs, and logs each that it skips. Throws if none is usable.
std::vector<std::shared_ptr<Device>> openUsableGpus(int visibleCount, int maxCount, const LogCallback& onLog) {
  std::vector<std::shared_ptr<Device>> devices;
  std::vector<std::string> causes;
  for (int index = 0; index < visibleCount && std::ssize(devices) < maxCount; ++index) {
    try {
      devices.push_back(openCudaDevice(index));
    } catch (const Error& error) {
      causes.emplace_back(error.what());
    }
  }
  if (devices.empty()) throw Error(fmt::to_string(fmt::join(causes, "; ")));
  for (const std::string& cause : causes) detail::log(onLog, "skipping an unusable GPU", cause);
  return devices;
}

std::vector<std::shared_ptr<Device>> openGpus(const std::vector<int>& indices, int streamCount,
                                              const LogCallback& onLog) {
  const int visibleCount = countCudaDevices();
  if (indices.empty()) return openUsableGpus(visibleCount, streamCount > 0 ? streamCount : visibleCount, onLog);
  std::vector<std::shared_ptr<Device>> devices;
  for (const int index : indices) {
    if (index < 0 || index >= visibleCount) {
      throw Error(
          fmt::format("there is no GPU {}: JobOptions::devices takes indices from 0 to {}", index, visibleCount - 1));
    }
    devices.push_back(openCudaDevice(index));
  }
  return devices;
}

}  // namespace

DeviceSelection openDevices(const ExecutionOptions& options, const LogCallback& onLog) {
  const int streamCount = options.streamCount.value_or(0), requestedCount = int(options.devices.size());
  if (streamCount > 0 && streamCount < requestedCount) {
    throw ConfigurationError(
        fmt::format("{} devices need at least as many streams, got {}", requestedCount, streamCount));
  }
  if (options.device) return {.devices = std::vector(std::size_t(std::max(requestedCount, 1)), options.device)};
  if (options.backend == Backend::cpu) {
    if (requestedCount > 0)
      throw ConfigurationError("JobOptions::devices names GPUs, but JobOptions::backend selects the CPU");
    return {};
  }
  try {
    return {.devices = openGpus(options.devices, streamCount, onLog)};
  } catch (const Error& error) {
    if (options.backend == Backend::cuda || requestedCount > 0) {
      throw Error(fmt::format("cannot use the CUDA backend: {}", error.what()));
    }
    return {.fallbackReason = error.what()};
  }
}

void selectDevice(const Device& device) {
  if (const auto* selectable = dynamic_cast<const SelectableDevice*>(&device)) selectable->select();
}

}  // namespace quadrille
