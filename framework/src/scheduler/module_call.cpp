#include "module_call.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>

#include "quadrille/table/table_layout.h"
#include "quadrille/trace.h"

namespace quadrille {

ModuleCall::ModuleCall(const StreamContext& context, int module, int stream, Queue& queue, BatchCounters& counters)
    : context_(context),
      graph_(context.workflow.getGraph()),
      index_(module),
      module_(graph_.modules()[module]),
      producer_(*module_.as<Producer>()),
      estimator_(context.estimators[module]),
      stream_(stream),
      pinnedPool_(graph_.hasSinks() ? *context_.options.streamCount : stream),
      space_(module_.onDevice ? kDevice : kHost),
      queue_(queue),
      counters_(counters),
      appendedEventCounts_(graph_.products().size()) {
  for (const auto makeState : producer_.declarations().states) states_.push_back(makeState());
}

template <class Action>
void ModuleCall::runWithBatchContext(Action action) {
  const trace::Range range(trace::Kind::module, module_.label.c_str(), data_->firstInputIndex);
  runWithErrorContext(
      [&] {
        return currentHostEvent_ < 0 ? describeWork(module_.label, data_->firstInputIndex, data_->getEventCount())
                                     : describeWork(module_.label, data_->firstInputIndex + currentHostEvent_, 1);
      },
      action);
}

void ModuleCall::start(BatchData& data) {
  data_ = &data;
  allocationCount_ = 0;
  currentHostEvent_ = -1;
  makesEventByEvent_ = false;
  for (const int product : module_.makes) appendedEventCounts_[product] = -1;
  runWithBatchContext([&] {
    prepareMasks();
    Batch batch(*this, queue_);
    producer_.produce(batch);
    joinAll();
  });
}

void ModuleCall::resume() {
  runWithBatchContext([&] {
    Batch batch(*this, queue_);
    std::exchange(continuation_, nullptr)(batch);
    joinAll();
  });
}

void ModuleCall::prepareMasks() {
  for (const int ownMask : {module_.failures, module_.decision}) {
    if (ownMask < 0) continue;
    const TableStorage& table = makeTable(ownMask, space_, 0);
    queue_.fill(table.offsets(), 0, table.getHeaderBytes());
    mergeMasksInto(data_->getMaskBits(ownMask, space_));
  }

  if (module_.failures >= 0) {
    mask_ = data_->getMaskBits(module_.failures, space_);
  } else if (module_.masks.size() > 1) {
    const std::size_t bytes = data_->getEventCount() * sizeof(std::uint32_t);
    auto* merged = static_cast<std::uint32_t*>(allocateScratch(space_, bytes));
    queue_.fill(merged, 0, bytes);
    mergeMasksInto(merged);
    mask_ = merged;
  } else if (!module_.masks.empty()) {
    mask_ = data_->getMaskBits(module_.masks[0], space_);
  } else {
    mask_ = index_ == graph_.source() ? nullptr : data_->sourceMask[space_];
  }
}

void ModuleCall::mergeMasksInto(std::uint32_t* bits) {
  const std::uint32_t* statuses = data_->sourceMask[space_];
  if (module_.masks.empty() && statuses != nullptr) queue_.mergeMask(bits, statuses, data_->getEventCount());
  for (const int mask : module_.masks) queue_.mergeMask(bits, data_->getMaskBits(mask, space_), data_->getEventCount());
}

Buffer ModuleCall::allocate(MemorySpace space, std::size_t bytes) {
  CachingAllocator& memory = context_.devices.getAllocator(space, stream_);
  if (memory.isCaching()) bytes = estimator_.updatePeakBytes(allocationCount_++, bytes);
  const int pool = space == space_ ? stream_ : pinnedPool_;
  return applyPoison(memory.allocate(bytes, pool, space == kDevice ? &queue_ : nullptr), space, bytes);
}

Buffer ModuleCall::applyPoison(Buffer buffer, MemorySpace space, std::size_t bytes) {
  constexpr std::uint8_t kDefaultPoison = 0x7F;  // gives a very large value in every numeric type
  if (!module_.isChecked && !context_.options.poison) return buffer;
  const std::uint8_t poison = context_.options.poison.value_or(kDefaultPoison);
  if (space == kHost) {
    std::memset(buffer.data(), poison, bytes);
    return buffer;
  }
  queue_.fill(buffer.data(), poison, bytes);
  for (const Fork& fork : forks_) {
    if (!fork.isOpen) continue;
    queue_.record(*fork.event);
    fork.queue->waitFor(*fork.event);
  }
  return buffer;
}

void* ModuleCall::allocateScratch(MemorySpace space, std::size_t bytes) {
  return scratch_.emplace_back(allocate(space, bytes)).data();
}

TableStorage& ModuleCall::makeTable(int product, MemorySpace space, int capacity) {
  const Product& productInfo = graph_.products()[product];
  TableStorage& table = data_->products[product].table[space];
  if (table) throw Error(fmt::format("output '{}' was made twice", productInfo.name));
  if (capacity < 0)
    throw Error(fmt::format("row count of output '{}' must be non-negative, got {}", productInfo.name, capacity));
  const TableType& type = *productInfo.port->type;
  return table =
             TableStorage(type, data_->getEventCount(), capacity,
                          allocate(space, TableStorage::computeBufferBytes(type, data_->getEventCount(), capacity)));
}

int ModuleCall::getCapacity(const char* name, double capacityEstimate) const {
  return estimator_.getCapacity(name, context_.options.initialCapacity.value_or(std::min(capacityEstimate, 2e9)));
}

const TableStorage& ModuleCall::append(int product, int event, int rowCount) {
  TableStorage& table = data_->products[product].table[kHost];
  const char* name = graph_.products()[product].port->type->name.c_str();
  int& appendedCount = appendedEventCounts_[product];
  if (appendedCount < 0) {
    makeTable(product, kHost, getCapacity(name, 0));
    std::memset(table.offsets(), 0, table.getHeaderBytes());
    appendedCount = 0;
  }
  if (event < appendedCount) throw Error(fmt::format("output '{}' was made twice", name));
  if (rowCount < 0) throw Error(fmt::format("row count of output '{}' must be non-negative, got {}", name, rowCount));

  const int filledRowCount = table.offsets()[appendedCount];
  if (rowCount > table.capacity() - filledRowCount) {
    estimator_.recordOverflow(name, static_cast<unsigned long long>(filledRowCount) + rowCount, table.capacity());
    const int newCapacity = getCapacity(name, 0);
    const std::size_t bytes = TableStorage::computeBufferBytes(table.type(), table.events(), newCapacity);
    TableStorage larger(
        table.type(), table.events(), newCapacity,
        applyPoison(context_.devices.getAllocator(kHost, stream_).allocate(bytes, stream_), kHost, bytes));
    table.copyTo(larger, filledRowCount, queue_);
    table = std::move(larger);
  }
  std::fill(table.offsets() + appendedCount, table.offsets() + event + 1, filledRowCount);
  table.offsets()[event + 1] = filledRowCount + rowCount;
  appendedCount = event + 1;
  return table;
}

Queue& ModuleCall::fork(Queue& parent) {
  if (space_ == kHost) return parent;
  auto fork = std::ranges::find_if(forks_, [](const Fork& f) { return !f.isOpen; });
  if (fork == forks_.end())
    fork = forks_.insert(
        fork, {context_.devices.getDevice(stream_).makeQueue(), context_.devices.getDevice(stream_).makeEvent()});
  fork->isOpen = true;
  parent.record(*fork->event);
  fork->queue->waitFor(*fork->event);
  return *fork->queue;
}

void ModuleCall::join(Queue& parent, const Queue& forked) {
  for (Fork& fork : forks_) {
    if (fork.queue.get() != &forked || !fork.isOpen) continue;
    fork.isOpen = false;
    fork.queue->record(*fork.event);
    parent.waitFor(*fork.event);
  }
}

void ModuleCall::joinAll() {
  for (const Fork& fork : forks_) join(queue_, *fork.queue);
}

void ModuleCall::publish() {
  runWithBatchContext([&] {
    for (const int product : module_.makes) publish(product);
  });
}

void ModuleCall::publish(int product) {
  const Product& productInfo = graph_.products()[product];
  if (!productInfo.isRequested()) return;
  const bool isAppended = appendedEventCounts_[product] >= 0 || (makesEventByEvent_ && !table(product));
  if (isAppended && appendedEventCounts_[product] < data_->getEventCount())
    append(product, data_->getEventCount() - 1, 0);
  const TableStorage& onHost = data_->products[product].table[kHost];
  if (space_ == kDevice && onHost) {
    onHost.buffer().recordUse(queue_);
    onHost.copyTo(makeTable(product, kDevice, onHost.capacity()), onHost.capacity(), queue_);
  }
  const TableStorage& result = table(product);
  if (!result) throw Error(fmt::format("the module did not make '{}'", productInfo.name));
  if (isAppended) data_->products[product].rowCount = result.offsets()[data_->getEventCount()];

  if (productInfo.digested) queue_.digest(result.layout(mask_), counters_.getDigests(), counters_.getOverflowFlag());
  if (onHost || productInfo.hostNeed == Product::HostNeed::none) return;
  const TableStorage& copy =
      makeTable(product, kHost, productInfo.hostNeed == Product::HostNeed::allColumns ? result.capacity() : 0);
  copy.buffer().recordUse(queue_);
  queue_.download(copy.layout(), result.layout(), counters_.getOverflowFlag());
}

void ModuleCall::release(BatchData& data) noexcept {
  continuation_ = nullptr;
  if (space_ == kDevice) {
    try {
      joinAll();
    } catch (const std::exception&) {  // the device has failed, which the batch's finish step reports
    }
    for (const Buffer& buffer : scratch_) buffer.recordUse(queue_);
  }
  scratch_.clear();
  for (const auto* products : {&module_.reads, &module_.makes}) {
    for (const int product : *products) {
      if (space_ == kDevice) data.products[product].table[kDevice].buffer().recordUse(queue_);
      data.release(product, space_);
    }
  }
}

}  // namespace quadrille
