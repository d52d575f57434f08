#pragma once

#include "quadrille/job/job_options.h"

namespace quadrille {

struct DeviceSelection {
  /// Returns the device that represents all of them, or null on the CPU. The devices have the same backend, and can all
  /// copy from its host memory.
  Device* getPrimaryDevice() const { return devices.empty() ? nullptr : devices.front().get(); }

  std::vector<std::shared_ptr<Device>> devices;  // empty if the job runs on the CPU
  std::string fallbackReason;                    // why `Backend::automatic` found no GPU, or empty
};

/// Opens the devices that `options` requests, and reports each unusable GPU to `onLog`.
DeviceSelection openDevices(const ExecutionOptions& options, const LogCallback& onLog);

/// Makes `device` current for the calling thread. A thread must call it before it uses the device's queues.
void selectDevice(const Device& device);

}  // namespace quadrille
