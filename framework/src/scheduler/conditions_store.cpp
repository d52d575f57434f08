#include "conditions_store.h"

#include <algorithm>
#include <future>

namespace quadrille {
namespace {

TableStorage allocateConditionTable(const TableType& type, int rowCount, CachingAllocator& allocator) {
  return {type, 1, rowCount, allocator.allocateExact(TableStorage::computeBufferBytes(type, 1, rowCount))};
}

}  // namespace

ConditionsStore::ConditionsStore(const Graph& graph, DevicePool& devices)
    : graph_(graph), devices_(devices), hostTables_(graph.products().size()) {}

const TableStorage& ConditionsStore::makeTable(int product, int rowCount) {
  TableStorage& table = hostTables_[product] =
      allocateConditionTable(*graph_.products()[product].port->type, rowCount, devices_.getSharedHostAllocator());
  std::fill_n(table.buffer().data(), TableStorage::computeBufferBytes(table.type(), 1, rowCount), std::byte{});
  table.offsets()[1] = rowCount;
  return table;
}

void ConditionsStore::upload() {
  for (int deviceIndex = 0; deviceIndex < devices_.getDeviceCount(); ++deviceIndex) uploadToDevice(deviceIndex);
}

void ConditionsStore::uploadToDevice(int deviceIndex) {
  Device& device = devices_.getDevice(deviceIndex);
  selectDevice(device);
  std::vector<TableStorage>& tables = deviceTables_.emplace_back(hostTables_.size());
  std::promise<std::exception_ptr> result;
  const std::unique_ptr<Queue> queue = device.makeQueue();
  for (const Product& product : graph_.products()) {
    if (!product.isCondition || !product.neededOnDevice) continue;
    const TableStorage& onHost = hostTables_[product.port->product];
    TableStorage& copy = tables[product.port->product];
    copy = allocateConditionTable(onHost.type(), onHost.capacity(), devices_.getAllocator(kDevice, deviceIndex));
    onHost.copyTo(copy, onHost.capacity(), *queue);
  }
  queue->callWhenDone([&](std::exception_ptr error) { result.set_value(std::move(error)); });
  if (const std::exception_ptr error = result.get_future().get()) std::rethrow_exception(error);
}

}  // namespace quadrille
