// A private instance of NVIDIA's Multi-Process Service (MPS).
#pragma once

#include "support/process.h"
#include "support/temporary_directory.h"

namespace quadrille::benchmark {

/// An MPS control daemon with a private pipe directory. It serves only processes that are started with
/// `getEnvironment()`, and does not affect any other daemon on the machine.
class MpsDaemon {
 public:
  /// Starts the daemon. Throws an `Error` on failure.
  MpsDaemon();
  MpsDaemon(const MpsDaemon&) = delete;
  MpsDaemon& operator=(const MpsDaemon&) = delete;
  ~MpsDaemon();

  /// Returns the path of nvidia-cuda-mps-control. Throws an `Error` if it is not on PATH.
  static std::string findControlProgram();

  /// Returns the environment variables that connect a client to this daemon.
  std::map<std::string, std::string> getEnvironment() const;
  /// Throws an `Error` unless a client has caused the daemon to start a server. This check is needed because a client
  /// that cannot reach the daemon silently runs without MPS.
  void requireServer() const;

 private:
  /// Returns the reply to `command`; empty on failure.
  std::optional<std::string> sendCommand(const char* command) const;

  support::TemporaryDirectory pipeDirectory_{"/tmp"};  // not TMPDIR, because the length of a socket path is limited
  support::Process daemon_;
};

}  // namespace quadrille::benchmark
