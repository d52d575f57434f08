#include "worker_pool.h"

#include <oneapi/tbb/global_control.h>
#include <oneapi/tbb/info.h>

#include <algorithm>
#include <memory>
#include <mutex>
#include <new>
#include <thread>
#include <utility>

namespace quadrille {
namespace {

/// Joins oneTBB's threads at exit. Otherwise they would destroy the plugins' thread-local memory while the process
/// ends.
struct WorkerJoiner {
  ~WorkerJoiner() {
    // `finalize` needs a worker to destroy the arenas, and on one processor oneTBB allows none by default.
    const tbb::global_control oneWorker(tbb::global_control::max_allowed_parallelism, 2);
    tbb::finalize(handle, std::nothrow);
  }
  tbb::task_scheduler_handle handle{tbb::attach{}};
};

/// oneTBB applies the minimum of all `global_control` objects, so all pools share one that covers their sum.
void adjustReservedThreadCount(int difference) {
  static std::mutex mutex;
  static int reservedCount = 0;
  static std::unique_ptr<tbb::global_control> control;
  const std::scoped_lock lock(mutex);
  reservedCount += difference;
  if (reservedCount == 0) return control.reset();
  // The maximum includes one thread that is not a worker.
  control = std::make_unique<tbb::global_control>(tbb::global_control::max_allowed_parallelism,
                                                  std::max(reservedCount + 1, tbb::info::default_concurrency()));
}

std::atomic<long> lastPoolId = 0;

}  // namespace

WorkerPool::ThreadReservation::ThreadReservation(int threadCount) : threadCount_(threadCount) {
  adjustReservedThreadCount(threadCount);
}

WorkerPool::ThreadReservation::~ThreadReservation() { adjustReservedThreadCount(-threadCount_); }

WorkerPool::WorkerPool(int threadCount, const Cpus& cpus)
    : id_(++lastPoolId),
      cpus_(cpus.empty() ? getThreadCpus() : cpus),
      reservation_(threadCount),
      arena_(threadCount, 0) {
  arena_.initialize();
  static WorkerJoiner joiner;
}

void WorkerPool::waitUntilIdle() const {
  while (pendingCount_ > 0) std::this_thread::yield();
}

/// oneTBB's threads migrate between the arenas of the process.
void WorkerPool::bindCurrentThread() const {
  thread_local long boundPoolId = 0;
  if (std::exchange(boundPoolId, id_) != id_) bindThread(cpus_);
}

}  // namespace quadrille
