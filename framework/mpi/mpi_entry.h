// The entry point of libquadrille_mpi.so, the only library that links MPI.
#pragma once

#include <exception>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "quadrille/job/network.h"

namespace quadrille::ranks {

struct MpiOptions {
  /// Called once after MPI is initialised. Its result is sent to the other ranks on this machine.
  std::function<std::string()> describeRank;
  /// A rank that sends nothing for this long fails the job. Must be positive.
  double timeoutSeconds = 0;
  /// Receives an error that cannot be reported through rank 0, on the polling thread. All ranks are then aborted.
  std::function<void(const std::exception&)> onFatalError;
};

/// A `Network` over `MPI_COMM_WORLD`.
class MpiNetwork : public Network {
 public:
  using Network::Network;

  /// Finalises MPI, and returns when all ranks have called it. It must be each rank's last call. If the exit status
  /// `status` is not 0, it waits only a few seconds for the other ranks, and then aborts them with that status.
  virtual void finalize(int status) = 0;

  /// The results of `MpiOptions::describeRank` of the ranks on this machine, in rank order.
  std::vector<std::string> localRankDescriptions;
  int localRankIndex = 0;  ///< of this rank in `localRankDescriptions`
};

}  // namespace quadrille::ranks

/// Initialises MPI, which a process can do once, and stores the network in `network`. Requires that all members of
/// `options` are set. Throws an `Error` if the MPI library does not support `MPI_THREAD_SERIALIZED`.
extern "C" QD_EXPORT void quadrilleInitializeMpi(const quadrille::ranks::MpiOptions& options,
                                                 std::unique_ptr<quadrille::ranks::MpiNetwork>& network);
