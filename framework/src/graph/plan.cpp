#include "plan.h"

#include <algorithm>
#include <boost/dynamic_bitset.hpp>
#include <set>

namespace quadrille {
namespace {

class StepBuilder {
 public:
  explicit StepBuilder(std::vector<Step>& steps) : steps_(steps) {}

  int add(Step::Kind kind, int subject, bool onDevice, std::set<int> prerequisiteCount) {
    const int index = int(steps_.size());
    const int queue = onDevice ? assignQueue(prerequisiteCount, index) : -1;
    Step step{.kind = kind, .subject = subject, .queue = queue, .prerequisiteCount = int(prerequisiteCount.size())};

    for (const int predecessorIndex : prerequisiteCount) {
      Step& predecessor = steps_[predecessorIndex];
      const bool needsResult = predecessor.kind == Step::Kind::produce && predecessor.getMemorySpace() == kDevice &&
                               !onDevice && kind != Step::Kind::finish;
      (needsResult ? predecessor.afterDone : predecessor.afterQueued).push_back(index);
      if (onDevice && predecessor.getMemorySpace() == kDevice && predecessor.queue != queue &&
          awaited_.emplace(queue, predecessorIndex).second) {
        step.waitsFor.push_back(predecessorIndex);
        predecessor.isWaitedFor = true;
      }
    }
    steps_.push_back(step);
    ancestors_.push_back(addAncestors(prerequisiteCount));
    return index;
  }

  int getQueueCount() const { return int(lastOnQueue_.size()); }

 private:
  /// Each queue has a thread, and costs several driver calls in every batch.
  static constexpr int kMaxQueueCount = 8;

  /// Returns the set of `steps` and their ancestors, with one bit for each step added so far.
  boost::dynamic_bitset<> addAncestors(const std::set<int>& steps) const {
    boost::dynamic_bitset<> allSteps(steps_.size());
    for (const int step : steps) {
      boost::dynamic_bitset<> ancestors = ancestors_[step];
      ancestors.resize(allSteps.size());
      (allSteps |= ancestors).set(step);
    }
    return allSteps;
  }

  /// Returns a queue whose last step is an ancestor of `step`, or else a new queue. If there are `kMaxQueueCount`
  /// queues, it takes the least recently used one, and adds that queue's last step to `prerequisiteCount`.
  int assignQueue(std::set<int>& prerequisiteCount, int step) {
    const boost::dynamic_bitset<> ancestors = addAncestors(prerequisiteCount);
    auto queue = std::ranges::find_if(lastOnQueue_, [&](int last) { return ancestors.test(last); });
    if (queue == lastOnQueue_.end() && getQueueCount() < kMaxQueueCount) {
      queue = lastOnQueue_.emplace(queue);
    } else if (queue == lastOnQueue_.end()) {
      queue = std::ranges::min_element(lastOnQueue_);
      prerequisiteCount.insert(*queue);
    }
    *queue = step;
    return int(queue - lastOnQueue_.begin());
  }

  std::vector<Step>& steps_;
  std::vector<boost::dynamic_bitset<>> ancestors_;
  std::vector<int> lastOnQueue_;
  std::set<std::pair<int, int>> awaited_;  // pairs of a queue and a step that it already waits for
};

}  // namespace

Plan::Plan(const Graph& graph, bool hasDevice) : referenceCounts(graph.products().size()) {
  StepBuilder builder(steps);
  const int start = builder.add(Step::Kind::start, -1, hasDevice, {});
  std::vector<PerMemorySpace<int>> providerSteps(graph.products().size(), {-1, -1});

  for (const int moduleIndex : graph.order()) {
    const GraphModule& module = graph.modules()[moduleIndex];
    if (module.as<Producer>() == nullptr) continue;
    const MemorySpace memorySpace = module.onDevice ? kDevice : kHost;

    std::set<int> prerequisiteCount{start};
    for (const int product : module.reads) {
      auto& provider = providerSteps[product];
      if (provider[memorySpace] < 0) {
        provider[memorySpace] = builder.add(Step::Kind::upload, product, true, {start, provider[kHost]});
        ++referenceCounts[product][kHost];
      }
      prerequisiteCount.insert(provider[memorySpace]);
      ++referenceCounts[product][memorySpace];
    }

    const int step = builder.add(Step::Kind::produce, moduleIndex, module.onDevice, prerequisiteCount);
    for (const int product : module.makes) {
      providerSteps[product][kHost] = providerSteps[product][memorySpace] = step;
      ++referenceCounts[product][memorySpace];
      if (graph.products()[product].keptOnHost) ++referenceCounts[product][kHost];
    }
  }

  std::set<int> allSteps;
  for (int step = 0; step < int(steps.size()); ++step) allSteps.insert(step);
  builder.add(Step::Kind::finish, -1, false, allSteps);
  queueCount = builder.getQueueCount();
}

}  // namespace quadrille
