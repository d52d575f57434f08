#include <nlohmann/json.hpp>

#include "fixture.h"
#include "profile/divergence.h"
#include "profile/function_name.h"
#include "profile/tables.h"
#include "support/jobs.h"
#include "support/process.h"
#include "support/skip.h"

namespace quadrille::testing {
namespace {

using namespace profile;
using Catch::Contains;
using trace::GpuRecord;
using Strings = std::vector<std::string>;

/// Returns the whitespace-separated fields of the line of `tables` that ends in `name`.
Strings findRow(const std::string& tables, const std::string& name) {
  const std::size_t end = tables.find("  " + name + "\n");
  REQUIRE(end != std::string::npos);
  const std::size_t start = tables.rfind('\n', end);
  std::istringstream line(tables.substr(start, end - start));
  return {std::istream_iterator<std::string>(line), {}};
}

TEST_CASE("GPU activity is attributed to the range and module that launched it") {
  ThreadRanges thread{7};
  const int hits = thread.names.internName("hits"), sort = thread.names.internName("sort");
  thread.ranges = {{trace::Kind::module, hits, -1, 10, 50, 0},
                   {trace::Kind::launch, sort, 0, 20, 30},
                   {trace::Kind::module, hits, -1, 60, 90, 64},
                   {trace::Kind::launch, sort, 2, 70, 80}};
  trace::GpuActivity gpu{{}, {"cudaLaunchKernel", "_Z5plainIfEvPT_", "host to device"}, {{40, 2048, 128, 16, 0.75}}};
  std::uint32_t correlation = 0;
  const auto addRecord = [&](int callTime, GpuRecord::Kind kind, int microseconds) {
    const bool isKernel = kind == GpuRecord::Kind::kernel;
    gpu.records.push_back(
        {kind, isKernel ? 1 : 2, 100, 100 + 1000 * microseconds, ++correlation, 1, 8000, isKernel ? 0 : -1});
    gpu.records.push_back({GpuRecord::Kind::apiCall, 0, callTime, callTime + 1, correlation, 7});
  };
  addRecord(25, GpuRecord::Kind::kernel, 10);
  addRecord(75, GpuRecord::Kind::kernel, 20);
  addRecord(40, GpuRecord::Kind::kernel, 30);  // in the module, after the launch's range
  addRecord(55, GpuRecord::Kind::copy, 4);     // between the modules

  const std::string tables = formatTimeTables(Timeline({thread}, gpu), 10);
  CHECK(findRow(tables, "hits: sort") == Strings{"50.0%", "30.00", "us", "3.00", "us", "2", "15.00", "us", "10.00",
                                                 "us", "20.00", "us", "128", "40", "16", "B", "2.0", "KiB", "75%"});
  CHECK(findRow(tables, "hits: plain")[1] == "30.00");
  CHECK(findRow(tables, "(framework): host to device").back() == "2.0");
  CHECK(findRow(tables, "cudaLaunchKernel")[5] == "4");
  const Strings module = findRow(tables.substr(tables.find("Modules on the GPU")), "hits");
  CHECK((module[1] == "60.00" && module[8] == "20.00" && module[10] == "40.00"));
}

TEST_CASE("An unqualified name has no scope, template arguments or parameters") {
  CHECK(getUnqualifiedName("void a::(anonymous namespace)::sum<b::c<1>>(float*, int (*)(int))") == "sum");
  CHECK(getUnqualifiedName("f") == "f");
}

TEST_CASE("A full recorder drops further ranges and reports that it is incomplete") {
  HostRecorder recorder(2);
  {
    const trace::Range ignored("before the start");
  }
  recorder.start();
  {
    const trace::Range outer("outer"), inner("inner");
    CHECK(recorder.isComplete());
    const trace::Range dropped("above the capacity");
  }
  const auto threads = recorder.finish();
  CHECK_FALSE(recorder.isComplete());
  REQUIRE(threads.at(0).names.names() == Strings{"outer", "inner"});
  CHECK(threads[0].ranges[1].parent == 0);
  CHECK(threads[0].ranges[0].end >= threads[0].ranges[1].end);
}

TEST_CASE_METHOD(CommandFixture, "A profile on the CPU has tables and a trace, without the warm-up") {
  const Strings arguments{"profile", "--backend", "cpu", "--maxEvents", "5", "--trace", "trace.json"};
  const CommandResult result = run(arguments);
  REQUIRE(result.status == 0);
  CHECK(findRow(result.out, "source: sleep")[5] == "5");
  CHECK(findRow(result.out, "source: particles in flight")[5] == "5");
  CHECK_THAT(result.out, Contains("Modules on the host") && Contains("lost to rounding"));

  std::vector<int> numbers;
  const auto trace = nlohmann::json::parse(readFile(directory / "trace.json"));
  for (const auto& event : trace["traceEvents"]) {
    if (event["name"] == "sleep") CHECK(event["args"]["module"] == "source");
    if (event["ph"] == "C") numbers.push_back(event["args"]["number"]);
  }
  CHECK_THAT(numbers, Catch::UnorderedEquals(std::vector{100, 101, 102, 103, 104}));
  CHECK_THAT(run(arguments).err, Contains("exists"));
}

TEST_CASE("The launches in the output of ncu are averaged with their instruction counts as weights") {
  std::stringstream csv;
  csv << "==PROF== Connected\n\"ID\",\"Kernel Name\",\"Metric Name\",\"Metric Value\"\n";
  const auto addRecord = [&](int id, const char* kernel, const std::array<const char*, 6>& values) {
    const std::array metrics{"sm__sass_average_branch_targets_threads_uniform.pct", "sm__sass_branch_targets.sum",
                             "smsp__thread_inst_executed_per_inst_executed.ratio",  "smsp__inst_executed.sum",
                             "sm__warps_active.avg.pct_of_peak_sustained_active",   "launch__registers_per_thread"};
    for (std::size_t index = 0; index < metrics.size(); ++index) {
      csv << '"' << id << "\",\"" << kernel << "\",\"" << metrics[index] << "\",\"" << values[index] << "\"\n";
    }
  };
  addRecord(0, "own/void ns::plain(int, int)", {"0", "0", "32", "10", "50", "16"});
  addRecord(1, "hits: sort/void eachItem<128, X>(int *, T2)", {"100", "1", "32", "1,000", "50", "40"});
  addRecord(2, "hits: sort/void eachItem<128, X>(int *, T2)", {"60", "3", "16", "3,000", "10", "40"});

  const std::string table = formatDivergenceTable(parseDivergence(csv));
  CHECK(findRow(table, "hits: sort") == Strings{"70.00%", "20.0", "40", "20%", "4000", "2"});
  CHECK(findRow(table, "own: plain")[0] == "-");
}

TEST_CASE_METHOD(CommandFixture, "A missing ncu or counter permission is reported with its remedy") {
  CHECK_THAT(run({"profile", "--divergence"}, "PATH=$PWD").err, Contains("no ncu on PATH"));
  addProgram("ncu", "echo '==ERROR== ERR_NVGPUCTRPERM - The user does not have permission'; exit 1");
  const CommandResult result = run({"profile", "--divergence"});
  CHECK(result.status == 1);
  CHECK_THAT(result.err, Contains("NVreg_RestrictProfilingToAdminUsers"));
}

const Strings kProfileKernelPair{
    "profile", "--maxEvents", "4", "--batch", "1", "--set", "divergence.type=divergence/KernelPair"};

TEST_CASE_METHOD(CommandFixture, "A profile on a GPU has the call count and the occupancy of each kernel") {
  requireGpu();
  const Strings uniform = findRow(run(kProfileKernelPair).out, "divergence: uniform");
  CHECK(uniform[5] == "4");
  CHECK(uniform.back() == "100%");

  const CommandResult pixelJob = runQuadrille({"profile", "--maxEvents", "1", "--warmupEvents", "0"});
  CHECK(findRow(pixelJob.out, "hits: make hits").back().ends_with('%'));
}

TEST_CASE_METHOD(CommandFixture, "The divergence table distinguishes a uniform kernel from a divergent one") {
  requireGpu();
  if (!support::findProgram("ncu")) skipTest("ncu is not on PATH");
  Strings arguments = kProfileKernelPair;
  arguments.emplace_back("--divergence");
  const CommandResult result = run(arguments);
  INFO(result.err);
  const Strings uniform = findRow(result.out, "divergence: uniform"),
                divergent = findRow(result.out, "divergence: divergent");
  CHECK((uniform[0] == "100.00%" && std::stod(uniform[1]) == 32));
  CHECK((std::stod(divergent[0]) < 50 && std::stod(divergent[1]) < 24));
}

}  // namespace
}  // namespace quadrille::testing
