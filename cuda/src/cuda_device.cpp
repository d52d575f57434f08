// A GPU as a device, and the entry points by which the framework opens it.
#include <fmt/core.h>

#include <array>
#include <mutex>

#include "cuda_queue.h"
#include "quadrille/backend/host_device.h"
#include "quadrille/backend/selectable_device.h"
#include "quadrille/core/cpu_affinity.h"
#include "quadrille/cuda/check.h"
#include "table_kernels.h"

namespace quadrille::cuda {
namespace {

thread_local bool threadHasSelectedGpu = false;

cudaError_t selectGpu(int index) {
  threadHasSelectedGpu = true;
  return cudaSetDevice(index);
}

/// For calls that work with any GPU. A new thread would otherwise open GPU 0, which the job may not be using.
void selectGpuIfNoneSelected(int index) {
  if (!threadHasSelectedGpu) selectGpu(index);
}

int countGpus() {
  int driverVersion = 0, count = 0;
  cudaDriverGetVersion(&driverVersion);
  if (driverVersion == 0) throw Error("no NVIDIA driver is installed");
  if (const cudaError_t status = cudaGetDeviceCount(&count); status != cudaSuccess) {
    throw Error(cudaGetErrorString(status));
  }
  return count;
}

/// Returns `block`, or null if `status` reports exhausted memory. Throws for any other failure of `action`.
void* checkAllocation(cudaError_t status, void* block, const char* action) {
  if (status == cudaErrorMemoryAllocation) {
    cudaGetLastError();  // clears the error, which the next launch would otherwise report
    return nullptr;
  }
  checkCuda(status, action);
  return block;
}

class DeviceMemory : public Upstream {
 public:
  explicit DeviceMemory(int index) : index_(index) {}

  void* allocate(std::size_t bytes) override {
    static std::mutex mutex;
    const std::scoped_lock lock(mutex);
    // The driver needs memory for the kernels that it loads lazily, and a failed load cannot be retried.
    constexpr std::size_t kDriverReserveBytes = std::size_t(16) << 20U;
    if (queryFreeBytes() >= bytes + kDriverReserveBytes) return tryAllocate(bytes);

    // A GPU that shares the host's memory counts the page cache as used, so only an attempt shows what fits.
    void* reserve = tryAllocate(kDriverReserveBytes);
    void* block = reserve != nullptr ? tryAllocate(bytes) : nullptr;
    cudaFree(reserve);
    return block;
  }
  void release(void* block) noexcept override {
    selectGpuIfNoneSelected(index_);
    cudaFree(block);
  }
  std::string getName() const override { return "GPU memory"; }
  std::size_t getDefaultCacheLimit() const override { return queryFreeBytes() / 5 * 4; }

 private:
  static void* tryAllocate(std::size_t bytes) {
    void* block = nullptr;
    const cudaError_t status = cudaMalloc(&block, bytes);
    return checkAllocation(status, block, "cudaMalloc");
  }

  /// Also selects the GPU.
  std::size_t queryFreeBytes() const {
    std::size_t freeBytes = 0, totalBytes = 0;
    checkCuda(selectGpu(index_), "cudaSetDevice");
    checkCuda(cudaMemGetInfo(&freeBytes, &totalBytes), "cudaMemGetInfo");
    return freeBytes;
  }

  int index_;
};

class PinnedMemory : public Upstream {
 public:
  explicit PinnedMemory(int index) : index_(index) {}

  void* allocate(std::size_t bytes) override {
    selectGpuIfNoneSelected(index_);
    void* block = nullptr;
    const cudaError_t status = cudaHostAlloc(&block, bytes + kVectorSlack, cudaHostAllocPortable | cudaHostAllocMapped);
    return checkAllocation(status, block, "cudaHostAlloc");
  }
  void release(void* block) noexcept override {
    selectGpuIfNoneSelected(index_);
    cudaFreeHost(block);
  }
  std::string getName() const override { return "pinned host memory"; }
  std::size_t getDefaultCacheLimit() const override { return PageableMemory().getDefaultCacheLimit() / 2; }

 private:
  int index_;
};

std::string formatVersion(int version) { return fmt::format("{}.{}", version / 1000, version % 1000 / 10); }

class CudaDevice : public SelectableDevice, public NumaAwareDevice {
 public:
  explicit CudaDevice(int index) : index_(index), memory_(index), pinned_(index) {
    const int count = countGpus();
    int driverVersion = 0, runtimeVersion = 0;
    checkCuda(selectGpu(index), "cudaSetDevice");
    checkCuda(cudaDriverGetVersion(&driverVersion), "cudaDriverGetVersion");
    checkCuda(cudaRuntimeGetVersion(&runtimeVersion), "cudaRuntimeGetVersion");
    cudaDeviceProp properties{};
    checkCuda(cudaGetDeviceProperties(&properties, index), "cudaGetDeviceProperties");
    description_ = fmt::format("GPU {} of {}, {} (sm_{}{}, {} MiB; driver {}, runtime {})", index, count,
                               properties.name, properties.major, properties.minor, properties.totalGlobalMem >> 20U,
                               formatVersion(driverVersion), formatVersion(runtimeVersion));
    if (const cudaError_t status = loadTableKernels(); status != cudaSuccess) {
      cudaGetLastError();  // clears the error, which a launch on another GPU would otherwise report
      const bool isCodeMissing = status == cudaErrorNoKernelImageForDevice || status == cudaErrorInvalidDeviceFunction;
      const std::string advice =
          fmt::format("; build with -DCMAKE_CUDA_ARCHITECTURES={}{}", properties.major, properties.minor);
      throw Error(fmt::format("{}: {}{}", description_, cudaGetErrorString(status), isCodeMissing ? advice : ""));
    }
  }

  std::string getBackend() const override { return "cuda"; }
  std::string getDescription() const override { return description_; }
  Upstream& getDeviceMemory() override { return memory_; }
  Upstream& getHostMemory() override { return pinned_; }
  std::unique_ptr<Queue> makeQueue() override {
    select();
    return std::make_unique<CudaQueue>(index_);
  }
  std::unique_ptr<DeviceEvent> makeEvent() override {
    select();
    return std::make_unique<CudaEvent>();
  }
  void select() const noexcept override { selectGpu(index_); }
  Cpus getLocalCpus() const override {
    std::array<char, 32> address{};
    checkCuda(cudaDeviceGetPCIBusId(address.data(), int(address.size()), index_), "cudaDeviceGetPCIBusId");
    return getPciDeviceCpus(address.data());
  }

 private:
  int index_;
  std::string description_;
  DeviceMemory memory_;
  PinnedMemory pinned_;
};

}  // namespace
}  // namespace quadrille::cuda

extern "C" QD_EXPORT int quadrilleCountCudaDevices() { return quadrille::cuda::countGpus(); }

extern "C" QD_EXPORT quadrille::Device* quadrilleOpenCudaDevice(int index) {
  return new quadrille::cuda::CudaDevice(index);
}
