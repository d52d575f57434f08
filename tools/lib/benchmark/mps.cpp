#include "mps.h"

#include "support/clock.h"
#include "support/interrupt.h"

namespace quadrille::benchmark {

using support::findProgram;
using support::getTimeInSeconds;
using support::InterruptGuard;
using support::Process;
using support::ProcessOptions;

namespace {

constexpr double kTimeoutSeconds = 15;

}  // namespace

std::string MpsDaemon::findControlProgram() {
  if (const auto path = findProgram("nvidia-cuda-mps-control")) return *path;
  throw Error("--mps needs nvidia-cuda-mps-control on PATH; it comes with the NVIDIA driver's compute utilities");
}

// -f keeps the daemon in the foreground, and therefore in the process group that `Process` kills.
MpsDaemon::MpsDaemon()
    : daemon_(ProcessOptions{
          .arguments = {findControlProgram(), "-f"}, .environment = getEnvironment(), .parentDeathSignal = SIGTERM}) {
  const double deadline = getTimeInSeconds() + kTimeoutSeconds;
  while (!sendCommand("get_server_list")) {
    daemon_.poll();
    InterruptGuard::throwIfInterrupted();
    if (daemon_.hasExited() || getTimeInSeconds() > deadline)
      throw Error("the MPS daemon did not start: it " + daemon_.describeExit());
  }
}

MpsDaemon::~MpsDaemon() {
  try {
    if (sendCommand("quit")) daemon_.waitForExit(kTimeoutSeconds);
  } catch (const Error&) {  // the destructor of `daemon_` kills the daemon
  }
}

std::map<std::string, std::string> MpsDaemon::getEnvironment() const {
  return {{"CUDA_MPS_PIPE_DIRECTORY", pipeDirectory_.path()}, {"CUDA_MPS_LOG_DIRECTORY", pipeDirectory_.path()}};
}

void MpsDaemon::requireServer() const {
  if (sendCommand("get_server_list").value_or("").find_first_of("0123456789") == std::string::npos) {
    throw Error("the jobs did not run under MPS: its daemon has no server");
  }
}

std::optional<std::string> MpsDaemon::sendCommand(const char* command) const {
  Process client(ProcessOptions{.arguments = {"/bin/sh", "-c", R"(echo "$1" | "$0")", findControlProgram(), command},
                                .environment = getEnvironment()});
  return client.waitForExit(kTimeoutSeconds) && client.hasExitedWith(0) ? std::optional(client.getOutput())
                                                                        : std::nullopt;
}

}  // namespace quadrille::benchmark
