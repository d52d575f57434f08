#include "signal_stop_token.h"

#include <poll.h>
#include <semaphore.h>

#include <atomic>
#include <cerrno>
#include <csignal>
#include <mutex>
#include <thread>

namespace quadrille::tools {
namespace {

sem_t stopSemaphore;
std::atomic<bool> isStopRelayed = false;

/// The source is never destroyed, because a signal can arrive while the process exits.
std::stop_source& getStopSource() {
  static auto* const kSource = new std::stop_source;
  return *kSource;
}

void relayStop() {
  while (sem_wait(&stopSemaphore) != 0) {
  }
  getStopSource().request_stop();
  isStopRelayed = true;
}

}  // namespace

std::stop_token getSignalStopToken() { return getStopSource().get_token(); }

void startStopRelay() {
  static std::once_flag isStarted;
  std::call_once(isStarted, [] {
    sem_init(&stopSemaphore, 0, 0);
    getStopSource();
    // The thread inherits this mask, so that no handler runs on it and waits for it.
    sigset_t allSignals, previousMask;
    sigfillset(&allSignals);
    pthread_sigmask(SIG_SETMASK, &allSignals, &previousMask);
    std::thread(relayStop).detach();
    pthread_sigmask(SIG_SETMASK, &previousMask, nullptr);
  });
}

void requestStopFromSignalHandler() noexcept {
  if (isStopRelayed) return;
  const int savedErrno = errno;
  sem_post(&stopSemaphore);
  // The interrupted thread must see the request when it resumes: the same signal may have ended the writer of an input
  // pipe, and the run would otherwise count as complete. The timeout covers a thread that was interrupted while it
  // held the lock of the stop state.
  constexpr int kTimeoutMilliseconds = 1000;
  for (int elapsed = 0; elapsed < kTimeoutMilliseconds && !isStopRelayed; ++elapsed) poll(nullptr, 0, 1);
  errno = savedErrno;
}

}  // namespace quadrille::tools
