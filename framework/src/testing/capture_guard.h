// Detects kernel captures that work on the host but fault on a GPU. In a copy of the kernel, each pointer into its
// module or the stack is redirected to inaccessible memory. A pointer that is never dereferenced stays harmless, as on
// a GPU.
#pragma once

#include <csignal>
#include <cstddef>
#include <functional>
#include <span>

#include "quadrille/module.h"

namespace quadrille {

/// Handles SIGSEGV during its lifetime.
class CaptureGuard {
 public:
  CaptureGuard();
  CaptureGuard(const CaptureGuard&) = delete;
  CaptureGuard& operator=(const CaptureGuard&) = delete;
  ~CaptureGuard();

  /// Redirects the pointers in `closure`, the object representation of a kernel that `module` launches on this thread.
  static void redirectPointers(std::span<std::byte> closure, const Module& module);
  /// Calls `kernel`. Throws an `Error` that names `kernelName` if it dereferences a redirected pointer.
  static void runKernel(const char* kernelName, const std::function<void()>& kernel);
};

}  // namespace quadrille
