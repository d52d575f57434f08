#include <algorithm>
#include <cstring>
#include <future>
#include <random>

#include "small_workflows.h"
#include "support/simulated_device.h"

namespace quadrille::testing {
namespace {

void waitForQueue(Queue& queue) {
  const auto done = std::make_shared<std::promise<void>>();
  queue.callWhenDone([done](const std::exception_ptr&) { done->set_value(); });
  done->get_future().wait();
}

TEST_CASE("Sizes are rounded up to bins, except above maxBinBytes") {
  CountingMemory memory;
  CachingAllocator allocator(memory, {.minBinBytes = 256, .maxBinBytes = 16384, .binGrowthFactor = 4});
  const auto [requestedBytes, binBytes] =
      GENERATE(table<std::size_t, std::size_t>({{0, 256}, {256, 256}, {257, 1024}, {5000, 16384}, {16385, 16385}}));
  const Buffer buffer = allocator.allocate(requestedBytes, 0);
  CHECK(memory.allocatedBytes == binBytes);
  CHECK(allocator.getStatistics().liveBytes == binBytes);
  CHECK(allocator.getStatistics().peakRoundingBytes == binBytes - requestedBytes);
}

TEST_CASE("A block is reused only after every queue that used it") {
  SimulatedDevice device;
  const auto writer = device.makeQueue(), reader = device.makeQueue();
  CachingAllocator allocator(device.getDeviceMemory(), {});
  std::vector<Buffer> buffers;
  const auto allocateBlock = [&](const Queue* queue) {
    return buffers.emplace_back(allocator.allocate(1000, 0, queue)).data();
  };

  const std::byte* block = allocateBlock(writer.get());
  buffers[0].recordUse(*writer);
  buffers[0] = {};
  CHECK(allocateBlock(nullptr) != block);
  CHECK(allocateBlock(reader.get()) != block);
  CHECK(allocateBlock(writer.get()) == block);

  buffers.back().recordUse(*writer);
  buffers.back().recordUse(*reader);
  buffers.back() = {};
  CHECK(allocateBlock(writer.get()) != block);
  waitForQueue(*writer);
  CHECK(allocateBlock(nullptr) != block);
  waitForQueue(*reader);
  CHECK(allocateBlock(nullptr) == block);
}

TEST_CASE("The cache respects its limit, and is flushed before an allocation fails") {
  CountingMemory memory;
  memory.limit = 4096;
  {
    CachingAllocator allocator(memory, {.cacheLimit = 2048});
    std::vector<Buffer> buffers(4);
    for (Buffer& buffer : buffers) buffer = allocator.allocate(1024, 0);
    CHECK_THROWS_AS(allocator.allocate(1, 0), OutOfMemory);
    buffers.clear();
    CHECK(memory.allocatedBytes == 2048);
    CHECK(allocator.getStatistics().cachedBytes == 2048);
    CHECK(allocator.allocate(4096, 1));
  }
  CHECK(memory.allocatedBytes == 0);
}

TEST_CASE("A block is never reused while delayed work on any queue accesses it") {
  const unsigned seed = GENERATE(1, 2, 3);
  SimulatedDevice device(seed);
  std::atomic<int> corruptedCount = 0;
  const std::array queues{device.makeQueue(), device.makeQueue(), device.makeQueue()};
  CachingAllocator allocator(device.getDeviceMemory(), {.cacheLimit = seed == 3 ? 8192 : 1 << 20});
  std::minstd_rand random(seed);

  for (int iteration = 0; iteration < 2000; ++iteration) {
    Queue& queue = *queues[random() % queues.size()];
    const std::size_t bytes = 1 + random() % 3000;
    const bool hostWrites = random() % 2 == 0;
    const Buffer buffer = allocator.allocate(bytes, 0, hostWrites ? nullptr : &queue);
    std::byte* data = buffer.data();
    if (hostWrites) {
      std::memset(data, iteration % 256, bytes);
    } else {
      queue.fill(data, iteration % 256, bytes);
    }
    queue.run("check", [=, &corruptedCount] {
      corruptedCount += int(std::count(data, data + bytes, std::byte(iteration % 256)) != long(bytes));
    });
    buffer.recordUse(queue);
    if (random() % 8 == 0) queue.callWhenDone([](const std::exception_ptr&) {});
    if (random() % 50 == 0) waitForQueue(queue);
  }
  for (const auto& queue : queues) waitForQueue(*queue);
  CHECK(corruptedCount == 0);
  CHECK(allocator.getStatistics().hitCount > 100);
}

TEST_CASE("A product is freed after its last reader") {
  const auto measurePeakBytes = [](int moduleCount) {
    Workflow workflow = parseWorkflow(kSourceOnly, {"source.max_rows=100000", "offset.type=testing/LoadOffset"});
    for (int m = 0; m < moduleCount; ++m) {
      const std::string label = "m" + std::to_string(m);
      workflow.set(label + ".type=testing/Shift");
      workflow.set(label + ".inputs.numbers=" + (m == 0 ? "source" : "m" + std::to_string(m - 1)));
    }
    JobOptions options = makeOptions("simulated");
    options.streamCount = 1;
    options.batch = 4;
    options.maxEvents = 4;
    return runJob(workflow, options).deviceMemory.peakBytes;
  };
  CHECK(measurePeakBytes(10) == measurePeakBytes(2));
}

}  // namespace
}  // namespace quadrille::testing
