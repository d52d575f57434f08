#include "stop_signals.h"

#include <atomic>
#include <csignal>

#include "signal_stop_token.h"

namespace quadrille::tools {
namespace {

std::atomic<int> keyboardInterruptCount = 0;

/// Only a second Ctrl-C terminates the process. Other signals can arrive twice for one request, because `timeout` and
/// batch systems signal both the process and its group.
void handleStopSignal(int signal, siginfo_t* sender, void* /*context*/) {
  requestStopFromSignalHandler();
  const bool isFromKeyboard = signal == SIGINT && sender->si_code == SI_KERNEL;
  if (!isFromKeyboard || ++keyboardInterruptCount < 2) return;
  (void)std::signal(SIGINT, SIG_DFL);
  (void)std::raise(SIGINT);
}

}  // namespace

void installStopSignalHandlers() {
  startStopRelay();
  struct sigaction action{};
  action.sa_sigaction = handleStopSignal;
  action.sa_flags = SA_RESTART | SA_SIGINFO;
  for (const int signal : {SIGINT, SIGTERM}) sigaction(signal, &action, nullptr);

  // A signal that is ignored, such as SIGHUP under nohup, stays ignored. SIGPIPE results from writing to a closed log
  // pipe or to a dead rank.
  for (const int signal : {SIGHUP, SIGUSR1, SIGUSR2, SIGALRM, SIGXCPU, SIGPIPE}) {
    struct sigaction previousAction{};
    if (sigaction(signal, nullptr, &previousAction) == 0 && previousAction.sa_handler != SIG_IGN)
      sigaction(signal, &action, nullptr);
  }
}

}  // namespace quadrille::tools
