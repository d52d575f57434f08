// Deferred handling of termination signals.
#pragma once

#include <csignal>
#include <map>

namespace quadrille::support {

/// Not derived from `Error`, so that a handler of failed measurements does not catch it and continue.
struct Interrupted {};

/// Defers SIGINT, SIGTERM, SIGHUP, SIGQUIT and SIGPIPE, so that child processes can be terminated first. The destructor
/// raises a deferred signal with its default action. At most one guard may exist at a time.
class InterruptGuard {
 public:
  InterruptGuard();
  InterruptGuard(const InterruptGuard&) = delete;
  InterruptGuard& operator=(const InterruptGuard&) = delete;
  ~InterruptGuard();

  /// Throws `Interrupted` if a signal has been deferred.
  static void throwIfInterrupted();

 private:
  std::map<int, struct sigaction> previousActions_;
};

}  // namespace quadrille::support
