#include "quadrille/core/system_limits.h"

#include <catch2/catch.hpp>

#include "support/files.h"

namespace quadrille::testing {
namespace {

TEST_CASE("The lowest limits of a cgroup v2 and its ancestors apply") {
  const TemporaryDirectory root;
  root.write("proc/self/cgroup", "0::/batch/job:7/step\n");
  root.write("sys/fs/cgroup/batch/cpu.max", "800000 100000\n");
  root.write("sys/fs/cgroup/batch/memory.max", "1000000\n");
  root.write("sys/fs/cgroup/batch/job:7/cpu.max", "250000 100000\n");
  root.write("sys/fs/cgroup/batch/job:7/memory.max", "2000000\n");
  root.write("sys/fs/cgroup/batch/job:7/step/cpu.max", "max 100000\n");
  root.write("sys/fs/cgroup/batch/job:7/step/memory.max", "max\n");
  root.write("sys/fs/cgroup/other/cpu.max", "1000 100000\n");
  const SystemLimits limits = readSystemLimits(root.path());
  CHECK(limits.memoryBytes == 1'000'000);
  CHECK(limits.limitCores(64) == 3);
  CHECK(limits.limitCores(2) == 2);
  CHECK(limits.limitCores(64, 8) == 1);
}

TEST_CASE("The cgroup v1 limits of a container apply although its path is that of the host") {
  const TemporaryDirectory root;
  root.write("proc/self/cgroup", "5:memory:/docker/1\n3:cpu,cpuacct:/docker/1\n1:name=systemd:/\n");
  root.write("sys/fs/cgroup/cpu,cpuacct/cpu.cfs_quota_us", "50000\n");
  root.write("sys/fs/cgroup/cpu,cpuacct/cpu.cfs_period_us", "100000\n");
  root.write("sys/fs/cgroup/memory/memory.limit_in_bytes", "4096000\n");
  const SystemLimits limits = readSystemLimits(root.path());
  CHECK(limits.cpuQuota == 0.5);
  CHECK(limits.limitCores(64) == 1);
  CHECK(limits.memoryBytes == 4'096'000);
}

TEST_CASE("Without a cgroup limit, all cores and the physical memory are available") {
  const TemporaryDirectory root;
  const std::size_t physicalBytes = readSystemLimits(root.path()).memoryBytes;
  root.write("proc/self/cgroup", "5:memory:/\n3:cpu:/\n");
  root.write("sys/fs/cgroup/cpu/cpu.cfs_quota_us", "-1\n");
  root.write("sys/fs/cgroup/cpu/cpu.cfs_period_us", "100000\n");
  root.write("sys/fs/cgroup/memory/memory.limit_in_bytes", "9223372036854771712\n");
  const SystemLimits limits = readSystemLimits(root.path());
  CHECK(limits.limitCores(64) == 64);
  CHECK(limits.memoryBytes == physicalBytes);
  CHECK(physicalBytes > 100'000'000);
}

}  // namespace
}  // namespace quadrille::testing
