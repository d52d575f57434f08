// MPI's default error handler aborts the job, so no return code is checked.
#include <mpi.h>

#include <algorithm>
#include <climits>
#include <list>
#include <numeric>
#include <thread>
#include <utility>

#include "mpi_entry.h"
#include "peer_monitor.h"
#include "quadrille/core/error.h"

namespace quadrille::ranks {
namespace {

using namespace std::chrono_literals;

/// The tag of the last message between rank 0 and another rank, in either direction. Lower tags identify the channels.
constexpr int kShutdownTag = Network::kChannelCount;
/// The tag of an empty message between the same ranks, which shows that the sender is alive.
constexpr int kHeartbeatTag = kShutdownTag + 1;

int queryCommunicator(MPI_Comm communicator, int (*query)(MPI_Comm, int*)) {
  int result = 0;
  query(communicator, &result);
  return result;
}

std::vector<std::string> gatherStrings(MPI_Comm communicator, const std::string& localString) {
  const int localSize = int(localString.size());
  std::vector<int> sizes(queryCommunicator(communicator, MPI_Comm_size)), offsets(sizes.size());
  MPI_Allgather(&localSize, 1, MPI_INT, sizes.data(), 1, MPI_INT, communicator);
  std::exclusive_scan(sizes.begin(), sizes.end(), offsets.begin(), 0);
  std::string buffer(offsets.back() + sizes.back(), '\0');
  MPI_Allgatherv(localString.data(), localSize, MPI_BYTE, buffer.data(), sizes.data(), offsets.data(), MPI_BYTE,
                 communicator);
  std::vector<std::string> strings(sizes.size());
  std::ranges::transform(offsets, sizes, strings.begin(),
                         [&](int offset, int size) { return buffer.substr(offset, size); });
  return strings;
}

/// One thread makes all MPI calls between construction and `finalize`. It polls and sleeps, because a blocking MPI call
/// would spin on a core that could process events.
class PollingNetwork : public MpiNetwork {
 public:
  explicit PollingNetwork(const MpiOptions& options)
      : MpiNetwork(queryCommunicator(MPI_COMM_WORLD, MPI_Comm_rank), queryCommunicator(MPI_COMM_WORLD, MPI_Comm_size)),
        monitor_(options.timeoutSeconds),
        onFatalError_(options.onFatalError) {
    for (int otherRank = 0; otherRank < size(); ++otherRank) {
      if ((otherRank == 0) != (getRank() == 0)) peers_.push_back(otherRank);
    }
    for (const int peer : peers_) monitor_.addPeer(peer);
    MPI_Comm localCommunicator = MPI_COMM_NULL;
    MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, getRank(), MPI_INFO_NULL, &localCommunicator);
    localRankDescriptions = gatherStrings(localCommunicator, options.describeRank());
    localRankIndex = queryCommunicator(localCommunicator, MPI_Comm_rank);
    MPI_Comm_free(&localCommunicator);
    poller_ = std::jthread([this](const std::stop_token& stop) { poll(stop); });
  }

  void finalize(int status) override {
    constexpr auto kTimeoutAfterFailure = 5s;
    std::unique_lock lock(mutex_);
    for (const int peer : peers_) sendQueue_.push_back({peer, kShutdownTag, {}});
    messageQueued_.notify_one();
    isFinalizing_ = true;
    hasReportedError_ = status != 0;
    const auto hasStoppedPolling = [&] { return hasStoppedPolling_; };
    if (status == 0) pollingStopped_.wait(lock, hasStoppedPolling);
    const bool hasShutDown = pollingStopped_.wait_for(lock, kTimeoutAfterFailure, hasStoppedPolling);
    lock.unlock();
    poller_ = {};
    if (!hasShutDown) MPI_Abort(MPI_COMM_WORLD, status);
    MPI_Finalize();
  }

 private:
  struct Transfer {
    int peer, tag;
    std::string bytes;
    MPI_Request request = MPI_REQUEST_NULL;

    bool testCompletion() {
      int completionFlag = 0;
      MPI_Test(&request, &completionFlag, MPI_STATUS_IGNORE);
      return completionFlag != 0;
    }
  };

  void transmit(int destination, Channel box, std::string bytes) override {
    if (bytes.size() > INT_MAX) {
      throw Error("the results of a batch have " + std::to_string(bytes.size()) +
                  " bytes, but an MPI message is limited to 2 GiB: reduce JobOptions::batch");
    }
    enqueue({destination, int(box), std::move(bytes)});
  }

  void enqueue(Transfer transfer) {
    const std::scoped_lock lock(mutex_);
    sendQueue_.push_back(std::move(transfer));
    messageQueued_.notify_one();
  }

  void poll(const std::stop_token& stop) {
    constexpr std::chrono::microseconds kMinPollInterval = 50us;
    // Ranks other than 0 receive little but replies, which arrive soon after a send has reset the interval.
    const std::chrono::microseconds maxPollInterval = getRank() == 0 ? 2ms : 20ms;
    auto pollInterval = kMinPollInterval;
    std::unique_lock lock(mutex_);
    while (!stop.stop_requested()) {
      checkPeers();
      std::list<Transfer> newTransfers = std::exchange(sendQueue_, {});
      lock.unlock();
      const bool hasProgressed = int(progressSends(std::move(newTransfers))) + int(progressReceives()) > 0;
      lock.lock();
      if (isFinalizing_ && sendQueue_.empty() && outgoing_.empty() && shutdownMessageCount_ == std::ssize(peers_))
        break;
      // Over a socket, a large message progresses only while both sides poll.
      const bool isTransferInFlight = !outgoing_.empty() || !incoming_.empty();
      pollInterval = hasProgressed
                         ? kMinPollInterval
                         : std::min(2 * pollInterval, isTransferInFlight ? 4 * kMinPollInterval : maxPollInterval);
      messageQueued_.wait_for(lock, pollInterval, [&] { return !sendQueue_.empty(); });
    }
    hasStoppedPolling_ = true;
    pollingStopped_.notify_one();
  }

  /// Queues the heartbeats that are due, and fails the job if a peer has timed out. Requires that `mutex_` is locked.
  void checkPeers() {
    const auto now = std::chrono::steady_clock::now();
    const double elapsed = std::chrono::duration<double>(now - lastPeerCheck_).count();
    if (elapsed < monitor_.getHeartbeatInterval()) return;
    lastPeerCheck_ = now;
    // No message may follow the shutdown message.
    for (const int peer : isFinalizing_ ? std::vector<int>() : peers_) sendQueue_.push_back({peer, kHeartbeatTag, {}});

    const std::optional<int> unresponsivePeer = monitor_.advance(elapsed);
    if (!unresponsivePeer || hasReportedError_) return;
    const std::string cause = "it has not responded for " + std::to_string(int(monitor_.getTimeout())) +
                              " s, the limit set by MpiOptions::timeoutSeconds";
    if (getRank() != 0 || isFinalizing_) {
      onFatalError_(Error("rank " + std::to_string(*unresponsivePeer) + ": " + cause));
      MPI_Abort(MPI_COMM_WORLD, 1);
    }
    // Rank 0 does not abort yet, so that it can close the output files.
    if (!std::exchange(hasLostRank_, true)) reportLostRank(*unresponsivePeer, cause);
  }

  /// Starts `newTransfers` and removes the completed sends. Returns whether any send started or completed.
  bool progressSends(std::list<Transfer> newTransfers) {
    const bool hasNewTransfers = !newTransfers.empty();
    for (Transfer& transfer : newTransfers) {
      MPI_Isend(transfer.bytes.data(), int(transfer.bytes.size()), MPI_BYTE, transfer.peer, transfer.tag,
                MPI_COMM_WORLD, &transfer.request);
    }
    outgoing_.splice(outgoing_.end(), newTransfers);
    return std::erase_if(outgoing_, [](Transfer& transfer) { return transfer.testCompletion(); }) > 0 ||
           hasNewTransfers;
  }

  /// Starts and delivers incoming messages. Returns whether any receive started or completed.
  bool progressReceives() {
    bool hasProgressed = false;
    while (startReceiving()) hasProgressed = true;
    // Messages of one peer are delivered in order, and a stalled peer must not delay those of the others.
    std::vector<int> unfinishedPeers;
    std::erase_if(incoming_, [&](Transfer& transfer) {
      if (std::ranges::contains(unfinishedPeers, transfer.peer)) return false;
      if (!transfer.testCompletion()) {
        unfinishedPeers.push_back(transfer.peer);
        return false;
      }
      monitor_.recordMessage(transfer.peer);
      if (transfer.tag == kShutdownTag) {
        ++shutdownMessageCount_;
        monitor_.removePeer(transfer.peer);
      } else if (transfer.tag != kHeartbeatTag) {
        deliver(Channel(transfer.tag), {transfer.peer, std::move(transfer.bytes)});
      }
      return hasProgressed = true;
    });
    return hasProgressed;
  }

  bool startReceiving() {
    int hasMessage = 0, byteCount = 0;
    MPI_Message message = MPI_MESSAGE_NULL;
    MPI_Status status{};
    // An unsuccessful probe may itself make MPI progress on a message, so it is repeated once.
    for (int attempt = 0; attempt < 2 && hasMessage == 0; ++attempt) {
      MPI_Improbe(MPI_ANY_SOURCE, MPI_ANY_TAG, MPI_COMM_WORLD, &hasMessage, &message, &status);
    }
    if (hasMessage == 0) return false;
    MPI_Get_count(&status, MPI_BYTE, &byteCount);
    Transfer& transfer =
        incoming_.emplace_back(Transfer{status.MPI_SOURCE, status.MPI_TAG, std::string(byteCount, '\0')});
    MPI_Imrecv(transfer.bytes.data(), byteCount, MPI_BYTE, &message, &transfer.request);
    return true;
  }

  std::mutex mutex_;
  std::condition_variable messageQueued_, pollingStopped_;
  std::list<Transfer> sendQueue_;
  bool isFinalizing_ = false, hasStoppedPolling_ = false, hasReportedError_ = false;
  std::vector<int> peers_;  // the ranks that this one exchanges messages with

  // Only the polling thread uses the following members. A list keeps the buffers' addresses stable for MPI.
  std::list<Transfer> outgoing_, incoming_;
  int shutdownMessageCount_ = 0;
  PeerMonitor monitor_;
  std::function<void(const std::exception&)> onFatalError_;
  std::chrono::steady_clock::time_point lastPeerCheck_ = std::chrono::steady_clock::now();
  bool hasLostRank_ = false;
  std::jthread poller_;
};

}  // namespace
}  // namespace quadrille::ranks

void quadrilleInitializeMpi(const quadrille::ranks::MpiOptions& options,
                            std::unique_ptr<quadrille::ranks::MpiNetwork>& network) {
  int provided = 0;
  MPI_Init_thread(nullptr, nullptr, MPI_THREAD_SERIALIZED, &provided);
  if (provided < MPI_THREAD_SERIALIZED)
    throw quadrille::Error("the MPI library does not support MPI_THREAD_SERIALIZED");
  network = std::make_unique<quadrille::ranks::PollingNetwork>(options);
}
