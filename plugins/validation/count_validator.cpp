#include <fmt/core.h>

#include <cstdlib>

#include "quadrille/module.h"
#include "quadrille/pixel/data_directory.h"
#include "quadrille/pixel/products.h"

namespace quadrille::pixel {

class CountValidator : public Sink {
 public:
  void beginJob(const JobContext& job) override {
    if (job.dataDirectory.empty())
      throw ConfigurationError("--data is not set: expected the directory of the expected counts");
    expected_ = readExpectedCounts(job.dataDirectory);
    job_ = job;
  }

  void consume(const Event& event) override {
    const std::int64_t index = *event[fragments_]->index;
    if (index >= std::ssize(expected_))
      throw Error(fmt::format("the expected counts end after {} events", expected_.size()));
    const ExpectedCounts& expected = expected_[index];
    hasRepeated_ = hasRepeated_ || index != event.inputIndex();
    endIndex_ = std::max(endIndex_, index + 1);

    std::string differences = event.status() == 0 ? "" : fmt::format("; status {}", event.status());
    const auto checkCount = [&](const char* name, std::int64_t actualCount, std::int64_t expectedCount,
                                auto isTolerated) {
      if (actualCount != expectedCount && !isTolerated(std::abs(actualCount - expectedCount)))
        differences += fmt::format("; {} {}, expected {}", actualCount, name, expectedCount);
    };
    const auto rejectDifference = [](std::int64_t) { return false; };
    checkCount("modules", *event[digis_]->modules, expected.moduleCount, rejectDifference);
    checkCount("words", *event[digis_]->words, expected.wordCount, rejectDifference);
    checkCount("clusters", event[clusters_].size(), expected.clusterCount, rejectDifference);
    checkCount("candidates", event[candidates_].size(), expected.candidateCount, [&](std::int64_t difference) {
      return double(difference) < candidateTolerance_ * expected.candidateCount;
    });
    checkCount("vertices", event[vertices_].size(), expected.vertexCount,
               [&](std::int64_t difference) { return difference <= vertexTolerance_; });

    ++eventCount_;
    constexpr int kMaxListedFailures = 10;
    if (!differences.empty() && failureCount_++ < kMaxListedFailures)
      failureList_ += fmt::format("\n  event {}:{}", event.inputIndex(), differences.substr(1));
  }

  std::string endJob() override {
    if (failureCount_ > 0)
      throw Error(fmt::format("{} of {} events failed validation{}", failureCount_, eventCount_, failureList_));
    if (eventCount_ == 0 && job_.shardName.empty()) throw Error("no event was validated");
    const RunState& run = *job_.runState;
    const bool hasReachedEnd = hasRepeated_ || (!run.hasReachedTimeLimit && run.committedEventCount != job_.maxEvents);
    const std::int64_t inputSize =
        hasRepeated_ ? job_.source->size().value_or(endIndex_) : job_.firstEvent + run.committedEventCount;
    if (hasReachedEnd && inputSize < std::ssize(expected_)) {
      throw Error(fmt::format("the input has {} events, but {} has expected counts for {}", inputSize,
                              job_.dataDirectory, expected_.size()));
    }
    return fmt::format("All {} events passed validation.\n", eventCount_);
  }

 private:
  HeaderInput<Fragments> fragments_{this};
  HeaderInput<Digis> digis_{this};
  HeaderInput<Clusters> clusters_{this};
  HeaderInput<Candidates> candidates_{this};
  HeaderInput<Vertices> vertices_{this};
  Parameter<double> candidateTolerance_{
      this, "candidate_tolerance", 0.012,
      "exclusive maximum of the relative difference from the expected candidate count", atLeast(0)};
  Parameter<int> vertexTolerance_{this, "vertex_tolerance", 1, "maximum difference from the expected vertex count",
                                  atLeast(0)};

  std::vector<ExpectedCounts> expected_;
  JobContext job_;
  std::int64_t eventCount_ = 0, failureCount_ = 0;
  std::int64_t endIndex_ = 0;  // one past the maximum input index so far
  bool hasRepeated_ = false;
  std::string failureList_;
};

QUADRILLE_MODULE(CountValidator, "Checks each event against the expected counts in the --data directory.");

}  // namespace quadrille::pixel
