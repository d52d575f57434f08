#include "quadrille/backend/host_device.h"

#include <cstring>
#include <new>

#include "quadrille/core/system_limits.h"
#include "quadrille/table/table_layout.h"
#include "quadrille/trace.h"

namespace quadrille {
namespace {

constexpr std::align_val_t kBlockAlignment{128};

bool isSet(const int* flag) { return __atomic_load_n(flag, __ATOMIC_RELAXED) != 0; }

#ifdef __x86_64__
/// AVX-512 multiplies eight 64-bit numbers at once.
[[gnu::target("avx512f,avx512dq,avx512bw,avx512vl"), gnu::flatten]] std::uint64_t computeEventDigestAvx512(
    const TableLayout& table, int event) {
  return table.computePartialDigest(event, 0, 1);
}
#endif

std::uint64_t computeEventDigest(const TableLayout& table, int event) {
#ifdef __x86_64__
  if (__builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512vl"))
    return computeEventDigestAvx512(table, event);
#endif
  return table.computePartialDigest(event, 0, 1);
}

}  // namespace

void HostQueue::copy(void* to, const void* from, std::size_t bytes) {
  run("copy", [=] { std::memcpy(to, from, bytes); });
}

void HostQueue::fill(void* to, std::uint8_t byte, std::size_t bytes) {
  run("fill", [=] { std::memset(to, byte, bytes); });
}

void HostQueue::run(const char* name, std::function<void()> kernel) {
  const trace::Range range(trace::Kind::hostKernel, name);
  kernel();
}

void HostQueue::download(const TableLayout& to, const TableLayout& from, const int* overflow) {
  run("download", [=] {
    if (isSet(overflow)) return;
    std::memcpy(to.offsets, from.offsets, (from.events + 1) * sizeof(int));
    for (int c = 0; c < from.columnCount; ++c) {
      std::memcpy(to.columns[c].data, from.columns[c].data, from.getFilledBytes(c, to.capacity));
    }
  });
}

void HostQueue::digest(const TableLayout& table, std::uint64_t* sums, const int* overflow) {
  run("digest", [=] {
    if (isSet(overflow)) return;
    // Modules on other threads add to the same sums.
    for (int event = 0; event < table.events; ++event) {
      __atomic_fetch_add(sums + event, computeEventDigest(table, event), __ATOMIC_RELAXED);
    }
  });
}

void HostQueue::mergeMask(std::uint32_t* to, const std::uint32_t* from, int eventCount) {
  run("merge masks", [=] {
    for (int event = 0; event < eventCount; ++event) to[event] |= from[event];
  });
}

void HostQueue::enqueueCompletion(Completion completion) {
  run("completion", [completion = std::move(completion)] { completion(nullptr); });
}

void* PageableMemory::allocate(std::size_t bytes) {
  return operator new(bytes + kVectorSlack, kBlockAlignment, std::nothrow);
}

void PageableMemory::release(void* block) noexcept { operator delete(block, kBlockAlignment); }

std::size_t PageableMemory::getDefaultCacheLimit() const { return getSystemLimits().memoryBytes / 2; }

}  // namespace quadrille
