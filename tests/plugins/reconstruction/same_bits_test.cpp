// The results are bitwise identical however a job runs.
#include <functional>
#include <set>

#include "pixel_jobs.h"

namespace quadrille::testing {
namespace {

Workflow digestAllProducts(Workflow workflow) {
  workflow.set(
      "workflow.digest=['errors', 'digis', 'clusters', 'hits', 'candidates', 'tracks', 'track_vertices', 'vertices']");
  return workflow;
}

/// `makeJobOptions(backend)` selects the input.
void checkDigestIsInvariant(const Workflow& workflow,
                            const std::function<JobOptions(const std::string&)>& makeJobOptions) {
  const auto expected = runJob(workflow, makeJobOptions("cpu")).digest;
  REQUIRE(expected.has_value());

  for (const std::string& level : getBuiltLevels()) {
    JobOptions options = makeJobOptions("cpu");
    options.level = level;
    INFO(level);
    CHECK(runJob(workflow, options).digest == expected);
  }
  for (const std::string& backend : getBackends()) {
    for (const std::optional<int> batchSize : {std::optional(1), {7}, {}}) {
      for (const std::optional<int> capacity : {std::optional(1), {}}) {
        JobOptions options = makeJobOptions(backend);
        options.batch = batchSize;
        options.initialCapacity = capacity;
        INFO(backend << ", batch size " << batchSize.value_or(0) << ", initial capacity " << capacity.value_or(0));
        CHECK(runJob(workflow, options).digest == expected);
      }
    }
  }
}

TEST_CASE("The digest of simulated events is independent of backend, level, capacity and batch size") {
  const SimulatedSample sample;
  checkDigestIsInvariant(
      digestAllProducts(SimulatedSample::loadWorkflow(GENERATE("standard", "triplets", "quadruplets"))),
      [&](const std::string& backend) { return sample.makeJobOptions(backend); });
}

TEST_CASE("The digest in a detector from a module table is independent of backend, level, capacity and batch size") {
  Workflow workflow = loadBuiltInWorkflow(GENERATE("trackml", "cms-phase2"),
                                          {"source.type=simulation/DigiEvents", "source.events=3", "source.pileup=10"});
  workflow.set("workflow.digest=['...', 'clusters', 'digi_clusters', 'hit_ids', 'candidate_hits', 'track_lengths']");
  checkDigestIsInvariant(workflow, [](const std::string& backend) {
    JobOptions options = makeOptions(backend);
    options.digest = true;
    return options;
  });
}

TEST_CASE("The digest of CMS events is independent of backend, level, capacity and batch size") {
  const auto data = getTestDataDirectory();
  checkDigestIsInvariant(digestAllProducts(loadBuiltInWorkflow("triplets")),
                         [&](const std::string& backend) { return makeCmsOptions(backend, data); });
}

TEST_CASE("The digest is the same in 20 runs with 1 to 16 threads and streams", "[uninstrumented]") {
  const SimulatedSample sample;
  const Workflow workflow = digestAllProducts(SimulatedSample::loadWorkflow("triplets"));
  std::set<std::uint64_t> digests;
  for (const std::string backend : {"cpu", "cuda"}) {
    for (int run = 0; run < 20 && (backend == "cpu" || hasGpu()); ++run) {
      JobOptions options = sample.makeJobOptions(backend);
      options.threadCount = 1 + run % 16;
      options.streamCount = 1 + run * 7 % 16;
      options.batch = 1 + run % 2;
      options.maxEvents = 21;
      digests.insert(runJob(workflow, options).digest.value());
    }
  }
  CHECK(digests.size() == 1);
}

TEST_CASE("The digest is unchanged if any one module runs on the CPU") {
  const SimulatedSample sample;
  const auto computeDigest = [&](const Workflow& workflow, const std::string& backend) {
    JobOptions options = sample.makeJobOptions(backend);
    options.maxEvents = 2;
    return runJob(workflow, options).digest.value();
  };
  const Workflow original = digestAllProducts(SimulatedSample::loadWorkflow("triplets"));
  const std::uint64_t expected = computeDigest(original, "cpu");
  for (const std::string label : {"source", "digis", "clusters", "hits", "candidates", "tracks", "vertices"}) {
    Workflow workflow = original;
    workflow.set(label + ".backend=cpu");
    INFO(label);
    CHECK(computeDigest(workflow, getBackends().back()) == expected);
  }
}

TEST_CASE("A workflow that fits candidates with a different hit table is rejected") {
  const JobOptions options = makeOptions("cpu");
  const Workflow workflow = loadBuiltInWorkflow(
      "triplets", {"other.type=hits/HitFinder", "candidates.inputs.hits=hits", "tracks.inputs.hits=other"});
  CHECK_THROWS_WITH(Job(workflow, options),
                    Catch::Contains("module 'tracks' reads the 'candidates' of 'candidates', but not the 'hits'"));
}

TEST_CASE("The digest of simulated events is independent of the order of the payload words") {
  Workflow workflow = digestAllProducts(SimulatedSample::loadWorkflow("triplets"));
  addCallbackSink<pixel::Tracks>(workflow, [](const Event&, const auto& tracks) { CHECK(tracks.size() > 100); });
  std::set<std::string> files;
  std::set<std::uint64_t> digests;
  for (const char* wordOrder : {"sorted", "detector", "shuffled"}) {
    const SimulatedSample sample(wordOrder);
    files.insert(readFile(sample.getPath()));
    for (const std::string& backend : getBackends())
      digests.insert(runJob(workflow, sample.makeJobOptions(backend)).digest.value());
  }
  CHECK(files.size() == 3);
  CHECK(digests.size() == 1);
}

TEST_CASE("The digest of a CMS event is independent of the order of the payload words") {
  const auto data = getTestDataDirectory();
  Workflow workflow = digestAllProducts(loadBuiltInWorkflow("triplets"));
  std::multiset<std::uint64_t> digests;
  addCallbackSink<pixel::Tracks>(workflow, [&](const Event& event, const auto& tracks) {
    CHECK(tracks.size() > 500);
    digests.insert(event.digest());
  });
  runJob(workflow, makeCmsOptions(GENERATE(from_range(getBackends())), data, "word-order.bin"));
  CHECK(digests.count(*digests.begin()) == 3);
}

TEST_CASE("After the warm-up, a job makes no upstream allocation and no rerun", "[uninstrumented]") {
  const SimulatedSample sample;
  const std::string backend = GENERATE(from_range(getBackends()));
  JobOptions options = sample.makeJobOptions(backend);
  options.transfer = true;
  options.digest = false;
  if (backend != "cuda") options.batch = 2;
  options.streamCount = backend == "cuda" ? std::nullopt : std::optional(1);
  options.warmupEventCount = backend == "cuda" ? 5000 : 42;
  options.maxEvents = backend == "cuda" ? 20001 : 15;
  const JobSummary summary = runJob(SimulatedSample::loadWorkflow("triplets"), options);
  CHECK(summary.upstreamCallCount == 0);
  CHECK(summary.rerunCount == 0);
  CHECK(summary.hostMemory.missCount > 0);
}

}  // namespace
}  // namespace quadrille::testing
