// `quadrille --mpi` under Open MPI's mpirun, with its messages on the loopback interface.
#include <fmt/core.h>

#include <catch2/catch.hpp>
#include <nlohmann/json.hpp>
#include <set>

#include "quadrille/core/cpu_affinity.h"
#include "quadrille/hdf5/file.h"
#include "quadrille/module/plugin_loader.h"
#include "support/command.h"
#include "support/files.h"
#include "support/skip.h"

namespace quadrille::testing {
namespace {

using Catch::Contains;

TEST_CASE("The command does not link MPI") {
  const CommandResult dependencies = runShell("ldd " + quoteForShell(getInstallationRoot() + "/bin/quadrille"));
  CHECK_THAT(dependencies.out, Contains("libquadrille_framework") && !Contains("libmpi"));
}

TEST_CASE("A launched process without --mpi or --shard reports that it runs the entire job") {
  const std::vector<std::string> job{"--maxEvents", "2", "--set", "source.pileup=0"};
  CHECK_THAT(runQuadrille(job, "SLURM_STEP_NUM_TASKS=4").err, Contains("is 4, but without --mpi"));
  CHECK_THAT(runQuadrille(job, "SLURM_STEP_NUM_TASKS=1").err, !Contains("--mpi"));
  std::vector<std::string> shard = job;
  shard.insert(shard.end(), {"--shard", "0/2"});
  CHECK_THAT(runQuadrille(shard, "SLURM_STEP_NUM_TASKS=4").err, Contains("Running on") && !Contains("--mpi"));
}

#ifdef QUADRILLE_MPIRUN
const std::string kMpirunPath = QUADRILLE_MPIRUN;
#else
const std::string kMpirunPath;
#endif

const std::string kMpirun = kMpirunPath +
                            " --allow-run-as-root --oversubscribe --timeout 100 --mca btl self,tcp --mca "
                            "btl_tcp_if_include lo --mca oob_tcp_if_include lo ";

TEST_CASE("A build without MPI rejects --mpi") {
  if (!kMpirunPath.empty()) skipTest("this build has MPI");
  const CommandResult run = runQuadrille({"--mpi"});
  CHECK(run.status == 2);
  CHECK_THAT(run.err, Contains("was built without"));
}

/// Skips the test case unless Open MPI's mpirun is available. The build may have been copied to another machine, or be
/// for another MPI. In CI, which installs Open MPI, a build with MPI fails instead.
void requireOpenMpi() {
  if (kMpirunPath.empty()) skipTest("this build has no MPI");
  if (runShell(kMpirunPath + " --version").out.contains("open-mpi.org")) return;
  const std::string reason = kMpirunPath + " is missing, or is not Open MPI's";
  if (std::getenv("CI") != nullptr) FAIL(reason);
  skipTest(reason);
}

std::size_t countOccurrences(const std::string& text, const std::string& substring) {
  std::size_t count = 0;
  for (std::size_t offset = text.find(substring); offset != std::string::npos;
       offset = text.find(substring, offset + 1))
    ++count;
  return count;
}

/// Runs commands in a temporary directory.
struct MpiFixture {
  CommandResult runScript(const std::string& script) const {
    return runShell("cd " + quoteForShell(directory.path()) + "; " + script);
  }
  CommandResult runRanks(int rankCount, const std::string& options) const {
    return runScript(fmt::format("{} -n {} {} --mpi {}", kMpirun, rankCount, quadrille, options));
  }
  std::set<std::string> listFiles() const {
    std::set<std::string> names;
    for (const auto& entry : std::filesystem::directory_iterator(directory.path()))
      names.insert(entry.path().filename());
    return names;
  }
  nlohmann::json readSummary(const std::string& name) const {
    return nlohmann::json::parse(readFile(directory / name));
  }

  TemporaryDirectory directory;
  std::string quadrille = quoteForShell(getInstallationRoot() + "/bin/quadrille");
};

TEST_CASE("Four ranks give the files and the report of one process") {
  requireOpenMpi();
  const MpiFixture fixture;
  REQUIRE(fixture.runScript(fixture.quadrille + " simulate --output data --events 40 --pileup 5").status == 0);
  const auto makeOptions = [](const std::string& name) {
    return fmt::format(
        " --data data --set source.hold_mib=0 --digest --validation --output {0}.h5 --output-raw {0}.bin --summary "
        "{0}.json "
        "--histogram --set histograms.file={0}.txt",
        name);
  };
  // A rank with a GPU would take all 40 events in one batch.
  const CommandResult singleProcess = fixture.runScript(fixture.quadrille + makeOptions("one")),
                      fourRanks = fixture.runRanks(4, makeOptions("four") + " --backend cpu");
  INFO(fourRanks.err);
  REQUIRE(fourRanks.status == 0);
  CHECK(countOccurrences(fourRanks.out, "Processed 40 events") == 1);
  CHECK(countOccurrences(fourRanks.out, "All 40 events passed validation") == 1);
  CHECK(fourRanks.out.substr(0, fourRanks.out.find("Wrote")) ==
        singleProcess.out.substr(0, singleProcess.out.find("Wrote")));
  CHECK(fixture.readSummary("four.json").at("digest") == fixture.readSummary("one.json").at("digest"));
  CHECK(fixture.readSummary("four.json").at("ranks").at(3).at("events") > 0);
  CHECK(fixture.runScript(fixture.quadrille + " compare one.h5 four.h5").status == 0);
  CHECK(fixture.runScript("cmp one.txt four.txt && cmp data/raw.bin four.bin").status == 0);
  CHECK(fixture.listFiles().size() == 9);

  CHECK(fixture.runRanks(2, "--data data --config triplets --shard 0/2 --output 0.h5").status == 0);
  CHECK(fixture.runRanks(2, "--data data --config triplets --shard 1/2 --output 1.h5").status == 0);
  CHECK_THAT(fixture.runScript(fixture.quadrille + " merge 0.h5 1.h5 --output merged.h5").out,
             Contains(fixture.readSummary("one.json").at("digest")));
}

TEST_CASE("Ranks divide the CPUs of the machine unless a binding is requested") {
  requireOpenMpi();
  const MpiFixture fixture;
  const int cpuCount = int(getThreadCpus().size());
  const auto getThreadCount = [&](int rankCount, const std::string& binding) {
    const CommandResult run =
        fixture.runScript(fmt::format("{} {} -n {} {} --mpi --backend cpu --maxEvents 0 --summary s.json", kMpirun,
                                      binding, rankCount, fixture.quadrille));
    INFO(run.err);
    REQUIRE(run.status == 0);
    return fixture.readSummary("s.json").at("threads").get<int>();
  };
  CHECK(getThreadCount(1, "") == cpuCount);
  CHECK(getThreadCount(2, "--bind-to none") == std::max(cpuCount, 2));
  CHECK(getThreadCount(1, "--bind-to hwthread") == 1);
}

TEST_CASE("A start-up error of one rank is reported once and leaves no file") {
  requireOpenMpi();
  const MpiFixture fixture;
  const CommandResult run =
      fixture.runScript(fmt::format("{0} -n 2 {1} : -n 1 {1} --set tracks.max_zap=1", kMpirun,
                                    fixture.quadrille + " --mpi --output out.h5 --summary s.json"));
  CHECK(run.status == 2);
  CHECK(countOccurrences(run.err, "quadrille: ") == 1);
  CHECK_THAT(run.err, Contains("quadrille: rank 2: ") && Contains("max_zip"));
  CHECK(fixture.listFiles().empty());
}

TEST_CASE("A signal to mpirun or to a rank, or the death of a rank, leaves one file that is marked incomplete") {
  requireOpenMpi();
  const MpiFixture fixture;
  const std::string killCommand = GENERATE("kill -TERM $job", "kill -TERM $(cat pid1)", "kill -KILL $(cat pid1)");
  // The file reaches 500 kB only once it contains events. Under load, closing it can exceed mpirun's default timeout of
  // 1 s.
  const CommandResult run = fixture.runScript(fmt::format(
      R"sh({} -n 3 sh -c 'echo $$ >pid$OMPI_COMM_WORLD_RANK; exec "$@"' sh {} --mpi --maxEvents 1e6 --set source.pileup=10 --output out.h5 & job=$!
until [ -n "$(find . -name '*.partial' -size +500k)" ] || ! kill -0 $job; do sleep 0.05; done; {}; rm pid?; wait $job)sh",
      kMpirun + "--mca odls_base_sigkill_timeout 4", fixture.quadrille, killCommand));
  INFO(run.err);
  CHECK(run.status != 0);
  CHECK_THAT(run.out, !Contains("Processed"));
  REQUIRE(fixture.listFiles() == std::set<std::string>{"out.h5"});
  const hdf5::File file = hdf5::File::open(fixture.directory / "out.h5");
  const std::int64_t eventCount = file.openDataset("events", "index").getRowCount();
  CHECK_THAT(file.readAttributes()["incomplete"],
             Contains(fmt::format("--skipEvents {0} --output out.from{0}.h5", eventCount)));
}

TEST_CASE("An unresponsive rank fails the job and is named in the error") {
  requireOpenMpi();
  const MpiFixture fixture;
  const int stoppedRank = GENERATE(0, 1);
  const CommandResult run = fixture.runScript(fmt::format(
      R"sh({} -n 2 sh -c 'echo $$ >pid$OMPI_COMM_WORLD_RANK; exec "$@"' sh {} --mpi --rank-timeout 2 --backend cpu --maxEvents 1e6 --set source.pileup=10 --output out.h5 & job=$!
until [ -n "$(find . -name '*.partial' -size +500k)" ] || ! kill -0 $job; do sleep 0.05; done; kill -STOP $(cat pid{}); wait $job)sh",
      kMpirun, fixture.quadrille, stoppedRank));
  CHECK(run.status == 1);
  CHECK_THAT(run.err,
             Catch::Matches(fmt::format(
                 "[^]*quadrille: rank {}[^:]*: it has not responded for 2 s, the limit set by --rank-timeout[^]*",
                 stoppedRank)));
  if (stoppedRank == 1) CHECK(fixture.runScript(fixture.quadrille + " inspect out.h5").status == 0);
}

TEST_CASE("Ranks whose inputs have the same path but different contents are rejected") {
  requireOpenMpi();
  const MpiFixture fixture;
  fixture.directory.write("a/events.bin", std::string("\1\0\0\0\0\0\0\0\4\0\0\0same", 16));
  fixture.directory.write("b/events.bin", std::string("\1\0\0\0\0\0\0\0\4\0\0\0size", 16));
  const CommandResult run = fixture.runScript(
      fmt::format("{0} -n 1 -wdir a {1} : -n 1 -wdir b {1}", kMpirun,
                  fixture.quadrille + " --mpi --input events.bin --set conditions.type=simulation/Detector"));
  CHECK(run.status == 2);
  CHECK_THAT(run.err, Contains("ranks 0 and 1 differ in their input files: 'events.bin with fingerprint"));
}

TEST_CASE("Processes that another MPI's launcher has started are rejected") {
  requireOpenMpi();
  const MpiFixture fixture;
  const CommandResult run = fixture.runScript(kMpirun + "-n 1 -x PMI_SIZE=4 " + fixture.quadrille + " --mpi");
  CHECK(run.status == 2);
  CHECK_THAT(run.err, Contains("PMI_SIZE is 4, but MPI_COMM_WORLD has 1 rank"));
}

}  // namespace
}  // namespace quadrille::testing
