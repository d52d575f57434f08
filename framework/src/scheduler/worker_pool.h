#pragma once

#include <oneapi/tbb/task_arena.h>

#include <atomic>

#include "quadrille/core/cpu_affinity.h"

namespace quadrille {

/// A oneTBB task arena with its own number of worker threads, whatever other pools exist in the process. It reserves no
/// slot for the calling thread. So any thread can submit tasks without oneTBB adding a worker for it, and the thread
/// that runs the job stays free for the sinks.
class WorkerPool {
 public:
  /// The `threadCount` workers are bound to `cpus` or, if that is empty, to the processors of the calling thread.
  explicit WorkerPool(int threadCount, const Cpus& cpus = {});

  /// Runs `task` on a worker. `task` must not throw. Thread-safe.
  template <class Task>
  void submit(Task task) {
    pendingCount_ += 2;  // the task, and this call
    arena_.enqueue([this, task] {
      bindCurrentThread();
      task();
      --pendingCount_;
    });
    --pendingCount_;
  }

  /// Spins until all tasks have returned. Call it only when their work is complete.
  void waitUntilIdle() const;

 private:
  /// oneTBB starts at most one worker per core for all arenas together, unless its process-wide maximum is raised.
  /// A reservation raises that maximum by `threadCount` where necessary. It never lowers it below the default.
  class ThreadReservation {
   public:
    explicit ThreadReservation(int threadCount);
    ThreadReservation(const ThreadReservation&) = delete;
    ThreadReservation& operator=(const ThreadReservation&) = delete;
    ~ThreadReservation();

   private:
    int threadCount_;
  };

  void bindCurrentThread() const;

  long id_;
  Cpus cpus_;
  ThreadReservation reservation_;
  tbb::task_arena arena_;
  std::atomic<int> pendingCount_ = 0;
};

}  // namespace quadrille
