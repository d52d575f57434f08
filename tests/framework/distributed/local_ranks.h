// Runs the ranks of a job as threads of the test process.
#pragma once

#include <deque>
#include <thread>

#include "quadrille/job/network.h"
#include "support/jobs.h"

namespace quadrille::testing {

struct RankSetup {
  Workflow workflow;
  JobOptions options;
};

/// Returns the summary of rank 0, or throws its error.
inline JobSummary runRanks(std::vector<RankSetup> ranks) {
  class LocalNetwork : public Network {
   public:
    LocalNetwork(int rank, int rankCount, std::deque<LocalNetwork>& networks)
        : Network(rank, rankCount), networks_(networks) {}

   private:
    void transmit(int targetRank, Channel channel, std::string bytes) override {
      networks_[targetRank].deliver(channel, {getRank(), std::move(bytes)});
    }
    std::deque<LocalNetwork>& networks_;
  };

  const int rankCount = int(ranks.size());
  std::deque<LocalNetwork> networks;
  for (int rank = 0; rank < rankCount; ++rank)
    ranks[rank].options.network = &networks.emplace_back(rank, rankCount, networks);
  std::vector<JobSummary> summaries(rankCount);
  const auto runRank = [&](int rank) {
    runAsRank(networks[rank], [&] { summaries[rank] = runJob(ranks[rank].workflow, ranks[rank].options); });
  };
  std::vector<std::jthread> threads;
  for (int rank = 1; rank < rankCount; ++rank) threads.emplace_back(runRank, rank);
  runRank(0);
  return summaries[0];
}

}  // namespace quadrille::testing
