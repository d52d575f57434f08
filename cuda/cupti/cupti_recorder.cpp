// Records kernels, copies and calls of the CUDA runtime with CUPTI's activity interface.
#include <cuda_runtime_api.h>
#include <cupti.h>

#include <atomic>
#include <cstdlib>
#include <limits>
#include <mutex>
#include <tuple>
#include <unordered_map>

#include "quadrille/backend/gpu_recorder.h"
#include "quadrille/core/error.h"
#include "quadrille/core/name_table.h"

namespace quadrille::trace {
namespace {

constexpr std::size_t kBufferBytes = std::size_t(8) << 20U;
constexpr CUpti_ActivityKind kActivityKinds[] = {CUPTI_ACTIVITY_KIND_RUNTIME, CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL,
                                                 CUPTI_ACTIVITY_KIND_MEMCPY, CUPTI_ACTIVITY_KIND_MEMSET};
/// The parameter structs of all but the first have the same initial members.
constexpr CUpti_CallbackId kLaunchCallbacks[] = {
    CUPTI_RUNTIME_TRACE_CBID_cudaLaunchKernelExC_v11060,
    CUPTI_RUNTIME_TRACE_CBID_cudaLaunchKernel_v7000,
#if CUDA_VERSION >= 13000
    CUPTI_RUNTIME_TRACE_CBID___cudaLaunchKernel_v13000,
#endif
};

void checkCupti(CUptiResult status) {
  if (status == CUPTI_SUCCESS) return;
  const char* text = "an unknown error";
  cuptiGetResultString(status, &text);
  throw Error(std::string("CUPTI failed with ") + text);
}

/// Returns the name without its version: "cudaMalloc" for CUPTI's "cudaMalloc_v3020".
std::string_view getApiCallName(CUpti_CallbackId id) {
  const char* text = "unknown";
  cuptiGetCallbackName(CUPTI_CB_DOMAIN_RUNTIME_API, id, &text);
  const std::string_view name = text;
  return name.substr(0, name.rfind("_v"));
}

const char* getCopyName(int kind) {
  switch (kind) {
    case CUPTI_ACTIVITY_MEMCPY_KIND_HTOD:
      return "host to device";
    case CUPTI_ACTIVITY_MEMCPY_KIND_DTOH:
      return "device to host";
    case CUPTI_ACTIVITY_MEMCPY_KIND_DTOD:
      return "device to device";
    default:
      return "other copy";
  }
}

/// Sets the occupancy, which CUPTI's records do not have, and the local memory of `kernel`.
void addRuntimeAttributes(KernelResources& resources, const void* kernel, int dynamicSharedBytes) {
  cudaFuncAttributes attributes{};
  if (cudaFuncGetAttributes(&attributes, kernel) == cudaSuccess) resources.localBytes = int(attributes.localSizeBytes);
  int device = 0, blockCount = 0, maxThreadCount = 0;
  if (cudaGetDevice(&device) == cudaSuccess &&
      cudaDeviceGetAttribute(&maxThreadCount, cudaDevAttrMaxThreadsPerMultiProcessor, device) == cudaSuccess &&
      cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blockCount, kernel, resources.threadsPerBlock,
                                                    dynamicSharedBytes) == cudaSuccess) {
    constexpr int kWarpSize = 32;
    const int warpCount = (resources.threadsPerBlock + kWarpSize - 1) / kWarpSize;
    resources.occupancy = double(blockCount * warpCount * kWarpSize) / maxThreadCount;
  }
  cudaGetLastError();  // clears the error of a failed query, which a later launch would otherwise report
}

/// Global, because CUPTI's buffer callbacks have no user pointer.
struct RecordStore {
  void add(const CUpti_Activity& record) {
    const auto storeRecord = [&](GpuRecord::Kind kind, std::string_view name, const auto& source, std::uint32_t lane) {
      const bool isAfterStart = std::int64_t(source.start) >= startTime,
                 hasCapacity = activity.records.size() < maxRecordCount;
      if (isAfterStart && !hasCapacity) activity.isComplete = false;
      if (!isAfterStart || !hasCapacity) return static_cast<GpuRecord*>(nullptr);
      return &activity.records.emplace_back(GpuRecord{kind, names.internName(name), std::int64_t(source.start),
                                                      std::int64_t(source.end), source.correlationId, lane});
    };
    // These are the record types of CUDA 12. Later versions only append members.
    if (record.kind == CUPTI_ACTIVITY_KIND_RUNTIME) {
      const auto& call = reinterpret_cast<const CUpti_ActivityAPI&>(record);
      storeRecord(GpuRecord::Kind::apiCall, getApiCallName(call.cbid), call, call.threadId);
    } else if (record.kind == CUPTI_ACTIVITY_KIND_MEMCPY) {
      const auto& copy = reinterpret_cast<const CUpti_ActivityMemcpy5&>(record);
      if (auto* stored = storeRecord(GpuRecord::Kind::copy, getCopyName(copy.copyKind), copy, copy.streamId)) {
        stored->bytes = copy.bytes;
      }
    } else if (record.kind == CUPTI_ACTIVITY_KIND_MEMSET) {
      const auto& fill = reinterpret_cast<const CUpti_ActivityMemset4&>(record);
      if (auto* stored = storeRecord(GpuRecord::Kind::copy, "fill", fill, fill.streamId)) stored->bytes = fill.bytes;
    } else if (record.kind == CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL) {
      const auto& kernel = reinterpret_cast<const CUpti_ActivityKernel9&>(record);
      if (auto* stored = storeRecord(GpuRecord::Kind::kernel, kernel.name, kernel, kernel.streamId)) {
        stored->resources = findOrAddResources(kernel, stored->name);
      }
    }
  }

  int findOrAddResources(const CUpti_ActivityKernel9& kernel, int name) {
    const int threadCount = kernel.blockX * kernel.blockY * kernel.blockZ, dynamicBytes = kernel.dynamicSharedMemory;
    const auto [entry, isNew] = configurations.try_emplace(
        {name, threadCount, dynamicBytes}, LaunchConfiguration{int(activity.resources.size()), kernel.correlationId});
    if (isNew)
      activity.resources.push_back({kernel.registersPerThread, kernel.staticSharedMemory + dynamicBytes, threadCount});
    return entry->second.resources;
  }

  struct LaunchConfiguration {
    int resources;
    std::uint32_t firstCorrelation;
  };

  std::mutex mutex;
  std::atomic<std::int64_t> startTime = std::numeric_limits<std::int64_t>::max();
  std::atomic<std::size_t> maxRecordCount = 0;
  GpuActivity activity;
  NameTable names;
  std::map<std::tuple<int, int, int>, LaunchConfiguration>
      configurations;  // by name, thread count and dynamic shared bytes

  /// Guards `kernelByCorrelation`. Separate from `mutex`, so that a launch never waits while a buffer is parsed.
  std::mutex launchMutex;
  std::unordered_map<std::uint32_t, const void*> kernelByCorrelation;
};

/// The store is never destroyed, because CUPTI's thread may outlive static objects.
RecordStore& getRecordStore() {
  static auto* store = new RecordStore;
  return *store;
}

void allocateBuffer(std::uint8_t** buffer, std::size_t* bytes, std::size_t* maxRecordCount) {
  *buffer = static_cast<std::uint8_t*>(std::malloc(kBufferBytes));
  *bytes = *buffer != nullptr ? kBufferBytes : 0;
  *maxRecordCount = 0;
}

void readBuffer(CUcontext context, std::uint32_t stream, std::uint8_t* buffer, std::size_t /*bytes*/,
                std::size_t validBytes) {
  const std::scoped_lock lock(getRecordStore().mutex);
  for (CUpti_Activity* record = nullptr; cuptiActivityGetNextRecord(buffer, validBytes, &record) == CUPTI_SUCCESS;) {
    getRecordStore().add(*record);
  }
  std::free(buffer);
  std::size_t droppedCount = 0;
  cuptiActivityGetNumDroppedRecords(context, stream, &droppedCount);
  if (droppedCount > 0) getRecordStore().activity.isComplete = false;
}

void recordLaunch(void* /*user*/, CUpti_CallbackDomain /*domain*/, CUpti_CallbackId id, const void* data) {
  const auto& call = *static_cast<const CUpti_CallbackData*>(data);
  if (call.callbackSite != CUPTI_API_ENTER || call.functionParams == nullptr) return;
  const std::scoped_lock lock(getRecordStore().launchMutex);
  if (getRecordStore().kernelByCorrelation.size() >= getRecordStore().maxRecordCount) return;
  getRecordStore().kernelByCorrelation[call.correlationId] =
      id == CUPTI_RUNTIME_TRACE_CBID_cudaLaunchKernelExC_v11060
          ? static_cast<const cudaLaunchKernelExC_v11060_params*>(call.functionParams)->func
          : static_cast<const cudaLaunchKernel_v7000_params*>(call.functionParams)->func;
}

class CuptiRecorder : public GpuRecorder {
 public:
  CuptiRecorder() {
    checkCupti(cuptiSubscribe(&subscriber_, recordLaunch, nullptr));
    for (const CUpti_CallbackId id : kLaunchCallbacks) {
      checkCupti(cuptiEnableCallback(1, subscriber_, CUPTI_CB_DOMAIN_RUNTIME_API, id));
    }
    checkCupti(cuptiSetThreadIdType(CUPTI_ACTIVITY_THREAD_ID_TYPE_SYSTEM));
    checkCupti(cuptiActivityRegisterTimestampCallback([] { return std::uint64_t(getTimeInNanoseconds()); }));
    checkCupti(cuptiActivityRegisterCallbacks(allocateBuffer, readBuffer));
    for (const CUpti_ActivityKind kind : kActivityKinds) checkCupti(cuptiActivityEnable(kind));
  }
  CuptiRecorder(const CuptiRecorder&) = delete;
  CuptiRecorder& operator=(const CuptiRecorder&) = delete;
  ~CuptiRecorder() override { cuptiUnsubscribe(subscriber_); }

  void start(std::size_t maxRecordCount) override {
    getRecordStore().maxRecordCount = maxRecordCount;
    getRecordStore().startTime = getTimeInNanoseconds();
  }

  GpuActivity finish() override {
    checkCupti(cuptiActivityFlushAll(CUPTI_ACTIVITY_FLAG_FLUSH_FORCED));
    for (const CUpti_ActivityKind kind : kActivityKinds) checkCupti(cuptiActivityDisable(kind));
    RecordStore& store = getRecordStore();
    const std::scoped_lock lock(store.mutex, store.launchMutex);
    store.activity.names = store.names.names();
    for (const auto& [key, configuration] : store.configurations) {
      const auto& [name, threadCount, dynamicBytes] = key;
      const auto kernel = store.kernelByCorrelation.find(configuration.firstCorrelation);
      if (kernel == store.kernelByCorrelation.end()) continue;
      addRuntimeAttributes(store.activity.resources[configuration.resources], kernel->second, dynamicBytes);
    }
    return std::move(store.activity);
  }

 private:
  CUpti_SubscriberHandle subscriber_ = nullptr;
};

}  // namespace
}  // namespace quadrille::trace

extern "C" QD_EXPORT quadrille::trace::GpuRecorder* quadrilleOpenGpuRecorder() {
  return new quadrille::trace::CuptiRecorder;
}
