/// @file
/// The interface of a backend: memory, and queues that execute work in order.
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <exception>
#include <functional>
#include <memory>
#include <string>

#include "quadrille/portable.h"

namespace quadrille {

struct TableLayout;

/// The padding in bytes after each array in host memory. Vector loops may read it, but must not use the values.
inline constexpr std::size_t kVectorSlack = 64;

/// The source of a caching allocator's blocks.
class QD_EXPORT Upstream {
 public:
  virtual ~Upstream() = default;
  /// Returns `bytes` bytes aligned to 128, or null if the memory is exhausted.
  virtual void* allocate(std::size_t bytes) = 0;
  /// Requires that `block` came from `allocate`.
  virtual void release(void* block) noexcept = 0;
  /// Returns the name of this memory for error messages.
  virtual std::string getName() const = 0;
  /// Returns the default of `AllocatorSettings::cacheLimit`, in bytes.
  virtual std::size_t getDefaultCacheLimit() const = 0;
};

/// A position in one queue that other queues can wait for, like a CUDA event.
class QD_EXPORT DeviceEvent {
 public:
  virtual ~DeviceEvent() = default;
};

/// Executes work asynchronously and in order. No call blocks. Not thread-safe: one thread may use a queue at a time.
class QD_EXPORT Queue {
 public:
  using Completion = std::function<void(std::exception_ptr)>;

  virtual ~Queue() = default;

  /// Copies `bytes` bytes. `to` and `from` may be in host or device memory, and must not overlap.
  virtual void copy(void* to, const void* from, std::size_t bytes) = 0;
  /// Sets `bytes` bytes at `to` to the value `byte`.
  virtual void fill(void* to, std::uint8_t byte, std::size_t bytes) = 0;
  /// Runs `kernel`, which was compiled for the host. `name` identifies it in traces and errors.
  virtual void run(const char* name, std::function<void()> kernel) = 0;

  /// Copies the filled rows of `from` to `to` in host memory, up to `to.capacity`. Does nothing if `*overflow` is set.
  virtual void download(const TableLayout& to, const TableLayout& from, const int* overflow) = 0;
  /// Adds the digest of each event of `table` to its entry of `sums`. Does nothing if `*overflow` is set.
  virtual void digest(const TableLayout& table, std::uint64_t* sums, const int* overflow) = 0;
  /// Computes `to[i] |= from[i]` for each `i` below `eventCount`.
  virtual void mergeMask(std::uint32_t* to, const std::uint32_t* from, int eventCount) = 0;

  /// Sets `event` to the current end of the queue.
  virtual void record(DeviceEvent& event) = 0;
  /// Delays later work until the work before the last `record` of `event` has completed.
  virtual void waitFor(const DeviceEvent& event) = 0;

  /// Returns the `cudaStream_t` on a GPU, and otherwise null.
  virtual void* getNativeHandle() const { return nullptr; }

  /// Calls `completion`, on any thread, when all work enqueued so far has completed or failed.
  void callWhenDone(Completion completion) {
    enqueueCompletion(
        [this, ticket = ++lastRequestedTicket_, completion = std::move(completion)](std::exception_ptr error) {
          lastCompletedTicket_.store(ticket, std::memory_order_release);
          completion(std::move(error));
        });
  }

  /// Allows the next `callWhenDone` to spin-wait briefly and to call its completion on the calling thread. Use it if
  /// that
  /// thread has no other work: waking a thread takes as long as ten small kernels.
  virtual void allowSpinWait() {}

  /// Returns a ticket that identifies all work up to the next `callWhenDone`.
  std::uint64_t getTicket() const { return lastRequestedTicket_ + 1; }
  /// Returns whether the work of `ticket` has completed. Thread-safe.
  bool hasCompleted(std::uint64_t ticket) const {
    return lastCompletedTicket_.load(std::memory_order_acquire) >= ticket;
  }

 private:
  /// Must call the completions in the order in which they were enqueued.
  virtual void enqueueCompletion(Completion completion) = 0;

  std::uint64_t lastRequestedTicket_ = 0;
  std::atomic<std::uint64_t> lastCompletedTicket_ = 0;
};

class QD_EXPORT Device {
 public:
  virtual ~Device() = default;

  /// Returns the name of the backend. A device other than "cuda" runs kernels that were compiled for the host.
  virtual std::string getBackend() const = 0;
  virtual std::string getDescription() const = 0;

  virtual Upstream& getDeviceMemory() = 0;
  /// Returns the host memory that the device's queues can copy from and to.
  virtual Upstream& getHostMemory() = 0;

  virtual std::unique_ptr<Queue> makeQueue() = 0;
  virtual std::unique_ptr<DeviceEvent> makeEvent() = 0;
};

}  // namespace quadrille
