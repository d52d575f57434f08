#include "quadrille/generator.h"

namespace quadrille {
namespace {

constexpr Bounds kBatchSizeBounds = between(1, 1 << 24);

}  // namespace

Generator::Generator(const Defaults& defaults)
    : events_(this, "events", defaults.events, "number of events to generate, unless the job sets an event count",
              atLeast(1)),
      cpuBatch_(this, "cpu_batch", defaults.cpuBatch, "default batch size on the CPU", kBatchSizeBounds),
      gpuBatch_(this, "gpu_batch", defaults.gpuBatch, "default batch size with a GPU", kBatchSizeBounds) {}

Source::Reservation Generator::reserve(std::int64_t /*inputIndex*/, int maxEventCount) {
  return {maxEventCount, nullptr};
}

}  // namespace quadrille
