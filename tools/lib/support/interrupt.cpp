#include "interrupt.h"

#include <atomic>
#include <cstdio>

namespace quadrille::support {
namespace {

std::atomic<int> deferredSignal = 0;

}  // namespace

InterruptGuard::InterruptGuard() {
  struct sigaction deferAction{};
  deferAction.sa_handler = [](int signal) { deferredSignal = signal; };
  deferAction.sa_flags = SA_RESTART;
  for (const int signal : {SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGPIPE}) {
    sigaction(signal, nullptr, &previousActions_[signal]);
    const bool isUnderNohup = signal == SIGHUP && previousActions_[signal].sa_handler == SIG_IGN;
    if (!isUnderNohup) sigaction(signal, &deferAction, nullptr);
  }
}

InterruptGuard::~InterruptGuard() {
  (void)std::fflush(stdout);
  for (const auto& [signal, action] : previousActions_) sigaction(signal, &action, nullptr);
  if (deferredSignal == 0) return;
  (void)std::signal(deferredSignal, SIG_DFL);
  (void)std::raise(deferredSignal);
}

void InterruptGuard::throwIfInterrupted() {
  if (deferredSignal != 0) throw Interrupted{};
}

}  // namespace quadrille::support
