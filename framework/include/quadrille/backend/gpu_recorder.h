/// @file
/// GPU activity records, as libquadrille_cupti.so reports them. This header does not depend on CUDA.
#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "quadrille/portable.h"

namespace quadrille::trace {

/// Reads the clock of all records, on the host and on a GPU.
inline std::int64_t getTimeInNanoseconds() {
  return std::chrono::nanoseconds(std::chrono::steady_clock::now().time_since_epoch()).count();
}

struct KernelResources {
  int registers = 0, sharedBytes = 0, threadsPerBlock = 0;
  std::optional<int> localBytes;    // per thread: spilled registers, and arrays that are indexed at run time
  std::optional<double> occupancy;  // the fraction of a multiprocessor's threads that the resources allow
};

struct GpuRecord {
  enum class Kind : std::uint8_t { apiCall, kernel, copy };

  Kind kind;
  int name;
  std::int64_t start, end;
  std::uint32_t correlation;  // the same for a kernel or copy and the API call that enqueued it
  std::uint32_t lane;         // the thread id of an API call, or the CUDA stream of a kernel or copy
  std::uint64_t bytes = 0;    // of a copy
  int resources = -1;         // of a kernel: an index into `GpuActivity::resources`
};

struct GpuActivity {
  std::vector<GpuRecord> records;
  std::vector<std::string> names;
  std::vector<KernelResources> resources;
  bool isComplete = true;
};

/// At most one may exist in a process at a time.
class QD_EXPORT GpuRecorder {
 public:
  virtual ~GpuRecorder() = default;
  /// Records the activities that start from now on, up to `maxRecordCount` of them.
  virtual void start(std::size_t maxRecordCount) = 0;
  /// Returns the records. Requires that the GPU is idle and that the kernels are still loaded.
  virtual GpuActivity finish() = 0;
};

}  // namespace quadrille::trace
