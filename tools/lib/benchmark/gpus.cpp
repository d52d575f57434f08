// The driver's libraries are loaded at run time and their functions declared here, so that this file builds without
// CUDA. Each function returns 0 on success.
#include "gpus.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cctype>

#include "quadrille/core/shared_library.h"

namespace quadrille::benchmark {
namespace {

using Uuid = std::array<unsigned char, 16>;

struct NvmlMemory {
  unsigned long long total, free, used;
};

void checkDriver(int status) {
  if (status != 0) throw Error(fmt::format("the NVIDIA driver returned error code {}", status));
}

template <class Read>
std::string readString(Read read) {
  std::array<char, 256> text{};
  checkDriver(read(text.data(), int(text.size()) - 1));
  return text.data();
}

std::string formatUuid(const char* prefix, const Uuid& uuid) {
  std::string text = prefix;
  for (std::size_t i = 0; i < uuid.size(); ++i) {
    text += fmt::format("{}{:02x}", i == 0 || i == 4 || i == 6 || i == 8 || i == 10 ? "-" : "", uuid[i]);
  }
  return text;
}

}  // namespace

std::vector<Gpu> listVisibleGpus() {
  try {
    const SharedLibrary cuda("libcuda.so.1");
    checkDriver(cuda.getFunction<int(unsigned)>("cuInit")(0));
    int deviceCount = 0;
    checkDriver(cuda.getFunction<int(int*)>("cuDeviceGetCount")(&deviceCount));
    std::vector<Gpu> gpus;
    for (int index = 0; index < deviceCount; ++index) {
      int device = 0;
      Uuid parentUuid{}, uuid{};  // they differ for a MIG instance
      checkDriver(cuda.getFunction<int(int*, int)>("cuDeviceGet")(&device, index));
      checkDriver(cuda.getFunction<int(Uuid*, int)>("cuDeviceGetUuid")(&parentUuid, device));
      checkDriver(cuda.getFunction<int(Uuid*, int)>("cuDeviceGetUuid_v2")(&uuid, device));
      const auto readProperty = [&](const char* function) {
        return readString([&](char* buffer, int size) {
          return cuda.getFunction<int(char*, int, int)>(function)(buffer, size, device);
        });
      };
      Gpu& gpu =
          gpus.emplace_back(Gpu{readProperty("cuDeviceGetName"), formatUuid(uuid == parentUuid ? "GPU" : "MIG", uuid),
                                readProperty("cuDeviceGetPCIBusId")});
      for (char& character : gpu.pciAddress) character = char(std::tolower(character));  // sysfs uses lower case
    }
    return gpus;
  } catch (const Error&) {
    return {};  // a job that needs a GPU reports the cause itself
  }
}

GpuMonitor::GpuMonitor(const std::vector<Gpu>& gpus) {
  if (gpus.empty()) return;
  try {
    const SharedLibrary nvml("libnvidia-ml.so.1");
    checkDriver(nvml.getFunction<int()>("nvmlInit_v2")());
    driverVersion_ = readString(nvml.getFunction<int(char*, unsigned)>("nvmlSystemGetDriverVersion"));
    std::vector<void*> devices;
    for (const Gpu& gpu : gpus) {
      const auto getHandle = nvml.getFunction<int(const char*, void**)>("nvmlDeviceGetHandleByPciBusId_v2");
      checkDriver(getHandle(gpu.pciAddress.c_str(), &devices.emplace_back()));
    }
    readUsedBytes_ = [devices, read = nvml.getFunction<int(void*, NvmlMemory*)>("nvmlDeviceGetMemoryInfo")] {
      std::optional<double> sum = 0;
      for (void* device : devices) {
        NvmlMemory memory{};
        if (read(device, &memory) != 0) return std::optional<double>();
        *sum += double(memory.used);
      }
      return sum;
    };
    initialUsedBytes_ = readUsedBytes_();
  } catch (const Error& error) {
    fmt::print(stderr, "GPU memory is not measured, because NVML is unavailable: {}\n", error.what());
  }
}

std::optional<double> GpuMonitor::measureAddedBytes() const {
  const std::optional<double> used = initialUsedBytes_ ? readUsedBytes_() : std::nullopt;
  return used ? std::optional(std::max(0.0, *used - *initialUsedBytes_)) : std::nullopt;
}

}  // namespace quadrille::benchmark
