// The pixel job on a device whose memory is mostly used by other processes.
#include <mutex>

#include "data_directory_fixture.h"
#include "job_result.h"

namespace quadrille::testing {
namespace {

constexpr std::size_t kMib = std::size_t(1) << 20U;

/// Wraps a device, and limits its memory to `bytes`.
class MemoryLimitedDevice : public Device, public Upstream {
 public:
  MemoryLimitedDevice(std::shared_ptr<Device> device, std::size_t bytes)
      : device_(std::move(device)), freeBytes_(bytes) {}

  std::string getBackend() const override { return device_->getBackend(); }
  std::string getDescription() const override { return device_->getDescription(); }
  Upstream& getDeviceMemory() override { return *this; }
  Upstream& getHostMemory() override { return device_->getHostMemory(); }
  std::unique_ptr<Queue> makeQueue() override { return device_->makeQueue(); }
  std::unique_ptr<DeviceEvent> makeEvent() override { return device_->makeEvent(); }

  void* allocate(std::size_t bytes) override {
    const std::scoped_lock lock(mutex_);
    void* block = bytes <= freeBytes_ ? device_->getDeviceMemory().allocate(bytes) : nullptr;
    if (block != nullptr) freeBytes_ -= sizes_[block] = bytes;
    return block;
  }
  void release(void* block) noexcept override {
    const std::scoped_lock lock(mutex_);
    freeBytes_ += sizes_.extract(block).mapped();
    device_->getDeviceMemory().release(block);
  }
  std::string getName() const override { return "limited device memory"; }
  std::size_t getDefaultCacheLimit() const override { return device_->getDeviceMemory().getDefaultCacheLimit(); }

 private:
  std::shared_ptr<Device> device_;
  std::mutex mutex_;
  std::size_t freeBytes_;
  std::map<void*, std::size_t> sizes_;
};

TEST_CASE_METHOD(DataDirectoryFixture,
                 "Batches that exceed the device memory are split, with identical results and output", "[command]") {
  std::vector<FedEvent> events(24);
  for (int index = 0; index < 24; ++index) events[index] = simulateEvent(index, index % 7 == 3 ? 40 : 4);
  events[5].push_back(events[5].front());
  events[9].push_back({0, std::string(kMib, 'x')});
  setEvents(events);
  const std::string backend =
      GENERATE(filter([](const auto& name) { return name != "cpu"; }, from_range(getBackends())));
  const auto runWithMemoryLimit = [&](std::size_t bytes) {
    JobOptions options = makeOptions(backend);
    options.device = std::make_shared<MemoryLimitedDevice>(options.device ? options.device : openCudaDevice(), bytes);
    options.dataDirectory = data;
    options.output = directory / std::to_string(bytes);
    options.batch = 12;
    options.streamCount = 2;
    return reconstruct(makeCheckedWorkflow({"output.type=output/Writer", "source.max_event_bytes=1e6"}), options);
  };

  const JobResult unlimited = runWithMemoryLimit(4096 * kMib);
  CHECK(unlimited.summary.outOfMemoryCount == 0);
  CHECK(unlimited.events.at(9).status == 100);
  for (const std::size_t bytes : {40 * kMib, 24 * kMib}) {
    const JobResult limited = runWithMemoryLimit(bytes);
    CHECK(limited.summary.outOfMemoryCount > 0);
    CHECK(limited.events == unlimited.events);
    CHECK(limited.summary.digest == unlimited.summary.digest);
    CHECK(limited.getErrorCounts() == unlimited.getErrorCounts());
    CHECK(
        runQuadrille({"compare", directory / std::to_string(bytes), directory / std::to_string(4096 * kMib)}).status ==
        0);
  }
  CHECK_THROWS_WITH(runWithMemoryLimit(10 * kMib), Contains("out of limited device memory"));
}

/// Allocates all of `memory` except for `freeBytes` bytes.
std::vector<std::shared_ptr<void>> occupyMemory(Upstream& memory, std::size_t freeBytes) {
  const auto allocateBlock = [&](std::size_t bytes) {
    return std::shared_ptr<void>(memory.allocate(bytes), [&](void* block) { memory.release(block); });
  };
  const std::shared_ptr<void> reservedBlock = allocateBlock(freeBytes);
  REQUIRE(reservedBlock);
  std::vector<std::shared_ptr<void>> blocks;
  for (std::size_t bytes = 65536 * kMib; bytes >= 2 * kMib; bytes /= 2) {
    while (std::shared_ptr<void> block = allocateBlock(bytes)) blocks.push_back(block);
  }
  return blocks;
}

// Hidden, because no other process can use the GPU while it runs.
TEST_CASE_METHOD(DataDirectoryFixture,
                 "A job uses the GPU memory that another process leaves free, or reports that it is insufficient",
                 "[.][exclusive-gpu][command][uninstrumented]") {
  setEvents({simulateEvent(0, 50), simulateEvent(1, 50), simulateEvent(2, 50)});
  const Arguments arguments{"--backend", "cuda", "--maxEvents", "3000", "--batch", "256", "--transfer", "--digest"};
  const std::string expected = computeDigest({arguments.begin(), arguments.end() - 1});
  const std::shared_ptr<Device> gpu = openCudaDevice();
  int splitCount = 0, failureCount = 0;
  for (const std::size_t mib : {64, 640, 768, 1536}) {
    const auto occupiedBlocks = occupyMemory(gpu->getDeviceMemory(), mib * kMib);
    const CommandResult result = run(arguments);
    WARN("With " << mib << " MiB free: " << result.err
                 << result.out.substr(std::min(result.out.find("Digest"), result.out.size())));
    if (result.status == 0) {
      CHECK_THAT(result.out, Contains(expected));
      splitCount += int(result.err.contains("Out of memory"));
    } else {
      checkFailure(result, 1, "memory");
      ++failureCount;
    }
  }
  CHECK(splitCount > 0);
  CHECK(failureCount > 0);
}

}  // namespace
}  // namespace quadrille::testing
