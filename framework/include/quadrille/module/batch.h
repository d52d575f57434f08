/// @file
/// A producer's interface to one batch of events.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <type_traits>

#include "quadrille/core/log.h"
#include "quadrille/module/ports.h"
#include "quadrille/table/table_storage.h"

namespace quadrille {

class Event;
class ModuleCall;
class Queue;

/// Counts the entries of a list or table whose size is known only on the device. A count above `capacity` sets
/// `*overflow`: later kernels then return immediately, and the framework reruns the batch with a larger capacity.
struct Counter {
  unsigned long long* count;
  int* overflow;
  int capacity;
};

/// A new table, and the counter for the rows that kernels append to it.
template <class Table>
struct GrowingTable {
  View<Table> view;
  Counter rows;
};

/// A module's interface to one batch. Unless stated otherwise, memory is in the memory space where the module runs,
/// and stays valid until the module's queued work has completed.
class QD_EXPORT Batch {
 public:
  Batch(ModuleCall& call, Queue& queue) : call_(&call), queue_(&queue) {}

  /// The number of events, including hidden events.
  int events() const;
  /// The input index of event 0.
  std::int64_t firstInputIndex() const;
  /// The `Source::Reservation::data` of this batch.
  const void* reserved() const;
  /// The event count, and the mask that hides rejected and failed events. `offsets` is null.
  EventRanges eventRanges() const { return {nullptr, mask(), events(), 0}; }

  /// Returns the table of `input`.
  template <class Table>
  View<const Table> operator[](const Input<Table>& input) const {
    return table(input.product).template view<const Table>(mask());
  }
  /// Returns the rows of the condition `input`. They may be in device memory, so read them only in kernels.
  template <class Table>
  Rows<const Table> operator[](const Condition<Table>& input) const {
    const TableStorage& stored = condition(input.product);
    return stored.view<const Table>().slice(0, 0, stored.capacity());
  }
  /// Returns this stream's instance of the state `port`.
  template <class State>
  State& operator[](const PerStream<State>& port) const {
    return *static_cast<State*>(state(port.index));
  }
  Decision::Writer operator[](const Decision& port) const { return {maskBits(port.product)}; }
  Failures::Writer operator[](const Failures& port) const { return {maskBits(port.product)}; }
  /// Returns the kernel-side handle of `member`: a `Histogram`, a `Count` or `RandomNumbers`.
  template <class Member>
  auto operator[](const Member& member) const -> decltype(member.in(*this)) {
    return member.in(*this);
  }
  /// Returns this batch's bins of the histogram or count `port`.
  std::int64_t* getBins(const TotalPort& port) const;

  /// Logs the concatenation of `parts`, which are strings, numbers or parameters, after the module's label and the
  /// batch's event range.
  template <class... Parts>
  void log(const Parts&... parts) const {
    detail::log(getLogCallback(), origin(), parts...);
  }

  /// Returns whether `output` must be made, which is false only for an `OptionalOutput` that has no consumer.
  bool wants(const OutputPort& output) const;

  /// Makes `output` with exactly `rowCount` rows. If `rowCount` is positive, the module must set the offsets.
  template <class Table>
  View<Table> make(const Output<Table>& output, int rowCount = 0) {
    return makeTable(output.product, rowCount, nullptr).template view<Table>(mask());
  }
  /// Makes `output` with no rows and uninitialised per-event columns. The module must set every value.
  template <class Table>
  View<Table> makeUnzeroed(const Output<Table>& output) {
    return makeUnzeroedTable(output.product).template view<Table>(mask());
  }
  /// Makes `output` with `rowCount` rows in host memory. Host code must fill it, including the offsets. The framework
  /// uploads it if a module on the device reads it.
  template <class Table>
  View<Table> makeOnHost(const Output<Table>& output, int rowCount) {
    return makeHostTable(output.product, rowCount).template view<Table>();
  }
  /// As `makeOnHost`, for an `output` whose type is known only at run time.
  const TableStorage& makeAnyOnHost(const OutputPort& output, int rowCount) {
    return makeHostTable(output.product, rowCount);
  }
  /// Makes `output` with a capacity that `counter` derives from `capacityEstimate`. For the launchers in kernels.h.
  template <class Table>
  GrowingTable<Table> makeGrowing(const Output<Table>& output, double capacityEstimate) {
    const Counter rowCounter = counter(Table::kName, capacityEstimate);
    return {makeTable(output.product, rowCounter.capacity, &rowCounter).template view<Table>(mask()), rowCounter};
  }

  /// Returns a new counter. Its capacity is `capacityEstimate`, or more if `name` overflowed in an earlier batch.
  Counter counter(const char* name, double capacityEstimate);

  /// Allocates `count` uninitialised elements.
  template <class T>
  T* scratch(std::size_t count) {
    return static_cast<T*>(allocate(count * sizeof(T)));
  }
  /// Allocates `count` elements that are filled with zero bytes.
  template <class T>
  T* zeroed(std::size_t count) {
    return static_cast<T*>(allocateZeroed(count * sizeof(T)));
  }
  /// Allocates `count` uninitialised elements in host memory, which is pinned if the job has a GPU.
  template <class T>
  T* hostScratch(std::size_t count) {
    return static_cast<T*>(allocateOnHost(count * sizeof(T)));
  }
  /// Queues a copy of `count` elements from `source` to `destination`. Each may be in host or device memory.
  template <class T>
  void copy(T* destination, const T* source, std::size_t count) {
    copyBytes(destination, source, count * sizeof(T));
  }

  /// Calls `next` once the work queued so far has completed, without blocking a thread. Call it at most once in
  /// `produce`, and at most once in each `next`.
  void then(std::function<void(Batch&)> next);
  /// Returns this batch with a separate queue, whose work starts after the work queued so far. That queue joins this
  /// one at `join`, or when the current call of the module returns.
  Batch fork();
  /// Makes later work on this queue wait for the work queued on `forked`, which must be a result of `fork`.
  void join(const Batch& forked);

  /// Calls `body` for each event that is not hidden. Requires that the module runs on the host.
  void eachHostEvent(const std::function<void(Event&)>& body);

  /// For host launchers: applies `JobOptions::guardsCaptures` to the kernel object `closure` of `bytes` bytes.
  void guardCaptures(void* closure, std::size_t bytes) const;
  /// For host launchers: queues `kernel`, which contains such an object, under `name`.
  void runHostKernel(const char* name, std::function<void()> kernel) const;

  Queue& queue() const { return *queue_; }
  /// The batch's overflow flag. A kernel must return immediately if it is non-zero.
  const int* overflow() const;

 private:
  std::string origin() const;
  const LogCallback& getLogCallback() const;
  const std::uint32_t* mask() const;
  std::uint32_t* maskBits(int product) const;
  const TableStorage& table(int product) const;
  const TableStorage& condition(int product) const;
  void* state(int index) const;
  const TableStorage& makeTable(int product, int capacity, const Counter* rowCounter);
  const TableStorage& makeUnzeroedTable(int product);
  const TableStorage& makeHostTable(int product, int rowCount);
  void* allocate(std::size_t bytes);
  void* allocateZeroed(std::size_t bytes);
  void* allocateOnHost(std::size_t bytes);
  void copyBytes(void* destination, const void* source, std::size_t bytes);

  ModuleCall* call_;
  Queue* queue_;
};

}  // namespace quadrille
