#include <set>

#include "quadrille/core/shared_library.h"
#include "quadrille/module/plugin_loader.h"
#include "small_workflows.h"
#include "support/files.h"

namespace quadrille::testing {
namespace {

using Catch::Contains;

std::string getConfigurationError(const std::string& text, const std::vector<std::string>& settings = {}) {
  try {
    const Job job(parseWorkflow(text, settings), makeOptions("cpu"));
  } catch (const ConfigurationError& error) {
    return error.what();
  }
  return "no error";
}

std::uint64_t computeDigest(const Workflow& workflow) {
  JobOptions options = makeOptions("cpu");
  options.digest = true;
  return *runJob(workflow, options).digest;
}

TEST_CASE("Each workflow error is reported before the first event") {
  using Settings = std::vector<std::string>;
  const auto [settings, message] = GENERATE(table<Settings, std::string>({
      {{"left.type=testing/Shfit"}, "there is no module type 'testing/Shfit'; did you mean 'testing/Shift'?"},
      {{"left.type=Shift"}, "there is no module type 'Shift'"},
      {{"left.tims=1"}, "module 'left' has no parameter 'tims'; did you mean 'times'?"},
      {{"lfet.times=1"}, "no module is labelled 'lfet', and a new one needs a type; did you mean 'left'?"},
      {{"left.times=1.5"}, "left.times takes an integer, not 1.5"},
      {{"left.times=3e10"}, "left.times takes an integer from -2147483648 to 2147483647, not 30000000000"},
      {{"left.times=many"}, "left.times takes an integer, not \"many\""},
      {{"source.max_rows=-1"}, "source.max_rows takes an integer from 0 to 1000000, not -1"},
      {{"left.backend=gpu"}, "left.backend takes one of auto, cpu, cuda"},
      {{"left.backend=cuda"}, "the job runs on the CPU"},
      {{"left.inputs.numbers=sorce"}, "no module is labelled 'sorce'; did you mean 'source'?"},
      {{"left.inputs.numbers=combine"}, "module 'combine' does not make 'numbers'"},
      {{"extra.type=testing/Reverse"}, "choose one with extra.inputs.numbers"},
      {{"shift.inputs.numbers=right"}, "cycle: right needs reverse needs shift needs right"},
      {{"offset.type=testing/Multiples"}, "module 'left' reads 'offset', which no module makes"},
      {{"left.when=shift"}, "module 'shift' is not a filter"},
      {{"second.type=testing/Generate"}, "two sources, 'source' and 'second'"},
      {{"source.type=testing/Collatz"}, "the workflow has no source"},
      {{"workflow.transfer=total"}, "no module makes 'total'; did you mean 'totals'?"},
      {{"workflow.transfer=combine.numbers"}, "no module makes 'combine.numbers'"},
      {{"workflow.digets=totals"}, "did you mean 'digest'?"},
      {{"left"}, "Workflow::set takes MODULE.KEY=VALUE"},
  }));
  CHECK_THAT(getConfigurationError(kDiamond, settings), Contains(message));
}

TEST_CASE("An error in a workflow file names its line") {
  CHECK_THAT(getConfigurationError(kSourceOnly + "event = 3\n"),
             Contains("test.toml:4: ") && Contains("did you mean 'events'?"));
  CHECK_THAT(getConfigurationError(kSourceOnly + "events =\n"), Contains("test.toml:4: "));
  CHECK_THAT(getConfigurationError("events = 3\n"), Contains("test.toml:1: 'events' belongs under"));
}

TEST_CASE("Two declarations of one table must agree") {
  struct Reader : Sink {
    void consume(const Event& /*event*/) override {}
    TableType type{Numbers::kName, "", {{"value", "", ScalarKind::floating, 4, {}, 4, false}}};
    InputPort input{this, type, InputPort::Kind::table, "numbers"};
  };
  Workflow workflow = parseWorkflow(kSourceOnly);
  workflow.add("reader", [] { return std::make_unique<Reader>(); });
  CHECK_THROWS_WITH(Job(workflow, makeOptions("cpu")), Contains("declare the table 'numbers' with different columns"));
}

TEST_CASE("The path of an extended workflow is relative to the extending file") {
  const TemporaryDirectory directory;
  directory.write("base/diamond.toml", kDiamond);
  Workflow extended;
  extended.load(
      directory.write("derived/derived.toml", "[workflow]\nextends = '../base/diamond.toml'\n[left]\ntimes = 5\n"));
  CHECK(computeDigest(extended) == computeDigest(parseWorkflow(kDiamond, {"left.times=5"})));
  CHECK(computeDigest(extended) != computeDigest(parseWorkflow(kDiamond)));

  const std::string loop = directory.write("loop.toml", "[workflow]\nextends = 'loop.toml'\n");
  CHECK_THROWS_WITH(Workflow().load(loop), Contains("extends itself"));
}

TEST_CASE("A workflow may have a byte order mark, CRLF line ends and integers in floating-point notation") {
  std::string windowsText = "\xEF\xBB\xBF";
  for (const char character : kDiamond)
    windowsText += character == '\n' ? std::string("\r\n") : std::string(1, character);
  CHECK(computeDigest(parseWorkflow(windowsText)) == computeDigest(parseWorkflow(kDiamond)));
  CHECK(computeDigest(parseWorkflow(kDiamond, {"source.events=1e2", "shift.times=2.0"})) ==
        computeDigest(parseWorkflow(kDiamond)));
}

TEST_CASE("The plugin loader rejects an outdated plugin, an invalid library and an unknown level") {
  CHECK_THROWS_WITH(PluginLoader({getTestPluginDirectory() + "/outdated"}, "").find("outdated/Any", false),
                    Contains("was built for version 0") && Contains("build it again"));
  const TemporaryDirectory directory;
  directory.write("text.baseline.so", "not a library");
  CHECK_THROWS_WITH(PluginLoader({directory.path()}, "").find("text/Any", false),
                    Contains("cannot load") && Contains("text.baseline.so"));
  CHECK_THROWS_WITH(PluginLoader({}, "avx9000"), Contains("not 'avx9000'"));
}

TEST_CASE("SharedLibrary finds exported functions, and names a missing library or symbol") {
  const SharedLibrary library(getTestPluginDirectory() + "/outdated/outdated.baseline.so");
  CHECK(*library.getFunction<const int*()>("quadrillePlugin")() == 0);
  CHECK(library.findFunction<void()>("absent") == nullptr);
  CHECK_THROWS_WITH(library.getFunction<void()>("absent"),
                    Contains("outdated.baseline.so does not export the symbol absent"));
  CHECK_THROWS_WITH(SharedLibrary("libquadrille_absent.so"), Contains("cannot load libquadrille_absent.so"));
}

TEST_CASE("Each vector level has a separate library") {
  std::set<const ModuleEntry*> entries;
  for (const std::string& level : getBuiltLevels())
    entries.insert(PluginLoader({}, level).find("hits/HitFinder", false));
  CHECK(entries.size() == getBuiltLevels().size());
  CHECK(PluginLoader({}, "").find("hits/HitFinder", false) ==
        PluginLoader({}, getBuiltLevels().at(0)).find("hits/HitFinder", false));
}

}  // namespace
}  // namespace quadrille::testing
