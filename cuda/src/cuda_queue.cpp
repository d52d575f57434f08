#include "cuda_queue.h"

#include <chrono>
#include <utility>

#include "quadrille/cuda/check.h"
#include "table_kernels.h"

namespace quadrille::cuda {

CudaEvent::CudaEvent(unsigned flags) {
  checkCuda(cudaEventCreateWithFlags(&event_, flags | unsigned(cudaEventDisableTiming)), "cudaEventCreate");
}

CudaEvent::~CudaEvent() { cudaEventDestroy(event_); }

CudaQueue::CudaQueue(int device) : device_(device) {
  checkCuda(cudaStreamCreateWithFlags(&stream_, cudaStreamNonBlocking), "cudaStreamCreate");
  completionThread_ = std::jthread([this](const std::stop_token& stopToken) { runCompletions(stopToken); });
}

CudaQueue::~CudaQueue() {
  completionThread_ = {};
  cudaStreamDestroy(stream_);
}

void CudaQueue::copy(void* to, const void* from, std::size_t bytes) {
  checkCuda(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault, stream_), "a copy");
}

void CudaQueue::fill(void* to, std::uint8_t byte, std::size_t bytes) {
  checkCuda(cudaMemsetAsync(to, byte, bytes, stream_), "a fill");
}

void CudaQueue::run(const char* name, std::function<void()> /*kernel*/) {
  throw Error(std::string("the kernel '") + name + "' was not compiled with nvcc, so it cannot run on a GPU");
}

void CudaQueue::download(const TableLayout& to, const TableLayout& from, const int* overflow) {
  launchDownload(stream_, to, from, overflow);
}

void CudaQueue::digest(const TableLayout& table, std::uint64_t* sums, const int* overflow) {
  launchDigest(stream_, table, sums, overflow);
}

void CudaQueue::mergeMask(std::uint32_t* to, const std::uint32_t* from, int eventCount) {
  launchMergeMask(stream_, to, from, eventCount);
}

void CudaQueue::record(DeviceEvent& event) {
  checkCuda(cudaEventRecord(dynamic_cast<CudaEvent&>(event).getHandle(), stream_), "cudaEventRecord");
}

void CudaQueue::waitFor(const DeviceEvent& event) {
  checkCuda(cudaStreamWaitEvent(stream_, dynamic_cast<const CudaEvent&>(event).getHandle()), "cudaStreamWaitEvent");
}

bool CudaQueue::spinUntilIdle() {
  constexpr std::chrono::microseconds kSpinTimeout{400};
  // After a timeout the next batches will probably time out too, and spinning would only occupy a core.
  constexpr int kSkipCountAfterTimeout = 16;
  if (spinSkipCount_ > 0) {
    --spinSkipCount_;
    return false;
  }
  const auto deadline = std::chrono::steady_clock::now() + kSpinTimeout;
  cudaError_t status = cudaStreamQuery(stream_);
  while (status == cudaErrorNotReady && std::chrono::steady_clock::now() < deadline) status = cudaStreamQuery(stream_);
  if (status != cudaSuccess) spinSkipCount_ = kSkipCountAfterTimeout;
  return status == cudaSuccess;
}

void CudaQueue::enqueueCompletion(Completion completion) {
  // Earlier completions must come first.
  if (std::exchange(isSpinWaitAllowed_, false) && pendingCount_ == 0 && spinUntilIdle()) return completion(nullptr);
  ++pendingCount_;
  const std::scoped_lock lock(mutex_);
  PendingCompletion& pending =
      pendingCompletions_.emplace_back(PendingCompletion{nullptr, nullptr, std::move(completion)});
  try {
    if (freeEvents_.empty()) freeEvents_.push_back(std::make_unique<CudaEvent>(cudaEventBlockingSync));
    record(*freeEvents_.back());
    pending.event = std::move(freeEvents_.back());
    freeEvents_.pop_back();
  } catch (const Error&) {
    pending.error = std::current_exception();
  }
  completionAdded_.notify_one();
}

void CudaQueue::runCompletions(const std::stop_token& stopToken) {
  cudaSetDevice(device_);
  std::unique_lock lock(mutex_);
  while (completionAdded_.wait(lock, stopToken, [&] { return !pendingCompletions_.empty(); })) {
    PendingCompletion pending = std::move(pendingCompletions_.front());
    pendingCompletions_.pop_front();
    lock.unlock();
    try {
      checkCuda(pending.event ? cudaEventSynchronize(pending.event->getHandle()) : cudaStreamSynchronize(stream_),
                "a kernel or copy");
    } catch (const Error&) {
      pending.error = std::current_exception();
    }
    pending.completion(pending.error);
    --pendingCount_;
    lock.lock();
    if (pending.event) freeEvents_.push_back(std::move(pending.event));
  }
}

}  // namespace quadrille::cuda
