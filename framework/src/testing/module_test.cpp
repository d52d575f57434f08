#include "quadrille/module_test.h"

#include <fmt/core.h>

#include <filesystem>

#include "capture_guard.h"
#include "module_test_parts.h"
#include "quadrille/core/describe.h"
#include "quadrille/module/plugin_loader.h"

namespace quadrille {
namespace {

using harness::kTestedLabel;
using Results = ModuleTest::Results;

bool hasGpu() {
  try {
    return openCudaDevice() != nullptr;
  } catch (const Error&) {
    if (std::getenv("QUADRILLE_REQUIRE_GPU") != nullptr) throw;  // NOLINT(concurrency-mt-unsafe)
    return false;
  }
}

template <class List>
std::optional<int> findFirstDifference(const List& lhs, const List& rhs) {
  const auto mismatch = std::mismatch(lhs.begin(), lhs.end(), rhs.begin(), rhs.end()).first;
  return lhs == rhs ? std::nullopt : std::optional(int(mismatch - lhs.begin()));
}

/// Describes the first difference between `lhs` and `rhs`, or returns "" if they are identical.
std::string describeDifference(const OwnedTable& lhs, const OwnedTable& rhs) {
  if (const auto end = findFirstDifference(lhs.offsets, rhs.offsets)) {
    return fmt::format("the row count of '{}' in event {}", lhs.type.name, *end - 1);
  }
  for (std::size_t columnIndex = 0; columnIndex < lhs.columns.size(); ++columnIndex) {
    const auto byte = findFirstDifference(lhs.columns[columnIndex], rhs.columns[columnIndex]);
    if (!byte) continue;
    const ColumnType& column = lhs.type.columns[columnIndex];
    const int index = *byte / column.bytes;
    if (column.perEvent) return fmt::format("'{}/{}' in event {}", lhs.type.name, column.name, index);
    const auto start = std::upper_bound(lhs.offsets.begin(), lhs.offsets.end(), index) - 1;
    return fmt::format("'{}/{}' in row {} of event {}", lhs.type.name, column.name, index - *start,
                       start - lhs.offsets.begin());
  }
  return {};
}

std::string describeDifference(const Results& lhs, const Results& rhs) {
  if (const auto event = findFirstDifference(lhs.statuses, rhs.statuses))
    return fmt::format("the status of event {}", *event);
  if (const auto event = findFirstDifference(lhs.passed, rhs.passed))
    return fmt::format("whether event {} passes", *event);
  for (std::size_t index = 0; index < lhs.tables.size(); ++index) {
    if (std::string difference = describeDifference(lhs.tables[index], rhs.tables[index]); !difference.empty())
      return difference;
  }
  for (std::size_t index = 0; index < lhs.totals.size(); ++index) {
    if (lhs.totals[index].counts != rhs.totals[index].counts)
      return fmt::format("the total '{}'", lhs.totals[index].name);
  }
  return {};
}

}  // namespace

OwnedTable::OwnedTable(TableType tableType, const std::vector<int>& rowCounts) : type(std::move(tableType)) {
  for (const int rowCount : rowCounts) {
    if (rowCount < 0) throw Error(fmt::format("row count of '{}' must be non-negative, got {}", type.name, rowCount));
    offsets.push_back(offsets.back() + rowCount);
  }
  for (const ColumnType& column : type.columns) {
    columns.emplace_back(std::size_t(column.perEvent ? getEventCount() : offsets.back()) * column.bytes);
  }
}

ModuleTest::ModuleTest(std::string type, std::vector<std::string> settings)
    : type_(std::move(type)), settings_(std::move(settings)) {
  options.pluginFolders = {std::filesystem::read_symlink("/proc/self/exe").parent_path()};
}

OwnedTable& ModuleTest::addInput(const TableType& type, const std::vector<int>& rowCounts, const std::string& inputName,
                                 bool isCondition) {
  if (!isCondition) events = int(rowCounts.size());
  return inputs_.emplace_back(InputTable{{type, rowCounts}, inputName, isCondition}).table;
}

std::vector<std::string> ModuleTest::backends() const {
  const PluginLoader plugins(options.pluginFolders, options.level);
  const Placement placement = plugins.findAny(type_).make()->placement();
  std::vector<std::string> names;
  if (placement != Placement::cuda && plugins.find(type_, false) != nullptr) names.emplace_back("cpu");
  if (options.device) {
    names.push_back(options.device->getDescription());
  } else if (placement != Placement::host && hasGpu() && plugins.find(type_, true) != nullptr) {
    names.emplace_back("cuda");
  }
  return names;
}

Results ModuleTest::runOnce(const JobOptions& runOptions) const {
  Workflow workflow;
  const std::string origin = "ModuleTest of " + type_;
  workflow.set(fmt::format("{}.type={}", kTestedLabel, toString({type_})), origin);
  for (const std::string& setting : settings_) {
    if (!setting.contains('='))
      throw ConfigurationError(fmt::format("{}: expected KEY=VALUE, got '{}'", origin, setting));
    workflow.set(fmt::format("{}.{}", kTestedLabel, setting), origin);
  }
  workflow.add("events", [&] { return std::make_unique<harness::EmptyEventSource>(events); });
  for (const InputTable& given : inputs_) {
    const std::string& input = given.inputName.empty() ? given.table.type.name : given.inputName;
    if (!given.isCondition && given.table.getEventCount() != events) {
      throw Error(fmt::format("input '{}' has {} events, expected {}", input, given.table.getEventCount(), events));
    }
    workflow.add("given " + input, [&]() -> std::unique_ptr<Module> {
      if (given.isCondition) return std::make_unique<harness::ConditionProvider>(given.table);
      return std::make_unique<harness::InputProducer>(given.table);
    });
    if (!given.inputName.empty()) workflow.set(fmt::format("{}.inputs.{}=given {}", kTestedLabel, input, input));
  }

  Results results;
  workflow.add("results", [&] { return std::make_unique<harness::ResultCollector>(results); });
  const bool isFilter =
      getModuleKind(*PluginLoader(runOptions.pluginFolders, runOptions.level).findAny(type_).make()) == "filter";
  results.passed.assign(events, !isFilter);
  if (isFilter) {
    workflow.add("passed", [&] { return std::make_unique<harness::DecisionRecorder>(results.passed); });
    workflow.set(fmt::format("passed.when={}", kTestedLabel));
  }
  results.totals = Job(workflow, runOptions).run().totals;
  return results;
}

void ModuleTest::run() {
  constexpr std::uint8_t kPoison = 0x7F, kOtherPoison = 0xFF;
  const std::vector<std::string> names = backends();
  if (names.empty()) throw Error(fmt::format("{} runs only on a GPU, and there is none", type_));
  const CaptureGuard captureGuard;
  std::string firstRunName;
  for (const std::string& backend : names) {
    for (const bool isEventByEvent : {false, true}) {
      JobOptions runOptions = options;
      runOptions.backend = backend == "cuda" ? Backend::cuda : Backend::cpu;
      if (backend == "cpu") runOptions.device = nullptr;
      runOptions.threadCount = runOptions.streamCount = 2;
      // A device runs kernels on its own thread, where the guard's exception could not reach the caller.
      runOptions.guardsCaptures = backend == "cpu";
      runOptions.batch = isEventByEvent ? 1 : std::max(events, 1);
      runOptions.poison = isEventByEvent ? kOtherPoison : kPoison;
      if (isEventByEvent) runOptions.initialCapacity = 1;

      const std::string name = backend + (isEventByEvent ? ", event by event" : ", in one batch");
      Results results = runOnce(runOptions);
      if (firstRunName.empty()) {
        firstRunName = name;
        results_ = std::move(results);
      } else if (const std::string difference = describeDifference(results_, results); !difference.empty()) {
        throw Error(
            fmt::format("{}: {} differs between the runs on {}, and on {}. Every value must be written, and must "
                        "depend only on its own event",
                        type_, difference, firstRunName, name));
      }
    }
    fmt::print(stderr, "{} ran on {}.\n", type_, backend);
  }
}

OwnedTable& ModuleTest::getOutput(const TableType& type) {
  for (OwnedTable& table : results_.tables) {
    if (table.type.hash() == type.hash()) return table;
  }
  throw Error(fmt::format("{} has not been run, or makes no table '{}' with these columns", type_, type.name));
}

const std::vector<std::int64_t>& ModuleTest::total(const std::string& name) const {
  for (const Total& total : results_.totals) {
    if (total.name == name) return total.counts;
  }
  throw Error(fmt::format("{} has not been run, or has no histogram or count '{}'", type_, name));
}

int runTest(const std::function<void()>& test) {
  try {
    test();
    return 0;
  } catch (const std::exception& error) {
    fmt::print(stderr, "{}\n", error.what());
    return 1;
  }
}

}  // namespace quadrille
