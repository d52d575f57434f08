#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "batch_counters.h"
#include "batch_data.h"
#include "error_context.h"
#include "stream_context.h"

namespace quadrille {

/// One producer on one stream. It implements the `Batch` that the producer receives: its memory and its queues.
class ModuleCall : public HostTables {
 public:
  /// The producer at index `module` runs on `queue` of `stream`, and counts in `counters`.
  ModuleCall(const StreamContext& context, int module, int stream, Queue& queue, BatchCounters& counters);

  /// Calls `produce` for `data`. This function and `resume` prefix any error with the module and its events.
  void start(BatchData& data);
  /// Returns whether the module has called `Batch::then`, and so requires `resume`.
  bool isSuspended() const { return bool(continuation_); }
  void resume();
  /// Enqueues the downloads and digests of the module's outputs.
  void publish();
  /// Releases the scratch memory and the module's references to the products of `data`, even if the call was never
  /// started or has failed.
  void release(BatchData& data) noexcept;

  const TableStorage& table(int product) const override { return data_->products[product].table[space_]; }
  const TableStorage& condition(int product) const override {
    return context_.conditions.getTable(product, space_, stream_);
  }
  const TableStorage& append(int product, int event, int rowCount) override;
  std::int64_t* getBins(const TotalPort& port) const override { return counters_.getBins(index_) + port.firstBin; }
  std::string origin(std::int64_t inputIndex) const override { return describeWork(module_.label, inputIndex, 1); }
  const LogCallback& getLogCallback() const override { return context_.onLog; }

 private:
  friend class Batch;

  struct Fork {
    std::unique_ptr<Queue> queue;
    std::unique_ptr<DeviceEvent> event;
    bool isOpen = false;
  };

  template <class Action>
  void runWithBatchContext(Action action);
  void prepareMasks();
  void mergeMasksInto(std::uint32_t* bits);
  Buffer allocate(MemorySpace space, std::size_t bytes);
  Buffer applyPoison(Buffer buffer, MemorySpace space, std::size_t bytes);
  void* allocateScratch(MemorySpace space, std::size_t bytes);
  TableStorage& makeTable(int product, MemorySpace space, int capacity);
  int getCapacity(const char* name, double capacityEstimate) const;
  Queue& fork(Queue& parent);
  void join(Queue& parent, const Queue& forked);
  void joinAll();
  void publish(int product);

  StreamContext context_;
  const Graph& graph_;
  int index_;
  const GraphModule& module_;
  const Producer& producer_;
  CapacityEstimator& estimator_;
  int stream_;
  /// With sinks, the streams share one pool, because any stream may produce most of the batches that wait for a sink.
  int pinnedPool_;
  MemorySpace space_;
  Queue& queue_;
  BatchCounters& counters_;
  std::vector<std::shared_ptr<void>> states_;
  std::vector<Fork> forks_;

  BatchData* data_ = nullptr;
  const std::uint32_t* mask_ = nullptr;
  std::vector<Buffer> scratch_;
  std::size_t allocationCount_ = 0;
  std::function<void(Batch&)> continuation_;
  /// For each product that is made event by event, the number of events whose offsets are written.
  std::vector<int> appendedEventCounts_;
  bool makesEventByEvent_ = false;
  int currentHostEvent_ = -1;  // the event that host code is processing, or -1
};

}  // namespace quadrille
