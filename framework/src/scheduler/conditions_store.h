#pragma once

#include <vector>

#include "backend/device_pool.h"
#include "graph/plan.h"

namespace quadrille {

/// One set of conditions tables: the host tables, and a copy on each device. It is read-only after `upload`.
class ConditionsStore {
 public:
  /// `graph` and `devices` must outlive the store.
  ConditionsStore(const Graph& graph, DevicePool& devices);

  /// Returns a zero-filled host table of `rowCount` rows for `product`, to be filled before `upload`.
  const TableStorage& makeTable(int product, int rowCount);
  /// Copies the tables that device modules read to each device, and waits for the copies. Call it once.
  void upload();

  const TableStorage& getHostTable(int product) const { return hostTables_[product]; }
  /// Returns the table of `product` in `space`, for the device of `stream`.
  const TableStorage& getTable(int product, MemorySpace space, int stream) const {
    return (space == kHost ? hostTables_ : deviceTables_[devices_.getDeviceIndex(stream)])[product];
  }

 private:
  void uploadToDevice(int deviceIndex);

  const Graph& graph_;
  DevicePool& devices_;
  std::vector<TableStorage> hostTables_;                 // by product
  std::vector<std::vector<TableStorage>> deviceTables_;  // by device and product
};

}  // namespace quadrille
