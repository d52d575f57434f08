// The NUMA placement of a job's threads and buffers, and the memory budget of its modules.
#include <mutex>
#include <set>

#include "quadrille/core/cpu_affinity.h"
#include "quadrille/host_source.h"
#include "small_workflows.h"
#include "support/simulated_device.h"
#include "support/skip.h"

namespace quadrille::testing {
namespace {

TEST_CASE("A list of processors is parsed in the format of Linux") {
  CHECK(parseCpuList("0-2,8,10-11") == Cpus{0, 1, 2, 8, 10, 11});
  CHECK(parseCpuList("7") == Cpus{7});
  for (const char* invalidList : {"", "a", "1-", "3-1", "2,1", "-1", "1,", "1;2", "0-99999999"})
    CHECK(parseCpuList(invalidList).empty());
}

/// Each logical device that is made from it is local to the next of `cpus`, round-robin.
class NumaTestDevice : public SimulatedDevice, public NumaAwareDevice {
 public:
  struct Pinned : CountingMemory {
    void* allocate(std::size_t bytes) override {
      const std::scoped_lock lock(mutex);
      allocationAffinities.insert(getThreadCpus());
      return CountingMemory::allocate(bytes);
    }
    std::mutex mutex;
    std::set<Cpus> allocationAffinities;
  };

  explicit NumaTestDevice(Cpus cpus) : cpus_(std::move(cpus)) {}
  Cpus getLocalCpus() const override { return {cpus_[queryCount_++ % cpus_.size()]}; }
  Pinned& getHostMemory() override { return pinned_; }

 private:
  Cpus cpus_;
  mutable std::size_t queryCount_ = 0;
  Pinned pinned_;
};

struct AffinityProbe : Analyser {
  AffinityProbe(std::set<Cpus>& affinities, std::mutex& mutex) : affinities(affinities), mutex(mutex) {}
  void analyse(const Event& /*event*/) const override {
    const std::scoped_lock lock(mutex);
    affinities.insert(getThreadCpus());
  }
  std::set<Cpus>& affinities;
  std::mutex& mutex;
};

TEST_CASE("Threads and pinned buffers are on their device's node, unless it has too few processors") {
  const Cpus allCpus = getThreadCpus();
  if (allCpus.size() < 2) skipTest("two processors are required");
  const auto [localCpus, threadCount, isBound] = GENERATE_COPY(table<Cpus, int, bool>({
      {{allCpus[1]}, 1, true},
      {{allCpus[0], allCpus[1]}, 2, true},
      {{allCpus[1]}, 2, false},
      {{allCpus[0], allCpus[1]}, 1, false},
  }));
  const auto device = std::make_shared<NumaTestDevice>(localCpus);
  JobOptions options = makeOptions("simulated");
  options.device = device;
  options.devices = {0, 0};
  options.threadCount = threadCount;
  options.batch = 1;
  options.maxEvents = 2000;
  std::set<Cpus> threadAffinities, nodes;
  std::mutex mutex;
  Workflow workflow = parseWorkflow(kDiamond);
  workflow.add("probe", [&] { return std::make_unique<AffinityProbe>(threadAffinities, mutex); });
  runJob(workflow, options);

  for (const int cpu : localCpus) nodes.insert({cpu});
  CHECK(device->getHostMemory().allocationAffinities == nodes);
  CHECK(threadAffinities == (isBound ? nodes : std::set{allCpus}));
  CHECK(getThreadCpus() == allCpus);
}

TEST_CASE("A stream's memory budget accounts for the streams and jobs on its own GPU") {
  struct MemoryBudgetProbe : Producer {
    explicit MemoryBudgetProbe(std::size_t& budgetBytes) : budgetBytes(budgetBytes) {}
    void beginJob(const JobContext& job) override { budgetBytes = job.memoryPerStream; }
    void produce(Batch& /*batch*/) const override {}
    std::size_t& budgetBytes;
  };
  const auto [devices, streamCount, jobCount, sharingStreamCount] = GENERATE(table<std::vector<int>, int, int, int>({
      {{}, 6, 1, 6},
      {{0, 1}, 6, 1, 3},
      {{0, 1}, 7, 1, 4},
      {{0, 0, 1}, 6, 1, 4},
      {{0}, 6, 2, 12},
  }));
  JobOptions options = makeOptions("simulated");
  options.devices = devices;
  options.streamCount = streamCount;
  options.jobsOnDevice = jobCount;
  std::size_t budgetBytes = 0;
  Workflow workflow = parseWorkflow(kSourceOnly);
  workflow.add("probe", [&] { return std::make_unique<MemoryBudgetProbe>(budgetBytes); });
  const Job job(workflow, options);
  CHECK(budgetBytes == options.device->getDeviceMemory().getDefaultCacheLimit() / sharingStreamCount);
}

TEST_CASE("A source that reads no input files rejects JobOptions::inputs") {
  struct StubSource : HostSource {
    std::int64_t events() const override { return 1; }
    void read(std::int64_t /*index*/, Event& /*event*/) const override {}
  };
  Workflow stubWorkflow;
  stubWorkflow.add("source", [] { return std::make_unique<StubSource>(); });
  JobOptions options = makeOptions("cpu");
  options.inputs = {"events.txt"};
  for (const Workflow& workflow :
       {stubWorkflow, parseWorkflow(kSourceOnly), parseWorkflow("source.type = 'simulation/Events'")}) {
    CHECK_THROWS_WITH(runJob(workflow, options), Catch::Contains("takes no JobOptions::inputs"));
  }
}

}  // namespace
}  // namespace quadrille::testing
