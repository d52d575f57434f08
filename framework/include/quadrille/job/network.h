/// @file
/// The transport between the processes (ranks) of a distributed job. libquadrille_mpi.so implements it.
#pragma once

#include <array>
#include <chrono>
#include <condition_variable>
#include <deque>
#include <functional>
#include <mutex>
#include <optional>
#include <stop_token>
#include <string>

#include "quadrille/portable.h"

namespace quadrille {

/// Thread-safe: `mutex_` guards the message queues.
class QD_EXPORT Network {
 public:
  /// Every rank is a worker, which processes events. Rank 0 is also the coordinator, which has a channel of its own.
  enum class Channel { worker, coordinator };
  static constexpr int kChannelCount = 2;

  struct Message {
    int senderRank;
    std::string bytes;
  };

  /// `size` is the number of ranks. Requires 0 <= `rank` < `size`.
  Network(int rank, int size) : rank_(rank), size_(size) {}
  virtual ~Network();

  int getRank() const { return rank_; }
  int size() const { return size_; }

  /// Sends `bytes` to `channel` of `targetRank` without blocking. Messages from one rank to one channel keep their
  /// order.
  void send(int targetRank, Channel channel, std::string bytes);
  /// Returns the next message of `channel`, or nothing after `timeout` or a stop request on `stopToken`.
  std::optional<Message> receive(Channel channel, std::chrono::milliseconds timeout,
                                 const std::stop_token& stopToken = {});
  /// Returns whether a message is queued in `channel`.
  bool hasMessage(Channel channel);

 protected:
  /// Appends `message` to this rank's `channel`.
  void deliver(Channel channel, Message message);
  /// Ends the job as if `rank` had failed with the message `cause`. Requires `getRank() == 0`.
  void reportLostRank(int rank, const std::string& cause);

 private:
  /// Causes a call of `deliver` on `targetRank`, which is not this rank.
  virtual void transmit(int targetRank, Channel channel, std::string bytes) = 0;

  int rank_, size_;
  std::mutex mutex_;
  std::array<std::condition_variable_any, kChannelCount> messageArrived_;
  std::array<std::deque<Message>, kChannelCount> messageQueues_;
};

/// Calls `body`, which must construct and run one `Job` on `network`. Every rank must call it. If `body` throws on any
/// rank, all ranks end, and this function throws the error on rank 0 only.
QD_EXPORT void runAsRank(Network& network, const std::function<void()>& body);

}  // namespace quadrille
