#include "capture_guard.h"

#include <fmt/core.h>
#include <malloc.h>
#include <pthread.h>
#include <sys/mman.h>

#include <csetjmp>
#include <cstdint>
#include <cstring>
#include <mutex>

#include "quadrille/core/error.h"

namespace quadrille {
namespace {

struct AddressRange {
  bool contains(const void* pointer) const { return std::uintptr_t(pointer) - std::uintptr_t(start) < size; }

  void* start;
  std::size_t size;
};

/// The offset from a redirected pointer up to which an access still faults.
constexpr std::size_t kMarginBytes = std::size_t(32) << 20U;

/// Contains an address for every value of the low 32 bits, with a margin at each end. It uses no physical memory.
const AddressRange& getInaccessibleRange() {
  constexpr std::size_t kBytes = (std::size_t(1) << 32U) + 2 * kMarginBytes;
  static const AddressRange kRange{mmap(nullptr, kBytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0), kBytes};
  return kRange;
}

/// Returns the inaccessible address that has the same low 32 bits as `address`. A word of a closure can also look like
/// a pointer if it consists of a small value, such as a `bool`, and padding that contains the rest of a stale pointer.
/// Preserving the low bits leaves that value unchanged.
std::uintptr_t redirectAddress(std::uintptr_t address) {
  const std::uintptr_t start = std::uintptr_t(getInaccessibleRange().start) + kMarginBytes;
  return start + std::uint32_t(address - start);
}

AddressRange getStackRange() {
  pthread_attr_t attributes;
  AddressRange stack{};
  if (pthread_getattr_np(pthread_self(), &attributes) != 0) return stack;
  pthread_attr_getstack(&attributes, &stack.start, &stack.size);
  pthread_attr_destroy(&attributes);
  return stack;
}

/// Valid while a kernel runs. Only a kernel has a pointer into the inaccessible range.
thread_local sigjmp_buf* kernelExit = nullptr;
std::mutex handlerMutex;
int guardCount = 0;
struct sigaction previousHandler{};

void handleFault(int /*signal*/, siginfo_t* fault, void* /*context*/) {
  if (kernelExit != nullptr && getInaccessibleRange().contains(fault->si_addr)) siglongjmp(*kernelExit, 1);
  sigaction(SIGSEGV, &previousHandler, nullptr);  // it receives the fault when the instruction is retried
}

}  // namespace

CaptureGuard::CaptureGuard() {
  if (getInaccessibleRange().start == MAP_FAILED) {
    throw Error(fmt::format("cannot reserve {} MiB of address space to check kernel captures",
                            getInaccessibleRange().size >> 20U));
  }
  struct sigaction handler{};
  handler.sa_sigaction = handleFault;
  handler.sa_flags = SA_SIGINFO;
  const std::scoped_lock lock(handlerMutex);
  if (guardCount++ == 0) sigaction(SIGSEGV, &handler, &previousHandler);
}

CaptureGuard::~CaptureGuard() {
  const std::scoped_lock lock(handlerMutex);
  if (--guardCount == 0) sigaction(SIGSEGV, &previousHandler, nullptr);
}

void CaptureGuard::redirectPointers(std::span<std::byte> closure, const Module& module) {
  void* object = dynamic_cast<void*>(const_cast<Module*>(&module));
  const AddressRange moduleRange{object, malloc_usable_size(object)}, stackRange = getStackRange();
  for (; closure.size() >= sizeof(void*); closure = closure.subspan(sizeof(void*))) {
    const void* pointer = nullptr;
    std::memcpy(static_cast<void*>(&pointer), closure.data(), sizeof pointer);
    if (!moduleRange.contains(pointer) && !stackRange.contains(pointer)) continue;
    const std::uintptr_t redirected = redirectAddress(std::uintptr_t(pointer));
    std::memcpy(closure.data(), &redirected, sizeof redirected);
  }
}

void CaptureGuard::runKernel(const char* kernelName, const std::function<void()>& kernel) {
  sigjmp_buf exit;
  if (sigsetjmp(exit, 1) == 0) {
    kernelExit = &exit;
    kernel();
    return;
  }
  throw Error(
      fmt::format("kernel '{}' captures `this` or a reference, which faults on a GPU. Capture each value that it uses "
                  "by copy, as in [=, minPt = minPt]",
                  kernelName));
}

}  // namespace quadrille
