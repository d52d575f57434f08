// The source that reads tables of any type from output files.
#include <fmt/core.h>
#include <fmt/ranges.h>

#include <deque>
#include <map>
#include <set>

#include "provenance.h"
#include "quadrille/any_table.h"
#include "quadrille/hdf5/origin.h"
#include "quadrille/hdf5/results_file.h"
#include "quadrille/module.h"
#include "quadrille/workflow.h"
#include "stored_files.h"
#include "stored_tables.h"

namespace quadrille::output {
namespace {

using hdf5::ResultsFile;

/// The status of an event above `max_event_bytes`, which is the same as in the source of raw files.
constexpr std::uint32_t kTooManyBytes = 100;
/// The flag distinguishes the reader's own limit from a stored status of 100.
constexpr std::uint32_t kTooManyStoredBytes = kTooManyBytes | 1U << 30U;

}  // namespace

class Reader : public StoredSource {
 public:
  Reader() { declareLimit(this, {"max_event_bytes", kTooManyBytes, kTooManyStoredBytes}); }

  Placement placement() const override { return Placement::host; }
  bool takesInput() const override { return true; }
  bool acceptsAmbiguousInputs() const override { return true; }

  /// Declares an output for each stored table that no other module produces.
  void chooseOutputs(const JobContext& job, OutputChoice& choice) override {
    if (job.inputs.empty()) throw ConfigurationError("no input is given: --input must name an output file");
    producers_.loadText(choice.producerConfig, "the workflow");
    std::vector<const TableType*> usedTypes = choice.made;
    usedTypes.insert(usedTypes.end(), choice.read.begin(), choice.read.end());
    ruleSets_ = collectStorageRules(usedTypes);
    conditions_ = JobConditions(job.dataDirectory, ruleSets_, choice.made);
    for (const StorageRules* rules : ruleSets_) {
      if (const TableType* type = findType(choice.made, rules->conditionsTable))
        conditionPorts_.emplace_back(this, *type, InputPort::Kind::condition, type->name.c_str());
    }
    std::optional<TableSelection> selection;
    for (const std::string& path : job.inputs) {
      ResultsFile& file = files_.add(path);
      if (file.isTruthFile()) throw Error(path + " is a truth file, not an output file: pass its directory to --data");
      const StoredHistory history = readHistory(file);
      const TableSelection current(file, history, choice, optionalTables_);
      if (!selection) selection = current;
      selection->intersect(current, choice);
      for (const auto& [name, table] : selection->tables) requireColumns(file, table);
      collectWarnings(file, history);
      pathByConditions_.try_emplace(file.attributes[hdf5::kConditionsAttribute], path);
      failures_.add(history.failures);
      dependencies_.add(history.dependencies);
    }
    for (auto& [name, table] : selection->tables) tables_.emplace_back(this, std::move(table));
    warnings_.merge(selection->warnings);
    choice.missingTables = optionalTables_;
  }

  void beginJob(const JobContext& job) override {
    for (const std::string& warning : warnings_) job.log("warning: ", warning);
    for (const InputPort& port : conditionPorts_) conditionTables_.push_back(&job.conditions->condition(port.product));

    const std::string& hashes = conditions_.getHashes();
    for (const auto& [storedHashes, path] : pathByConditions_) {
      if (hashes.empty() || storedHashes == hashes) continue;
      if (!allowsOtherConditions_) {
        throw ConfigurationError(fmt::format(
            "{} was made {} those in {}; to allow that, add --set {}.other_conditions=true", path,
            storedHashes.empty() ? "without conditions files, so possibly not with" : "with other conditions than",
            job.dataDirectory, label()));
      }
      hasOtherConditions_ = true;
      if (conditions_.updateHashes(storedHashes) == hashes) continue;
      const std::string updateFiles = fmt::to_string(fmt::join(conditions_.getUpdateFiles(), " and "));
      job.log("warning: the conditions in ", job.dataDirectory, " have no effect on the tables that are stored in ",
              path, updateFiles.empty() ? "" : ", except for " + updateFiles);
    }
  }

  std::optional<std::int64_t> size() const override { return files_.getEventCount(); }

  Reservation reserve(std::int64_t inputIndex, int maxEventCount) override {
    if (size() == 0) return {};
    const auto lock = hdf5::lockLibrary();
    const auto [file, firstEvent] = locateEvent(inputIndex);
    const int eventCount = countEventsWithinLimit(
        file, firstEvent, int(std::min<std::int64_t>(maxEventCount, file.eventCount - firstEvent)));
    if (eventCount == 0) return {.events = 1, .statuses = {kTooManyStoredBytes}};
    file.verifyEvents(firstEvent, eventCount);
    return {.events = eventCount, .statuses = readStatuses(file, firstEvent, eventCount)};
  }

  void produce(Batch& batch) const override {
    auto lock = hdf5::lockLibrary();
    const auto [file, firstEvent] = locateEvent(batch.firstInputIndex());
    const std::string path = file.path;
    const bool readsRows = batch.events() > 1 || countEventsWithinLimit(file, firstEvent, 1) == 1;
    std::vector<const TableStorage*> storages;
    for (const Table& table : tables_) {
      if (batch.wants(table.port)) storages.push_back(&readTable(batch, table, file, firstEvent, readsRows));
    }
    lock.unlock();
    for (int event = 0; event < batch.events(); ++event) {
      try {
        checkAndUpdateEvent({.tables = storages, .conditions = conditionTables_, .index = event});
      } catch (const Error& error) {
        throw Error(fmt::format("{}: event {}: {}", path, firstEvent + event, error.what()));
      }
    }
  }

  const JobConditions& getConditions() const override { return conditions_; }
  const FailureRecord& getFailures() const override { return failures_; }
  const DependencyRecord& getDependencies() const override { return dependencies_; }

  std::vector<Total> readTotals(const hdf5::InputRange& batchRange, const hdf5::InputRange& runRange) const override {
    const std::vector<StoredFiles::File>& files = files_.getFiles();
    // Files without events can follow the last event.
    const std::int64_t end = batchRange.end() + int(batchRange.end() == files_.getEventCount());
    std::vector<Total> totals;
    for (auto file = std::ranges::lower_bound(files, batchRange.first, {}, &StoredFiles::File::firstEvent);
         file != files.end() && file->firstEvent < end; ++file) {
      if (file->endEvent > runRange.end()) continue;
      for (Total& total : files_.open(file - files.begin()).readTotals()) {
        if (!outdatedTotals_.contains(total.name)) totals.push_back(std::move(total));
      }
    }
    return totals;
  }

 private:
  struct Table : StoredTable {
    Table(Module* owner, StoredTable stored)
        : StoredTable(std::move(stored)), port(owner, type, OutputPort::Kind::optional) {}
    OutputPort port;
  };

  StoredHistory readHistory(ResultsFile& file) const {
    return {file, producers_, conditions_.findChangedModules(file.attributes[hdf5::kConditionsAttribute])};
  }

  void collectWarnings(const ResultsFile& file, const StoredHistory& history) {
    for (const auto& [name, cause] : file.skipped)
      warnings_.insert(fmt::format("{}: {} {}, and is skipped", file.path, toString({name}), cause));
    if (const auto cause = file.attributes.find(hdf5::kIncompleteAttribute); cause != file.attributes.end()) {
      warnings_.insert(fmt::format("{} is incomplete: {}", file.path, toString({cause->second})));
    }
    for (const Total& total : file.readTotals()) {
      if (!history.isTotalOutdated(total.name)) continue;
      outdatedTotals_.insert(total.name);
      if (std::ranges::contains(history.runningModules, total.name.substr(0, total.name.find('.')))) continue;
      warnings_.insert(total.name + " is not passed on: it comes from results that this job replaces");
    }
  }

  /// Returns the file that contains `inputIndex`, and the index of that event in the file.
  std::pair<ResultsFile&, std::int64_t> locateEvent(std::int64_t inputIndex) const {
    const std::int64_t event = inputIndex % files_.getEventCount();
    const std::size_t index = files_.findFile(event);
    return {files_.open(index), event - files_.getFiles()[index].firstEvent};
  }

  void checkEvent(const StoredEvent& event) const {
    for (const StorageRules* rules : ruleSets_) {
      if (rules->checkEvent != nullptr) rules->checkEvent(event);
    }
  }

  /// The updates require valid input, and kernels require valid results.
  void checkAndUpdateEvent(const StoredEvent& event) const {
    checkEvent(event);
    if (!hasOtherConditions_) return;
    conditions_.updateEvent(event);
    checkEvent(event);
  }

  int countEventsWithinLimit(ResultsFile& file, std::int64_t firstEvent, int maxEventCount) const {
    std::set<std::string> groups;
    for (const Table& table : tables_) groups.insert(table.group);
    return file.countEventsWithin(maxEventBytes_, groups, firstEvent, maxEventCount);
  }

  std::vector<std::uint32_t> readStatuses(ResultsFile& file, std::int64_t firstEvent, int eventCount) const {
    std::vector<std::uint32_t> statuses(eventCount);
    file.read(hdf5::kEventsGroup, hdf5::makeColumnType<std::uint32_t>("status"), firstEvent, eventCount,
              statuses.data());
    if (std::ranges::count(statuses, 0) == eventCount) return {};
    const StoredHistory history = readHistory(file);
    for (std::uint32_t& status : statuses)
      status = history.isRetried(status) ? 0 : std::min(status, EventMask::kRejected - 1);
    return statuses;
  }

  /// Without `readsRows`, it reads only the per-event columns.
  static const TableStorage& readTable(Batch& batch, const Table& table, ResultsFile& file, std::int64_t firstEvent,
                                       bool readsRows) {
    const int eventCount = batch.events();
    const std::vector<std::int64_t> offsets = table.group == hdf5::kEventsGroup || !readsRows
                                                  ? std::vector<std::int64_t>(eventCount + 1)
                                                  : file.readOffsets(table.group, firstEvent, eventCount);
    const std::int64_t firstRow = offsets.front();
    const int rowCount = int(offsets.back() - firstRow);
    const TableStorage& storage = batch.makeAnyOnHost(table.port, rowCount);
    const TableLayout layout = storage.layout();
    std::ranges::transform(offsets, layout.offsets, [&](std::int64_t offset) { return int(offset - firstRow); });
    for (int index = 0; index < layout.columnCount; ++index) {
      const ColumnType& column = table.type.columns[index];
      file.read(table.group, column, column.perEvent ? firstEvent : firstRow, column.perEvent ? eventCount : rowCount,
                layout.columns[index].data);
    }
    return storage;
  }

  Parameter<std::vector<std::string>> optionalTables_{
      this, "may_lack", {}, "tables that the lists of [workflow] may name even if they are not stored"};
  Parameter<int> maxEventBytes_{
      this, "max_event_bytes", 1 << 27,
      "maximum size of the rows of one event, and of one batch; a larger event is skipped and fails with status 100",
      atLeast(0)};
  Parameter<bool> allowsOtherConditions_{
      this, "other_conditions", false,
      "whether the conditions in --data may differ from those of the input; stored columns that "
      "depend on them, such as hit positions, are then recomputed"};

  mutable StoredFiles files_;  // guarded by `hdf5::lockLibrary`
  Workflow producers_;
  std::vector<const StorageRules*> ruleSets_;
  JobConditions conditions_;
  std::set<std::string> warnings_, outdatedTotals_;
  DependencyRecord dependencies_;
  std::map<std::string, std::string> pathByConditions_;  // the first input with each set of hashes
  bool hasOtherConditions_ = false;
  std::deque<InputPort> conditionPorts_;
  std::vector<const TableStorage*> conditionTables_;  // the host copies, which live as long as the job
  FailureRecord failures_;
  std::deque<Table> tables_;
};

QUADRILLE_MODULE(Reader, "Reads each required table that no module produces from the output files in --input.");

}  // namespace quadrille::output
