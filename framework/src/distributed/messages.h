// The protocol between the ranks of a job. A message is its kind, followed by the values that its comment names.
#pragma once

#include <cstdint>

#include "quadrille/core/serialization.h"
#include "quadrille/job.h"
#include "quadrille/job/network.h"
#include "quadrille/job/stop_request.h"

namespace quadrille {

inline constexpr int kCoordinatorRank = 0;

/// In the order in which a worker sends them.
enum class CoordinatorMessage : std::uint8_t {
  handshake,  // Handshake
  scan,       // the rank's part of the input index
  ready,      // the EventRange of the whole job; it also requests a chunk
  request,    // ThroughputReport; it requests a chunk
  batch,      // the output of `writeBatch`; only in a job with sinks
  done,       // WorkerResult
  failure,    // FailureKind, and the error message; at any time, and always the last message
};

enum class FailureKind : std::uint8_t { error, configuration, signal };

enum class WorkerMessage : std::uint8_t {
  scans,  // the scans of all ranks
  chunk,  // Chunk
  close,  // no more chunks will come
  stop,   // also discard the chunks already received; at any time
};

struct Handshake {
  JobSummary::Rank rank;
  /// The names and values of everything that must be equal on all ranks.
  std::vector<std::pair<std::string, std::string>> invariants;
};

struct WorkerResult {
  JobSummary summary;  // without events if the batches were sent to the coordinator
  std::int64_t eventCount = 0;
  std::vector<std::vector<std::int64_t>> bins;  // by module: the totals that the coordinator must add
};

template <>
struct wire::Fields<JobSummary::Rank> {
  static auto of(auto& r) {
    return std::tie(r.machine, r.backend, r.device, r.threadCount, r.streamCount, r.batchSize);
  }
};
template <>
struct wire::Fields<JobSummary::FailedEvent> {
  static auto of(auto& f) { return std::tie(f.inputIndex, f.status, f.module, f.limit); }
};
template <>
struct wire::Fields<JobSummary> {
  static auto of(auto& s) {
    return std::tie(s.eventCount, s.cpuSeconds, s.digest, s.rows, s.passed, s.failedEventCount, s.firstFailures,
                    s.rerunCount, s.outOfMemoryCount, s.hostMemory, s.deviceMemory, s.upstreamCallCount,
                    s.peakResidentBytes);
  }
};
template <>
struct wire::Fields<Handshake> {
  static auto of(auto& h) { return std::tie(h.rank, h.invariants); }
};
template <>
struct wire::Fields<WorkerResult> {
  static auto of(auto& m) { return std::tie(m.summary, m.eventCount, m.bins); }
};

template <class... Values>
void sendToCoordinator(Network& network, CoordinatorMessage kind, const Values&... values) {
  network.send(kCoordinatorRank, Network::Channel::coordinator, wire::pack(kind, values...));
}

template <class... Values>
void sendToWorker(Network& network, int rank, WorkerMessage kind, const Values&... values) {
  network.send(rank, Network::Channel::worker, wire::pack(kind, values...));
}

template <class... Values>
void sendToAllWorkers(Network& network, WorkerMessage kind, const Values&... values) {
  for (int rank = 0; rank < network.size(); ++rank) sendToWorker(network, rank, kind, values...);
}

/// Calls `action`, and sends any exception to the coordinator as a `failure`.
inline void runAndSendErrors(Network& network, const std::function<void()>& action) {
  try {
    action();
  } catch (const std::exception& error) {
    const FailureKind kind = dynamic_cast<const ConfigurationError*>(&error) != nullptr ? FailureKind::configuration
                             : dynamic_cast<const Stopped*>(&error) != nullptr          ? FailureKind::signal
                                                                                        : FailureKind::error;
    sendToCoordinator(network, CoordinatorMessage::failure, kind, std::string(error.what()));
  }
}

}  // namespace quadrille
