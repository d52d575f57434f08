// The merged records of the host and the GPU, each attributed to the module that caused it.
#pragma once

#include "host_recorder.h"
#include "quadrille/backend/gpu_recorder.h"

namespace quadrille::profile {

enum class Activity : std::uint8_t { module, hostKernel, launch, custom, apiCall, gpuKernel, gpuCopy };

struct Span {
  Activity activity;
  int name;                  ///< An index into `Timeline::names`.
  int module = -1;           ///< The index of the module's label in `Timeline::names`; -1 for the framework.
  std::int64_t start, end;   ///< In nanoseconds.
  std::uint32_t lane;        ///< A thread ID or a CUDA stream ID.
  trace::Number firstEvent;  ///< Identifies the batch.
  trace::Number number;      ///< The number that was passed to the range.
  std::uint64_t bytes = 0;   ///< The size of a copy.
  int resources = -1;        ///< For a GPU kernel, an index into `Timeline::resources`.

  bool isOnGpu() const { return activity == Activity::gpuKernel || activity == Activity::gpuCopy; }
  double getSeconds() const { return 1e-9 * double(end - start); }
};

struct Timeline {
  /// Merges `threads` and `gpu`. A kernel or copy is attributed through the API call with the same correlation ID, to
  /// the innermost range that was open on the thread of that call.
  Timeline(const std::vector<ThreadRanges>& threads, const trace::GpuActivity& gpu);

  const std::string& getName(int index) const { return names.names()[index]; }

  NameTable names;
  std::vector<Span> spans;
  std::vector<trace::KernelResources> resources;
};

}  // namespace quadrille::profile
