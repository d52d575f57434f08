// Detection of ranks that have stopped responding.
#pragma once

#include <algorithm>
#include <map>
#include <optional>

namespace quadrille::ranks {

/// Finds the peers of a rank that have stopped sending. Times are in seconds.
class PeerMonitor {
 public:
  /// Requires `timeout > 0`.
  explicit PeerMonitor(double timeout) : timeout_(timeout) {}

  double getTimeout() const { return timeout_; }
  /// Returns the interval at which a peer must send a message.
  double getHeartbeatInterval() const { return std::min(1.0, timeout_ / 4); }

  /// Starts the timeout of the rank `peer`.
  void addPeer(int peer) { lastMessageTimes_[peer] = now_; }
  /// Stops monitoring `peer`.
  void removePeer(int peer) { lastMessageTimes_.erase(peer); }
  /// Restarts the timeout of `peer`, if it is monitored.
  void recordMessage(int peer) {
    if (const auto entry = lastMessageTimes_.find(peer); entry != lastMessageTimes_.end()) entry->second = now_;
  }

  /// Advances the clock by `elapsed`, and returns a peer whose timeout has expired. `elapsed` is capped at the
  /// heartbeat
  /// interval: a longer step means that this process did not run, as when a batch system suspends the entire job.
  std::optional<int> advance(double elapsed) {
    now_ += std::min(elapsed, getHeartbeatInterval());
    const auto expired =
        std::ranges::find_if(lastMessageTimes_, [&](const auto& entry) { return now_ - entry.second > timeout_; });
    return expired == lastMessageTimes_.end() ? std::nullopt : std::optional(expired->first);
  }

 private:
  double timeout_, now_ = 0;
  std::map<int, double> lastMessageTimes_;
};

}  // namespace quadrille::ranks
