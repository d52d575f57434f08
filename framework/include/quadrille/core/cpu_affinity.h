/// @file
/// CPU affinity of threads, and NUMA locality of devices.
#pragma once

#include <string>
#include <vector>

#include "quadrille/portable.h"

namespace quadrille {

/// The operating system's CPU numbers, in ascending order.
using Cpus = std::vector<int>;

/// Parses a `list` such as "0-15,32-47". Returns an empty list if the text is malformed.
QD_EXPORT Cpus parseCpuList(const std::string& list);

/// Returns the CPUs on which the thread `threadId` may run. A `threadId` of 0 selects the calling thread.
QD_EXPORT Cpus getThreadCpus(int threadId = 0);

/// Binds the thread `threadId` to `cpus`; threads that it starts later inherit the binding. Does nothing if `cpus` is
/// empty or the system call fails, because the binding affects only performance.
QD_EXPORT void bindThread(const Cpus& cpus, int threadId = 0) noexcept;

/// Binds the calling thread to `cpus` for the lifetime of this object. Memory that the thread touches first during that
/// time is allocated on the NUMA node of `cpus`.
class ScopedBinding {
 public:
  explicit ScopedBinding(const Cpus& cpus) : previousCpus_(cpus.empty() ? cpus : getThreadCpus()) { bindThread(cpus); }
  ScopedBinding(const ScopedBinding&) = delete;
  ScopedBinding& operator=(const ScopedBinding&) = delete;
  ~ScopedBinding() { bindThread(previousCpus_); }

 private:
  Cpus previousCpus_;
};

/// An additional base class for a `Device` whose NUMA node is known.
class QD_EXPORT NumaAwareDevice {
 public:
  virtual ~NumaAwareDevice() = default;
  /// Returns the CPUs of the device's NUMA node, or an empty list if the system does not report them.
  virtual Cpus getLocalCpus() const = 0;
};

/// Returns the CPUs that are local to the PCI device at `address`, such as "0000:3B:00.0", or an empty list.
QD_EXPORT Cpus getPciDeviceCpus(std::string address);

}  // namespace quadrille
