// A stub of libcuda.so.1 and libnvidia-ml.so.1. The used memory of each GPU grows by 100 MiB after the first query.
#include <cstdio>
#include <cstring>

namespace {

int queryCounts[2];

int formatInto(char* text, int size, const char* format, int device) {
  return int(std::snprintf(text, size, format, device) < 0);
}

}  // namespace

extern "C" {

int cuInit(unsigned /*flags*/) { return 0; }

int cuDeviceGetCount(int* count) {
  *count = 2;
  return 0;
}

int cuDeviceGet(int* device, int index) {
  *device = index;
  return 0;
}

int cuDeviceGetUuid(char* uuid, int device) {
  std::memset(uuid, 0xa0 + device, 16);
  return 0;
}

int cuDeviceGetUuid_v2(char* uuid, int device) {  // NOLINT(readability-identifier-naming)
  return cuDeviceGetUuid(uuid, device);
}

int cuDeviceGetName(char* name, int size, int device) { return formatInto(name, size, "Fake <%d>", device); }

int cuDeviceGetPCIBusId(char* address, int size, int device) {
  return formatInto(address, size, "FFFF:FF:00.%d", device);
}

int nvmlInit_v2() { return 0; }  // NOLINT(readability-identifier-naming)

int nvmlSystemGetDriverVersion(char* version, unsigned size) { return formatInto(version, int(size), "1.%d", 2); }

int nvmlDeviceGetHandleByPciBusId_v2(const char* address, int** device) {  // NOLINT(readability-identifier-naming)
  *device = queryCounts + (address[std::strlen(address) - 1] - '0');
  return 0;
}

int nvmlDeviceGetMemoryInfo(int* device, unsigned long long* totalFreeUsed) {
  totalFreeUsed[2] = ((*device)++ == 0 ? 500ULL : 600ULL) << 20U;
  return 0;
}
}
