#include "quadrille/module/batch.h"

#include <cstring>

#include "scheduler/module_call.h"
#include "testing/capture_guard.h"

namespace quadrille {

int Batch::events() const { return call_->data_->getEventCount(); }

std::int64_t Batch::firstInputIndex() const { return call_->data_->firstInputIndex; }

const void* Batch::reserved() const { return call_->data_->reservation.data.get(); }

std::int64_t* Batch::getBins(const TotalPort& port) const { return call_->getBins(port); }

const LogCallback& Batch::getLogCallback() const { return call_->getLogCallback(); }

std::string Batch::origin() const { return describeWork(call_->module_.label, firstInputIndex(), events()); }

bool Batch::wants(const OutputPort& output) const { return call_->graph_.products()[output.product].isRequested(); }

Counter Batch::counter(const char* name, double capacityEstimate) {
  return call_->counters_.addCounter(call_->index_, name, call_->getCapacity(name, capacityEstimate));
}

void Batch::then(std::function<void(Batch&)> next) {
  if (call_->continuation_) throw Error("batch.then() may be called only once before the module returns");
  call_->continuation_ = std::move(next);
}

Batch Batch::fork() { return {*call_, call_->fork(*queue_)}; }

void Batch::join(const Batch& forked) { call_->join(*queue_, *forked.queue_); }

void Batch::eachHostEvent(const std::function<void(Event&)>& body) {
  if (call_->space_ != kHost) throw Error("batch.eachHostEvent() requires a module that runs on the host");
  call_->makesEventByEvent_ = true;
  const EventRanges ranges = eventRanges();
  // After an overflow the module's own tables are invalid, and the batch will be rerun.
  for (int index = 0; index < ranges.events && __atomic_load_n(overflow(), __ATOMIC_RELAXED) == 0; ++index) {
    if (ranges.hides(index)) continue;
    call_->currentHostEvent_ = index;
    Event event(*call_, mask(), {index, firstInputIndex() + index});
    body(event);
  }
  call_->currentHostEvent_ = -1;
}

void Batch::guardCaptures(void* closure, std::size_t bytes) const {
  if (!call_->context_.options.guardsCaptures || call_->producer_.placement() == Placement::host) return;
  CaptureGuard::redirectPointers({static_cast<std::byte*>(closure), bytes}, call_->producer_);
}

void Batch::runHostKernel(const char* name, std::function<void()> kernel) const {
  if (!call_->context_.options.guardsCaptures) return queue_->run(name, std::move(kernel));
  queue_->run(name, [name, kernel = std::move(kernel)] { CaptureGuard::runKernel(name, kernel); });
}

const int* Batch::overflow() const { return call_->counters_.getOverflowFlag(); }

const std::uint32_t* Batch::mask() const { return call_->mask_; }

std::uint32_t* Batch::maskBits(int product) const { return call_->data_->getMaskBits(product, call_->space_); }

const TableStorage& Batch::table(int product) const { return call_->table(product); }

const TableStorage& Batch::condition(int product) const { return call_->condition(product); }

void* Batch::state(int index) const { return call_->states_[index].get(); }

const TableStorage& Batch::makeTable(int product, int capacity, const Counter* rowCounter) {
  const TableStorage& table = call_->makeTable(product, call_->space_, capacity);
  if (rowCounter != nullptr) {
    call_->counters_.bindCounterToProduct(product, *rowCounter);
  } else {
    call_->data_->products[product].rowCount = capacity;
  }
  // The kernel that counts the rows also writes every offset.
  if (rowCounter == nullptr || table.type().hasEventColumns()) queue_->fill(table.offsets(), 0, table.getHeaderBytes());
  return table;
}

const TableStorage& Batch::makeUnzeroedTable(int product) {
  const TableStorage& table = call_->makeTable(product, call_->space_, 0);
  call_->data_->products[product].rowCount = 0;
  queue_->fill(table.offsets(), 0, (events() + std::size_t(1)) * sizeof(int));
  return table;
}

const TableStorage& Batch::makeHostTable(int product, int rowCount) {
  const TableStorage& table = call_->makeTable(product, kHost, rowCount);
  std::memset(table.offsets(), 0, table.getHeaderBytes());
  call_->data_->products[product].rowCount = rowCount;
  return table;
}

void* Batch::allocate(std::size_t bytes) { return call_->allocateScratch(call_->space_, bytes); }

void* Batch::allocateZeroed(std::size_t bytes) {
  if (void* zeroed = call_->counters_.tryAllocateZeroed(bytes)) {
    ++call_->allocationCount_;  // keeps the indices of later allocations independent of this branch
    return zeroed;
  }
  void* memory = allocate(bytes);
  queue_->fill(memory, 0, bytes);
  return memory;
}

void* Batch::allocateOnHost(std::size_t bytes) { return call_->allocateScratch(kHost, bytes); }

void Batch::copyBytes(void* destination, const void* source, std::size_t bytes) {
  if (bytes > 0) queue_->copy(destination, source, bytes);
}

}  // namespace quadrille
