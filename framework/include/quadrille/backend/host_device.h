/// @file
/// The CPU as a device.
#pragma once

#include "quadrille/backend/device.h"

namespace quadrille {

/// Executes every operation through `run`, which is synchronous unless a subclass defers it.
class QD_EXPORT HostQueue : public Queue {
 public:
  void copy(void* to, const void* from, std::size_t bytes) override;
  void fill(void* to, std::uint8_t byte, std::size_t bytes) override;
  void run(const char* name, std::function<void()> kernel) override;
  void download(const TableLayout& to, const TableLayout& from, const int* overflow) override;
  void digest(const TableLayout& table, std::uint64_t* sums, const int* overflow) override;
  void mergeMask(std::uint32_t* to, const std::uint32_t* from, int eventCount) override;
  void record(DeviceEvent& /*event*/) override {}
  void waitFor(const DeviceEvent& /*event*/) override {}

 private:
  void enqueueCompletion(Completion completion) override;
};

/// Host memory that is not pinned.
class QD_EXPORT PageableMemory : public Upstream {
 public:
  void* allocate(std::size_t bytes) override;
  void release(void* block) noexcept override;
  std::string getName() const override { return "host memory"; }
  std::size_t getDefaultCacheLimit() const override;
};

}  // namespace quadrille
