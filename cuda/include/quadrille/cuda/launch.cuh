/// @file
/// The loop launchers on a GPU, with a thread for each item. quadrille/host/launch.h documents each launcher.
#pragma once

#include <algorithm>

#include "quadrille/cuda/atomic.cuh"
#include "quadrille/cuda/producer.h"
#include "quadrille/kernel/extent.h"
#include "quadrille/kernel/loops.h"
#include "quadrille/trace.h"

namespace quadrille {
namespace detail {

/// Returns the number of blocks of `threadCount` threads for `capacity` items. A GPU starts about one block per
/// nanosecond, and `capacity` can be far above the item count, so the grid is limited to `maxBlockCount` blocks, which
/// loop over the items.
inline int getGridSize(int capacity, int threadCount, int maxBlockCount = 4096) {
  return std::clamp(divideUp(capacity, threadCount), 1, maxBlockCount);
}

/// For `__launch_bounds__`: returns the number of blocks of `threadCount` threads that give `residentThreadCount`
/// threads on a multiprocessor, within the limit of the architecture. Spilling a few registers costs less than low
/// occupancy.
constexpr int getResidentBlockCount(int residentThreadCount, int threadCount) {
#if __CUDA_ARCH__ == 800 || __CUDA_ARCH__ == 900 || __CUDA_ARCH__ == 1000
  return residentThreadCount / threadCount;
#else
  return std::min(residentThreadCount, 1024) / threadCount;
#endif
}

/// Every kernel calls this first. Waits for the preceding kernel, and returns whether `*overflow` is set.
QD_DEVICE bool beginKernel(const int* overflow) {
#if __CUDA_ARCH__ >= 900
  cudaGridDependencySynchronize();
  cudaTriggerProgrammaticLaunchCompletion();
#endif
  return *overflow != 0;
}

/// Returns whether `batch` is so small that latency matters more than throughput.
inline bool isSmallBatch(const Batch& batch) { return batch.events() <= 4; }

/// Returns whether `kernel` was compiled with the grid dependency synchronisation in `beginKernel`.
inline bool supportsDependentLaunch(const void* kernel) {
  cudaFuncAttributes attributes{};
  checkCuda(cudaFuncGetAttributes(&attributes, kernel), "loading a kernel");
  return attributes.ptxVersion >= 90;
}

template <auto Kernel, class... Arguments>
void launch(Batch& batch, const char* name, int blockCount, int threadCount, const Arguments&... arguments) {
  const trace::Range range(trace::Kind::launch, name);
  // A small batch does not fill the GPU, so programmatic dependent launch can start a kernel while the preceding one
  // still runs. That hides the launch latency.
  static const bool kSupportsDependentLaunch = supportsDependentLaunch(reinterpret_cast<const void*>(Kernel));
  cudaLaunchAttribute dependentLaunch{cudaLaunchAttributeProgrammaticStreamSerialization};
  dependentLaunch.val.programmaticStreamSerializationAllowed = 1;
  const cudaLaunchConfig_t config{dim3(blockCount), dim3(threadCount), 0,
                                  streamOf(batch),  &dependentLaunch,  kSupportsDependentLaunch && isSmallBatch(batch)};
  checkCuda(cudaLaunchKernelEx(&config, Kernel, batch.overflow(), arguments...), name);
}

template <int Threads, int ResidentThreads, class Body>
__global__ __launch_bounds__(Threads, getResidentBlockCount(ResidentThreads,
                                                            Threads)) void eachItem(const int* overflow, Extent items,
                                                                                    const __grid_constant__ Body body) {
  if (beginKernel(overflow)) return;
  const int size = items.size();
  for (int item = blockIdx.x * Threads + threadIdx.x; item < size; item += gridDim.x * Threads) body(item);
}

template <int Threads, int Parts, class Body>
__global__ __launch_bounds__(Threads) void eachPart(const int* overflow, Extent items,
                                                    const __grid_constant__ Body body) {
  if (beginKernel(overflow)) return;
  const int size = items.size(), step = gridDim.x / Parts * Threads;
  for (int item = blockIdx.x / Parts * Threads + threadIdx.x; item < size; item += step)
    body(item, int(blockIdx.x % Parts));
}

template <int Threads, class Body>
__global__ __launch_bounds__(Threads) void eachRow(const int* overflow, EventRanges table,
                                                   const __grid_constant__ Body body) {
  if (beginKernel(overflow)) return;
  const int size = table.offsets[table.events];
  for (int row = blockIdx.x * Threads + threadIdx.x; row < size; row += gridDim.x * Threads) {
    const int event = table.findEvent(row);
    if (!table.hides(event)) body(event, row - table.offsets[event]);
  }
}

}  // namespace detail

template <int Threads = 128, int ResidentThreads = 0, class Body>
void forEach(Batch& batch, const char* name, Extent items, Body body) {
  detail::launch<detail::eachItem<Threads, ResidentThreads, Body>>(
      batch, name, detail::getGridSize(items.capacity, Threads), Threads, items, body);
}

template <class Test, class Body>
void forEachWhere(Batch& batch, const char* name, Extent items, Test test, Body body) {
  forEach(batch, name, items, [=] QD_KERNEL(int item) {
    if (test(item)) body(item);
  });
}

template <int Parts, class GetPartCount, class Start, class Step, class Finish>
void forEachWalk(Batch& batch, const char* name, Extent items, GetPartCount getPartCount, Start start, Step step,
                 Finish finish) {
  constexpr int kThreadCount = 128;
  const auto body = [=] QD_KERNEL(int item, int part) {
    if (part >= getPartCount(item)) return;
    auto walk = start(item, part);
    while (walk.goesOn()) step(walk, true);
    finish(walk);
  };
  detail::launch<detail::eachPart<kThreadCount, Parts, decltype(body)>>(
      batch, name, Parts * detail::getGridSize(items.capacity, kThreadCount), kThreadCount, items, body);
}

template <class Body>
void forEachVectorised(Batch& batch, const char* name, Extent items, Body body) {
  forEach(batch, name, items, body);
}

template <class Body>
void forEachRow(Batch& batch, const char* name, EventRanges table, Body body) {
  constexpr int kThreadCount = 128;
  detail::launch<detail::eachRow<kThreadCount, Body>>(batch, name, detail::getGridSize(table.capacity, kThreadCount),
                                                      kThreadCount, table, body);
}

template <class Prepare>
void forEachRowVectorised(Batch& batch, const char* name, EventRanges table, Prepare prepare) {
  forEachRow(batch, name, table, [=] QD_KERNEL(int event, int row) { prepare(event)(row); });
}

}  // namespace quadrille
