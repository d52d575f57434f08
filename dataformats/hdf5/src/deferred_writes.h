// File writes that are deferred and then executed on several threads. One core copies too slowly for a GPU, and Linux
// serialises write() calls on one file, so the threads write through memory mappings.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <span>
#include <vector>

namespace quadrille::hdf5 {

inline bool isWithin(std::span<const std::byte> inner, std::span<const std::byte> outer) {
  const std::less_equal<> lessEqual;
  return lessEqual(outer.data(), inner.data()) && lessEqual(inner.data() + inner.size(), outer.data() + outer.size());
}

class DeferredWrites {
 public:
  explicit DeferredWrites(int descriptor);
  ~DeferredWrites();

  /// Until `finish`, defers writes that end within `reservedBytes`, the length for which disk space is reserved. They
  /// must not overlap, and their byte ranges must not be read. Values within `stableMemory` are not copied.
  void enable(std::span<const std::byte> stableMemory, std::int64_t reservedBytes);
  /// Returns whether the write of `values` at the file offset `offset` is deferred. If not, the caller must execute it.
  bool tryDefer(std::int64_t offset, std::span<const std::byte> values);
  /// Executes the deferred writes concurrently with `tasks`, and waits for both. Throws `std::system_error`.
  void finish(std::vector<std::function<void()>> tasks);

 private:
  struct ThreadPool;
  struct WriteSegment {
    std::int64_t offset;  // within its region
    std::span<const std::byte> values;
  };

  void writeRegion(std::int64_t regionStart, const std::vector<WriteSegment>& segments) const;

  int descriptor_;
  std::unique_ptr<ThreadPool> threadPool_;  // created on first use
  std::span<const std::byte> stableMemory_;
  std::int64_t reservedBytes_ = 0;
  std::map<std::int64_t, std::vector<WriteSegment>> regions_;  // by file offset
  std::vector<std::vector<std::byte>> copies_;
};

}  // namespace quadrille::hdf5
