#include "quadrille/core/cpu_affinity.h"

#include <sched.h>

#include <array>
#include <cctype>
#include <fstream>
#include <sstream>

namespace quadrille {
namespace {

constexpr int kMaxCpuCount = 8192;  // the limit of the Linux kernel
using CpuMask = std::array<cpu_set_t, kMaxCpuCount / CPU_SETSIZE>;

}  // namespace

Cpus parseCpuList(const std::string& list) {
  Cpus cpus;
  std::istringstream text(list);
  for (int first = 0; text >> first; text.ignore()) {
    int last = first;
    if (text.peek() == '-' && !(text.ignore() >> last)) return {};
    if (first <= (cpus.empty() ? -1 : cpus.back()) || last < first || last >= kMaxCpuCount) return {};
    while (first <= last) cpus.push_back(first++);
    if (text.eof()) return cpus;
    if (text.peek() != ',') return {};
  }
  return {};
}

Cpus getThreadCpus(int threadId) {
  CpuMask mask{};
  Cpus cpus;
  if (sched_getaffinity(threadId, sizeof mask, mask.data()) != 0) return cpus;
  for (int cpu = 0; cpu < kMaxCpuCount; ++cpu) {
    if (CPU_ISSET_S(cpu, sizeof mask, mask.data())) cpus.push_back(cpu);
  }
  return cpus;
}

void bindThread(const Cpus& cpus, int threadId) noexcept {
  if (cpus.empty()) return;
  CpuMask mask{};
  for (const int cpu : cpus) CPU_SET_S(cpu, sizeof mask, mask.data());
  sched_setaffinity(threadId, sizeof mask, mask.data());
}

Cpus getPciDeviceCpus(std::string address) {
  for (char& character : address) character = char(std::tolower(character));
  std::string list;
  std::ifstream("/sys/bus/pci/devices/" + address + "/local_cpulist") >> list;
  return parseCpuList(list);
}

}  // namespace quadrille
