#pragma once

#include <array>
#include <atomic>
#include <cstddef>
#include <map>
#include <mutex>
#include <string>

namespace quadrille {

/// The capacities and allocation sizes that one module has required so far, on any stream. Thread-safe.
class CapacityEstimator {
 public:
  /// Returns the larger of `capacityEstimate` and the capacity recorded for the list or table `name`.
  int getCapacity(const char* name, double capacityEstimate);
  /// Increases the capacity of `name`, which required `requiredCount` entries but had only `capacity`. Throws
  /// `OutOfMemory` if `requiredCount` exceeds the maximum size of a table.
  void recordOverflow(const char* name, unsigned long long requiredCount, int capacity);

  /// Records that the module's allocation number `ordinal` needs `bytes`, and returns its maximum so far. Requesting
  /// that maximum in every batch makes small batches reuse the cached blocks of large ones.
  std::size_t updatePeakBytes(std::size_t ordinal, std::size_t bytes);

  /// Discards all records. Call it when the batch size decreases.
  void reset();

 private:
  std::mutex mutex_;
  std::map<std::string, int, std::less<>> capacities_;
  std::array<std::atomic<std::size_t>, 64> peakBytes_{};
};

}  // namespace quadrille
