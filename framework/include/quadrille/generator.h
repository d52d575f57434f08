/// @file
/// The base class of sources that generate their events.
#pragma once

#include <cstdint>
#include <optional>

#include "quadrille/module.h"

namespace quadrille {

/// Generates each event from its input index alone, for example with `RandomNumbers`. A job that requests more events
/// than the parameter `events` therefore gets new events, not repeats. A derived class implements `produce`.
class QD_EXPORT Generator : public Source {
 public:
  /// The defaults of the parameters `events`, `cpu_batch` and `gpu_batch`.
  struct Defaults {
    std::int64_t events;
    int cpuBatch, gpuBatch;
  };

  explicit Generator(const Defaults& defaults);

  std::optional<std::int64_t> size() const final { return *events_; }
  Reservation reserve(std::int64_t inputIndex, int maxEventCount) final;
  /// Returns the batch size for a job that sets none: `gpu_batch` if `hasDevice`, and `cpu_batch` otherwise.
  int getDefaultBatchSize(bool hasDevice) const { return hasDevice ? *gpuBatch_ : *cpuBatch_; }

 private:
  Parameter<std::int64_t> events_;
  Parameter<int> cpuBatch_, gpuBatch_;
};

}  // namespace quadrille
