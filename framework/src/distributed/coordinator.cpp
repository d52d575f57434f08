#include "coordinator.h"

#include <fmt/core.h>

#include <algorithm>
#include <limits>
#include <thread>

#include "batch_serialization.h"
#include "chunk_scheduler.h"
#include "quadrille/core/first_difference.h"
#include "scheduler/range_supplier.h"
#include "summary_sum.h"
#include "worker_rank.h"

namespace quadrille {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

/// mpirun kills a rank one second after it has forwarded a signal.
constexpr auto kProgressInterval = 100ms;
/// The time that the other ranks have to finish their chunks after one has failed.
constexpr auto kDrainTimeout = 10s;
/// The maximum size of the results in transit to the sinks, unless three batches per stream need more.
constexpr double kWindowBytes = 512 << 20, kWindowRounds = 3;

class Coordinator {
 public:
  Coordinator(Engine& engine, const std::function<void()>& onStart)
      : options_(engine.getOptions()),
        graph_(engine.getSetup().getGraph()),
        network_(*options_.network),
        onStart_(onStart),
        ranks_(network_.size()),
        scans_(network_.size()),
        committer_(engine.makeCommitter()),
        allocator_(pageableMemory_, options_.allocator) {}

  /// Returns when all workers have ended, and throws the first error.
  void serve() {
    for (auto nextProgressTime = Clock::now() + kProgressInterval;
         endedRankCount_ < network_.size() || isNextBatchReceived();) {
      auto message = network_.receive(Network::Channel::coordinator, isNextBatchReceived() ? 0ms : kProgressInterval);
      if (message) {
        handleMessage(std::move(*message));
      } else if (isNextBatchReceived()) {
        commitNextBatch();
      }
      assignChunks();
      if (Clock::now() < nextProgressTime) continue;
      nextProgressTime = Clock::now() + kProgressInterval;
      reportProgress();
      if (failure_ && Clock::now() > failureTime_ + kDrainTimeout) break;
    }
    if (failure_) throwFailure();
    seconds_ = getElapsedSeconds();
  }

  JobSummary makeCommittedSummary() const { return committer_.makeSummary(); }

  /// Requires that `serve` and the worker of rank 0 have returned. Call it once: it adds the totals of the ranks.
  JobSummary makeSummary() const {
    for (const Rank& rank : ranks_) {
      for (std::size_t m = 0; m < rank.result.bins.size(); ++m) {
        BatchTotals{graph_.modules().at(m).module.get(), rank.result.bins[m]}.commit();
      }
    }
    JobSummary sum = makeCommittedSummary();
    sum.seconds = seconds_;
    sum.hasReachedTimeLimit = scheduler_->getAssignedEventCount() != getRange().eventCount;
    for (const Rank& rank : ranks_) {
      sum += rank.result.summary;
      JobSummary::Rank& rankSummary = sum.ranks.emplace_back(rank.handshake.rank);
      rankSummary.eventCount = rank.result.eventCount;
      rankSummary.cpuSeconds = rank.result.summary.cpuSeconds;
    }
    return sum;
  }

 private:
  struct Rank {
    Handshake handshake;
    EventRange range;
    WorkerResult result;
  };

  void handleMessage(Network::Message message) {
    wire::Reader in(message.bytes);
    Rank& rank = ranks_[message.senderRank];
    switch (in.take<CoordinatorMessage>()) {
      case CoordinatorMessage::handshake:
        in(rank.handshake);
        if (++handshakeCount_ == network_.size()) checkInvariants();
        return;
      case CoordinatorMessage::scan:
        in(scans_[message.senderRank]);
        if (++scanCount_ == network_.size())
          sendToAllWorkers(network_, WorkerMessage::scans, std::exchange(scans_, {}));
        return;
      case CoordinatorMessage::ready:
        in(rank.range);
        requestingRanks_.push_back(message.senderRank);
        if (std::ssize(requestingRanks_) == network_.size()) startScheduling();
        return;
      case CoordinatorMessage::request:
        scheduler_->recordThroughput(message.senderRank, in.take<ThroughputReport>());
        return requestingRanks_.push_back(message.senderRank);
      case CoordinatorMessage::batch: {
        const auto inputIndex = in.take<std::int64_t>();
        receivedEventCount_ += in.take<int>();
        receivedBytes_ += double(message.bytes.size());
        receivedBatches_[inputIndex] = std::move(message.bytes);
        return;
      }
      case CoordinatorMessage::done:
        in(rank.result);
        ++endedRankCount_;
        if (rank.result.eventCount == scheduler_->getAssignedEventCount(message.senderRank)) return;
        return recordFailure(
            message.senderRank, FailureKind::error,
            fmt::format("the input ended after {} of the {} events assigned to this rank", rank.result.eventCount,
                        scheduler_->getAssignedEventCount(message.senderRank)));
      case CoordinatorMessage::failure: {
        ++endedRankCount_;
        const auto kind = in.take<FailureKind>();
        return recordFailure(message.senderRank, kind, in.take<std::string>());
      }
    }
  }

  void checkInvariants() const {
    const auto& reference = ranks_[kCoordinatorRank].handshake.invariants;
    for (int other = 1; other < network_.size(); ++other) {
      const auto& candidate = ranks_[other].handshake.invariants;
      const auto [referenceEntry, candidateEntry] = std::ranges::mismatch(reference, candidate);
      if (referenceEntry == reference.end() || candidateEntry == candidate.end()) continue;
      const auto [referenceLine, candidateLine] =
          findFirstDifferentLines(referenceEntry->second, candidateEntry->second);
      throw ConfigurationError(fmt::format("ranks 0 and {} differ in their {}: '{}' and '{}'", other,
                                           referenceEntry->first, referenceLine, candidateLine));
    }
  }

  void startScheduling() {
    std::vector<ChunkScheduler::RankCapacity> capacities;
    for (const Rank& rank : ranks_) {
      if (rank.range != getRange())
        throw Error(fmt::format("ranks 0 and {} find different numbers of events in the input", capacities.size()));
      capacities.push_back({rank.handshake.rank.batchSize, rank.handshake.rank.streamCount});
    }
    scheduler_.emplace(getRange(), capacities);
    onStart_();
    stopwatch_ = {};
  }

  /// In a running job with sinks, the other ranks drain first, so that the sinks get the events before the failure.
  void recordFailure(int rank, FailureKind kind, const std::string& cause) {
    if (failure_) return;
    reportProgress();  // a signal that has reached all ranks takes precedence as the cause
    const std::string& machine = ranks_[rank].handshake.rank.machine;
    const std::string text = fmt::format("rank {}{}: {}", rank, machine.empty() ? "" : " on " + machine, cause);
    failure_ = kind == FailureKind::configuration ? std::make_exception_ptr(ConfigurationError(text))
                                                  : std::make_exception_ptr(Error(text));
    failedBySignal_ = kind == FailureKind::signal;
    failureTime_ = Clock::now();
    if (!scheduler_ || !committer_.hasSinks()) std::rethrow_exception(failure_);
  }

  [[noreturn]] void throwFailure() const {
    try {
      std::rethrow_exception(failure_);
    } catch (const Error& cause) {
      if (!failedBySignal_ || committer_.getEventCount() == 0) throw;
      throw makeStopError(cause, options_, committer_.getEventCount());
    }
  }

  void assignChunks() {
    if (!scheduler_ || isClosed_) return;
    const auto isFinished = [&] { return failure_ || scheduler_->hasEnded(getElapsedSeconds()); };
    for (; !requestingRanks_.empty() && !isFinished() &&
           double(scheduler_->getAssignedEventCount() - committer_.getEventCount()) < getWindowSize();
         requestingRanks_.pop_front()) {
      sendToWorker(network_, requestingRanks_.front(), WorkerMessage::chunk,
                   scheduler_->assignChunk(requestingRanks_.front(), getElapsedSeconds(), getWindowSize()));
    }
    isClosed_ = isFinished();
    if (isClosed_) sendToAllWorkers(network_, WorkerMessage::close);
  }

  /// Returns the maximum number of assigned but uncommitted events, which bounds the memory of `receivedBatches_`.
  double getWindowSize() const {
    if (!committer_.hasSinks()) return std::numeric_limits<double>::infinity();
    return std::max(kWindowRounds * double(scheduler_->getEventsPerRound()),
                    kWindowBytes * receivedEventCount_ / std::max(receivedBytes_, 1.0));
  }

  bool isNextBatchReceived() const {
    return receivedBatches_.contains(getRange().firstInputIndex + committer_.getEventCount());
  }

  void commitNextBatch() {
    const auto node = receivedBatches_.extract(getRange().firstInputIndex + committer_.getEventCount());
    wire::Reader in(node.mapped());
    in.take<CoordinatorMessage>();
    committer_.consume(readBatch(in, graph_, allocator_));
  }

  void reportProgress() const {
    const std::int64_t completedCount =
        scheduler_ && !committer_.hasSinks() ? scheduler_->getCompletedEventCount() : committer_.getEventCount();
    try {
      throwIfStopped(options_.stopToken);
      if (options_.onProgress)
        options_.onProgress({completedCount, scheduler_ ? getRange().eventCount : std::nullopt, getElapsedSeconds()});
    } catch (const std::exception& cause) {
      if (failure_) throwFailure();
      if (scheduler_ && committer_.getEventCount() == getRange().eventCount) return;  // nothing is left to stop
      if (committer_.getEventCount() == 0) throw;
      throw makeStopError(cause, options_, committer_.getEventCount());
    }
  }

  const EventRange& getRange() const { return ranks_[kCoordinatorRank].range; }
  double getElapsedSeconds() const { return stopwatch_.getSeconds(); }

  const JobOptions& options_;
  const Graph& graph_;
  Network& network_;
  const std::function<void()>& onStart_;

  std::vector<Rank> ranks_;
  std::vector<std::string> scans_;
  int handshakeCount_ = 0, scanCount_ = 0, endedRankCount_ = 0;
  std::optional<ChunkScheduler> scheduler_;  // set when all ranks are ready
  std::deque<int> requestingRanks_;
  bool isClosed_ = false, failedBySignal_ = false;
  Stopwatch stopwatch_;
  Clock::time_point failureTime_;
  double seconds_ = 0;
  std::exception_ptr failure_;

  BatchCommitter committer_;  // counts only in a job with sinks
  PageableMemory pageableMemory_;
  CachingAllocator allocator_;
  std::map<std::int64_t, std::string> receivedBatches_;  // serialised, by first input index
  double receivedEventCount_ = 0, receivedBytes_ = 0;
};

}  // namespace

JobSummary runAsCoordinator(Engine& engine, const std::function<void()>& onStart) {
  Network& network = *engine.getOptions().network;
  Coordinator coordinator(engine, onStart);
  std::jthread workerThread([&] { runAndSendErrors(network, [&] { runAsWorker(engine); }); });
  try {
    coordinator.serve();
  } catch (...) {
    // The sinks do not wait for the workers: a launcher that has forwarded a signal leaves little time.
    sendToAllWorkers(network, WorkerMessage::stop);
    engine.getSetup().endEarly(std::current_exception(), coordinator.makeCommittedSummary());
  }
  workerThread.join();
  JobSummary summary = coordinator.makeSummary();
  engine.getSetup().endModules(summary);
  return summary;
}

}  // namespace quadrille
