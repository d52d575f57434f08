#include "quadrille/job/network.h"

#include "messages.h"

namespace quadrille {

Network::~Network() = default;

void Network::send(int targetRank, Channel channel, std::string bytes) {
  if (targetRank == rank_) {
    deliver(channel, {rank_, std::move(bytes)});
  } else {
    transmit(targetRank, channel, std::move(bytes));
  }
}

std::optional<Network::Message> Network::receive(Channel channel, std::chrono::milliseconds timeout,
                                                 const std::stop_token& stopToken) {
  std::deque<Message>& messages = messageQueues_[int(channel)];
  std::unique_lock lock(mutex_);
  if (!messageArrived_[int(channel)].wait_for(lock, stopToken, timeout, [&] { return !messages.empty(); }))
    return std::nullopt;
  Message message = std::move(messages.front());
  messages.pop_front();
  return message;
}

void Network::reportLostRank(int rank, const std::string& cause) {
  deliver(Channel::coordinator, {rank, wire::pack(CoordinatorMessage::failure, FailureKind::error, cause)});
}

bool Network::hasMessage(Channel channel) {
  const std::scoped_lock lock(mutex_);
  return !messageQueues_[int(channel)].empty();
}

void Network::deliver(Channel channel, Message message) {
  const std::scoped_lock lock(mutex_);
  messageQueues_[int(channel)].push_back(std::move(message));
  messageArrived_[int(channel)].notify_one();
}

void runAsRank(Network& network, const std::function<void()>& body) {
  if (network.getRank() != kCoordinatorRank) return runAndSendErrors(network, body);
  try {
    body();
  } catch (...) {
    sendToAllWorkers(network, WorkerMessage::stop);
    throw;
  }
}

}  // namespace quadrille
