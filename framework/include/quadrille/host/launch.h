/// @file
/// The loop launchers on the host, which run on the calling thread. The comments apply to all backends.
#pragma once

#include <algorithm>

#include "quadrille/backend/device.h"
#include "quadrille/host/atomic.h"
#include "quadrille/kernel/extent.h"
#include "quadrille/kernel/loops.h"
#include "quadrille/module/batch.h"

namespace quadrille {
namespace detail {

/// Copies the kernel and inlines all its calls, so that the compiler can prove that no store modifies its captures.
template <class Kernel>
__attribute__((flatten, noinline)) void runFlattened(const Kernel& original) {
  const Kernel kernel = original;  // NOLINT(performance-unnecessary-copy-initialization)
  kernel();
}

template <class Kernel>
void launch(Batch& batch, const char* name, Kernel kernel) {
#ifndef QUADRILLE_HOST_ONLY
  batch.guardCaptures(&kernel, sizeof kernel);
#endif
  batch.runHostKernel(name, [kernel, overflow = batch.overflow()] {
    // std::atomic_ref<const int> requires C++26.
    if (__atomic_load_n(overflow, __ATOMIC_RELAXED) == 0) runFlattened(kernel);
  });
}

/// Stores the final `count` in `counter`, and sets the overflow flag if it exceeds the capacity.
QD_DEVICE void setCount(const Counter& counter, long count) {
  *counter.count = count;
  if (count > counter.capacity) atomic::setFlag(*counter.overflow);
}

}  // namespace detail

/// Calls `body(item)` for each item in [0, `items.size()`). The template arguments are the launch bounds on a GPU:
/// `Threads` is the block size, and `ResidentThreads` the number of threads that must fit on a multiprocessor, which
/// limits their registers. If it is 0, the compiler chooses.
template <int Threads = 128, int ResidentThreads = 0, class Body>
void forEach(Batch& batch, const char* name, Extent items, const Body& body) {
  detail::launch(batch, name, [=] {
    for (int item = 0, size = items.size(); item < size; ++item) body(item);
  });
}

/// Calls `body(item)` for each of `items` for which `test(item)` is true. The host tests a chunk of items before it
/// calls `body`, so that no branch depends on `test`.
template <class Test, class Body>
void forEachWhere(Batch& batch, const char* name, Extent items, Test test, Body body) {
  detail::launch(batch, name, [=] {
    constexpr int kChunkSize = 256;
    for (int first = 0, size = items.size(); first < size; first += kChunkSize) {
      int passingItems[kChunkSize], count = 0;
      for (int item = first; item < std::min(first + kChunkSize, size); ++item) {
        passingItems[count] = item;
        count += int(test(item));
      }
      for (int i = 0; i < count; ++i) body(passingItems[i]);
    }
  });
}

/// Runs loops of unknown length (*walks*), such as traversals of linked lists. Each of `items` has `getPartCount(item)`
/// walks, and at most `Parts`. `start(item, part)` returns the state of a walk, as a plain struct. `step(walk,
/// mayBranch)` is called while `walk.goesOn()`, and then `finish(walk)`. The result must not depend on `mayBranch`.
///
/// The host interleaves the first steps of many walks, so that no branch depends on their lengths. `mayBranch` is then
/// false, and `step` should be branch-free. In the remainder of a long walk, and on a GPU, it is true, and `step` may
/// branch and advance further.
template <int Parts, class GetPartCount, class Start, class Step, class Finish>
void forEachWalk(Batch& batch, const char* name, Extent items, GetPartCount getPartCount, Start start, Step step,
                 Finish finish) {
  detail::launch(batch, name, [=] {
    constexpr int kChunkSize = 256, kInterleavedStepCount = 5;
    using Walk = decltype(start(0, 0));
    for (int item = 0, size = items.size(); item < size;) {
      Walk walks[kChunkSize + Parts];
      Walk* activeWalks[kChunkSize + Parts];
      long startedCount = 0, activeCount = 0;
      for (; item < size && startedCount < kChunkSize; ++item) {
        for (int part = 0, partCount = std::min<int>(getPartCount(item), Parts); part < partCount;
             ++part, ++startedCount) {
          activeWalks[activeCount] = &(walks[startedCount] = start(item, part));
          activeCount += long(walks[startedCount].goesOn());
        }
      }
      for (int round = 0; round < kInterleavedStepCount; ++round) {
        for (long i = 0, count = std::exchange(activeCount, 0); i < count; ++i) {
          Walk& walk = *(activeWalks[activeCount] = activeWalks[i]);
          step(walk, false);
          activeCount += long(walk.goesOn());
        }
      }
      for (long i = 0; i < activeCount; ++i) {
        Walk walk = *activeWalks[i];
        while (walk.goesOn()) step(walk, true);
        *activeWalks[i] = walk;
      }
      for (long i = 0; i < startedCount; ++i) finish(walks[i]);
    }
  });
}

/// As `forEach`, vectorised on the host. `body` must meet the requirements of `Block::eachVectorised`.
template <class Body>
void forEachVectorised(Batch& batch, const char* name, Extent items, Body body) {
  detail::launch(batch, name, [=] {
    const long size = items.size();
#pragma omp simd
    for (long item = 0; item < size; ++item) body(item);
  });
}

/// Calls `body(event, row)` for each row of each event of `table` that is not hidden.
template <class Body>
void forEachRow(Batch& batch, const char* name, EventRanges table, Body body) {
  detail::launch(batch, name, [=] {
    for (int event = 0; event < table.events; ++event) {
      for (int row = 0, size = table.getRowCount(event); row < size; ++row) body(event, row);
    }
  });
}

/// As `forEachRow`, vectorised on the host. `prepare(event)` returns the `body(row)` of an event, which must meet the
/// requirements of `Block::eachVectorised`.
template <class Prepare>
void forEachRowVectorised(Batch& batch, const char* name, EventRanges table, Prepare prepare) {
  detail::launch(batch, name, [=] {
    for (int event = 0; event < table.events; ++event) {
      const auto body = prepare(event);
      const long size = table.getRowCount(event);
#pragma omp simd
      for (long row = 0; row < size; ++row) body(row);
    }
  });
}

}  // namespace quadrille
