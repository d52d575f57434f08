// The response of the command to truncated, corrupt or invalid files and options.
#include <random>

#include "data_directory_fixture.h"
#include "plugins/output/stored.h"
#include "quadrille/module/plugin_loader.h"
#include "support/jobs.h"

namespace quadrille::testing {
namespace {

namespace fs = std::filesystem;

TEST_CASE_METHOD(DataDirectoryFixture, "The complete events of a truncated raw file are kept", "[command]") {
  const std::string raw = readFile(data + "/raw.bin"), output = directory / "out.h5";
  const std::string truncatedPath = directory.write("cut.bin", raw.substr(0, raw.size() - 100));
  // With the lower limit, the truncated event is one that the source skips.
  const std::string limit = GENERATE("source.max_event_bytes=1e6", "source.max_event_bytes=100");
  const bool isPiped = GENERATE(false, true);
  checkFailure(
      run({"--input", isPiped ? "-" : truncatedPath, "--output", output, "--set", limit, "source.block_bytes=999"},
          "cat " + quoteForShell(truncatedPath) + " |"),
      1, std::string(isPiped ? "standard input" : "cut.bin") + ", event 2, byte ");
  CHECK(openResults(output)->eventCount == 2);
  CHECK_THAT(openResults(output)->attributes["incomplete"], Contains("truncated"));
}

TEST_CASE_METHOD(DataDirectoryFixture, "A truncated or corrupt output file is either rejected with its name or read",
                 "[command]") {
  const std::string validPath = directory / "good.h5";
  computeDigest({"--output", validPath});
  const std::string validBytes = readFile(validPath);
  const auto readBack = [&](const std::string& bytes) {
    const CommandResult result =
        run({"--input", directory.write("broken.h5", bytes), "--allow-failed-events"}, kAllowHdf5Leaks);
    INFO(result.err);
    CHECK(result.status <= 1);
    if (result.status == 1) CHECK_THAT(result.err, Contains("broken.h5"));
    return result.status;
  };
  for (const std::size_t size :
       {std::size_t(0), std::size_t(8), std::size_t(100), validBytes.size() / 2, validBytes.size() - 1}) {
    CHECK(readBack(validBytes.substr(0, size)) == 1);
  }
  std::minstd_rand random(1);
  int rejectionCount = 0;
  for (int trial = 0; trial < 20; ++trial) {
    std::string bytes = validBytes;
    const std::size_t offset = random() % (bytes.size() - 64);
    for (std::size_t i = offset; i < offset + 64; ++i) bytes[i] = char(random());
    INFO("byte " << offset);
    rejectionCount += readBack(bytes);
  }
  CHECK(rejectionCount > 0);
}

TEST_CASE_METHOD(DataDirectoryFixture, "Missing, truncated or too few expected counts fail the validation",
                 "[command]") {
  checkFailure(run({"--validation"}), 1, "digicluster.bin: cannot be opened");
  pixel::writeExpectedCounts(data, {{}, {}});
  checkFailure(run({"--validation"}), 1, "event 2: the expected counts end after 2 events");
  fs::resize_file(data + "/tracks.bin", 7);
  checkFailure(run({"--validation"}), 1, "tracks.bin: has 7 bytes");
}

TEST_CASE_METHOD(DataDirectoryFixture,
                 "An invalid plugin library is rejected with its name if used, and ignored otherwise", "[command]") {
  const std::string validPlugin = readFile(getInstallationRoot() + "/lib/quadrille/conditions.baseline.so");
  const auto [bytes, cause] = GENERATE_COPY(table<std::string, std::string>({
      {"", "cannot load"},
      {"not a library, though it has the name of one", "cannot load"},
      {validPlugin.substr(0, 5000), "it is truncated"},
      {validPlugin.substr(0, validPlugin.size() / 2), "it is truncated"},
      {readFile(getTestPluginDirectory() + "/benchmark/libfake_driver.so"), "is not a Quadrille plugin"},
      {readFile(getTestPluginDirectory() + "/outdated/outdated.baseline.so"), "build it again"},
  }));
  directory.write("plugins/alien.baseline.so", bytes);
  const std::string plugins = directory / "plugins";
  const CommandResult resultIfUsed = run({"--plugin-path", plugins, "--set", "extra.type=alien/Any"});
  checkFailure(resultIfUsed, 1, cause);
  CHECK_THAT(resultIfUsed.err, Contains("alien.baseline.so"));
  CHECK(run({"--plugin-path", plugins}).status == 0);
  CHECK_THAT(runQuadrille({"modules", "--plugin-path", plugins}).out, Contains("tracks/TrackFinder"));
}

TEST_CASE_METHOD(DataDirectoryFixture, "A module that needs a CUDA build is not reported as a misspelling",
                 "[command]") {
  const CommandResult missingModuleResult = run({"--set", "extra.type=output/OnGpuOnly"});
  checkFailure(missingModuleResult, 2, "needs a build with CUDA");
  CHECK_THAT(missingModuleResult.err, !Contains("did you mean"));
  checkFailure(run({"--set", "extra.type=output/Writter"}), 2, "did you mean 'output/Writer'?");
}

TEST_CASE_METHOD(DataDirectoryFixture,
                 "A workflow is read with a byte-order mark, CRLF and non-ASCII paths, and from a pipe", "[command]") {
  const std::string expected = computeDigest({"--config", "quadruplets", "--set", "tracks.max_zip=1.0"});
  CHECK(expected != computeDigest({"--config", "quadruplets"}));
  directory.write("mes réglages/base 1.toml", "\xEF\xBB\xBF[workflow]\r\nextends = \"quadruplets\"\r\n");
  const std::string text =
      "\xEF\xBB\xBF# réglé à 1 cm\r\n\r\n[workflow]\r\n\textends = 'base 1.toml'  \r\n[tracks]\r\nmax_zip=1";
  CHECK(computeDigest({"--config", directory.write("mes réglages/à moi.toml", text)}) == expected);
  CHECK(computeDigest({"--config", "/dev/stdin"},
                      "printf 'workflow.extends = \"quadruplets\"\\ntracks.max_zip = 1e0' |") == expected);
}

TEST_CASE_METHOD(DataDirectoryFixture,
                 "Invalid options and workflows exit with status 2, and name the key and the line", "[command]") {
  auto writeWorkflow = [&, fileCount = 0](const std::string& line) mutable {
    return directory.write(std::to_string(fileCount++) + "/my.toml",
                           "workflow.extends = 'triplets'\r\n[tracks]\r\n" + line);
  };
  const std::vector<std::pair<Arguments, std::string>> invalidCases{
      {{"--config", writeWorkflow("max_zp = 1")},
       "my.toml:3: module 'tracks' has no parameter 'max_zp'; did you mean 'max_zip'?"},
      {{"--config", writeWorkflow("max_zip = -1")}, "my.toml:3: tracks.max_zip takes a number of at least 0, not -1"},
      {{"--config", writeWorkflow("max_zip = 1,5")}, "my.toml:3: "},
      {{"--config", writeWorkflow("max_zip =")}, "my.toml:3: "},
      {{"--config", data + "/gain.bin"}, "gain.bin:1: "},
      {{"--config", "/dev/zero"}, "maximum workflow size"},
      {{"--config", std::string(300, 'x')}, "there is no workflow or file"},
      {{"--config", ""}, "the value of --config is empty"},
      {{"--summary", ""}, "the value of --summary is empty"},
      {{"--skipEvents", "-1"}, "--skipEvents takes an integer from 0"},
      {{"--maxEvents", "2.5"}, "--maxEvents takes an integer"},
      {{"--maxEvents", "--digest"}, "not '--digest'"},
      {{"--set", "tracks.max_zip"}, "MODULE.KEY=VALUE"},
      {{"--set", "tracks.max_zip=nan"}, "tracks.max_zip takes a number"}};
  for (const auto& [arguments, message] : invalidCases) checkFailure(run(arguments), 2, message);
  checkFailure(runQuadrille({"--data", ""}), 2, "the value of --data is empty");
}

TEST_CASE_METHOD(DataDirectoryFixture, "A data directory is checked even if no module reads it", "[command]") {
  checkFailure(runQuadrille({"--config", directory.write("own.toml", "source.type = 'testing/Generate'"),
                             "--plugin-path", getTestPluginDirectory(), "--data", directory / "nowhere"}),
               1, "nowhere: is not a data directory");
}

}  // namespace
}  // namespace quadrille::testing
