// The sink that writes tables of any type to an output file.
#include <fmt/core.h>

#include <optional>

#include "quadrille/core/file_signatures.h"
#include "quadrille/hdf5/column_writer.h"
#include "quadrille/hdf5/results_file.h"
#include "quadrille/hdf5/shard.h"
#include "quadrille/pending_file.h"
#include "run_record.h"
#include "selection.h"

namespace quadrille::output {
namespace {

using hdf5::ColumnWriter;
using hdf5::makeColumnType;
using Events = std::span<const Event::Identity>;

void appendPerEvent(ColumnWriter& writer, const TableLayout& table, int column, Events events) {
  for (const Event::Identity& event : events) {
    if (column == SelectedColumn::kRowCount) {
      const int rowCount = table.getRowCount(event.index);
      writer.append(&rowCount, 1);
    } else if (table.hides(event.index)) {
      writer.appendPadding({}, 1);
    } else {
      writer.append(table.columns[column].data + std::size_t(event.index) * table.columns[column].bytes, 1);
    }
  }
}

/// Appends `column` of `table`, which has the row counts of `group`. Contiguous events are appended in one call.
void appendRows(ColumnWriter& writer, const SelectedColumn& column, const TableLayout& table, const EventRanges& group,
                Events events) {
  const ColumnLayout& values = table.columns[column.column];
  std::int64_t first = 0, end = 0;
  const auto flushAndSeek = [&](std::int64_t row) {
    writer.append(values.data + first * values.bytes, end - first);
    first = end = row;
  };
  for (const Event::Identity& event : events) {
    const int rowCount = group.getRowCount(event.index);
    if (rowCount == 0) continue;
    if (table.hides(event.index)) {
      flushAndSeek(0);
      writer.appendPadding(column.type.kind == ScalarKind::signedInteger ? ~std::byte{} : std::byte{}, rowCount);
      continue;
    }
    if (table.getRowCount(event.index) != rowCount) {
      throw Error(fmt::format("'{}' has {} rows in event {}, but the table that it extends has {}", column.table,
                              table.getRowCount(event.index), event.inputIndex, rowCount));
    }
    if (table.offsets[event.index] != end) flushAndSeek(table.offsets[event.index]);
    end += rowCount;
  }
  flushAndSeek(0);
}

/// An output file that is being written.
class OpenFile {
 public:
  OpenFile(const PendingFile& pending, const Selection& selection, int deflate)
      : file_(hdf5::File::overwrite(pending.path(), pending.name())),
        deflate_(deflate),
        status_(file_, hdf5::kEventsGroup, makeColumnType<std::uint32_t>("status"), deflate),
        digest_(file_, hdf5::kEventsGroup, makeColumnType<std::uint64_t>("digest"), deflate),
        perEvent_(makeColumns(hdf5::kEventsGroup, selection.perEvent)) {
    const auto isIndex = [](const SelectedColumn& column) { return column.type.name == "index"; };
    if (std::ranges::none_of(selection.perEvent, isIndex)) {
      index_.emplace(file_, hdf5::kEventsGroup, makeColumnType<std::int64_t>("index"), deflate);
    }
    for (const SelectedGroup& selected : selection.groups) {
      Group& group =
          groups_.emplace_back(Group{selected.product,
                                     {file_, selected.name, makeColumnType<std::int64_t>(hdf5::kOffsets), deflate},
                                     makeColumns(selected.name, selected.columns)});
      group.offsets.append(&group.rowCount, 1);
    }
  }

  hdf5::File& file() { return file_; }

  /// `reservedBytes` is as for `File::deferWrites`.
  void append(FinishedBatch& batch, std::int64_t reservedBytes) {
    file_.deferWrites({}, reservedBytes);
    const Events events = batch.events();
    for (const Event::Identity& event : events) {
      if (index_) index_->append(&event.inputIndex, 1);
      status_.append(&event.status, 1);
      digest_.append(&event.digest, 1);
    }
    for (auto& [column, writer] : perEvent_) appendPerEvent(writer, batch.table(column.product), column.column, events);
    for (Group& group : groups_) append(batch, group, reservedBytes);
    file_.finishWrites();
  }

  void finish() {
    if (index_) index_->finish();
    status_.finish();
    digest_.finish();
    for (Column& column : perEvent_) column.writer.finish();
    for (Group& group : groups_) {
      group.offsets.finish();
      for (Column& column : group.columns) column.writer.finish();
    }
    file_.flush();
  }

 private:
  struct Column {
    SelectedColumn selected;
    ColumnWriter writer;
  };
  struct Group {
    int product;
    ColumnWriter offsets;
    std::vector<Column> columns;
    std::int64_t rowCount = 0;
  };

  std::vector<Column> makeColumns(const std::string& group, const std::vector<SelectedColumn>& selected) {
    std::vector<Column> columns;
    for (const SelectedColumn& column : selected) {
      hdf5::Attributes attributes;
      if (!column.table.empty()) attributes[hdf5::kTableAttribute] = column.table;
      if (column.type.perEvent && group != hdf5::kEventsGroup) attributes[hdf5::kRowsAttribute] = "event";
      columns.push_back({column, {file_, group, column.type, deflate_, attributes}});
    }
    return columns;
  }

  void append(FinishedBatch& batch, Group& group, std::int64_t reservedBytes) {
    const TableLayout groupTable = batch.table(group.product);
    for (const Event::Identity& event : batch.events()) {
      group.rowCount += groupTable.getRowCount(event.index);
      group.offsets.append(&group.rowCount, 1);
    }
    for (auto& [column, writer] : group.columns) {
      const TableLayout table = column.product == group.product ? groupTable : batch.table(column.product);
      if (column.type.perEvent) {
        appendPerEvent(writer, table, column.column, batch.events());
      } else {
        const ColumnLayout& values = table.columns[column.column];
        file_.deferWrites({values.data, std::size_t(table.capacity) * values.bytes}, reservedBytes);
        appendRows(writer, column, table, groupTable, batch.events());
      }
    }
  }

  hdf5::File file_;
  int deflate_;
  std::optional<ColumnWriter> index_;
  ColumnWriter status_, digest_;
  std::vector<Column> perEvent_;
  std::vector<Group> groups_;
};

}  // namespace

class Writer : public BatchSink {
 public:
  void chooseInputs(const JobContext& job, InputChoice& choice) override {
    if (getPath(job).empty()) return;
    selection_.emplace(tables_->empty() ? choice.written : *tables_, choice);
    choice.needsDigests = choice.forbidsRepeats = true;
    findUpstreamModules_ = choice.findUpstreamModules;
    std::vector<const TableType*> types;
    types.reserve(choice.products.size());
    for (const InputChoice::Product& product : choice.products) types.push_back(product.type);
    ruleSets_ = collectStorageRules(types);
  }

  void beginJob(const JobContext& job) override {
    if (!selection_) return;
    requireMatchingExtension(getPath(job), FileFormat::hdf5);
    pending_.emplace(getPath(job), job);
    openFile_.emplace(*pending_, *selection_, compression_);
    record_.emplace(openFile_->file(), job, shard_, ruleSets_);
    openFile_->file().setAttribute(hdf5::kDependenciesAttribute, findDependencies(job).toString());
    runState_ = job.runState;
    // Threads write faster but use more CPU time, which a job on the CPU needs for its events.
    usesThreads_ = job.backend != "cpu" && compression_ == 0;
  }

  void consumeBatch(FinishedBatch& batch) override {
    if (!openFile_) return;
    const auto lock = hdf5::lockLibrary();
    isConsistent_ = false;
    const std::int64_t reservedBytes = pending_->preallocateBeyond(openFile_->file().size());
    openFile_->append(batch, usesThreads_ ? reservedBytes : 0);
    record_->addBatch(batch);
    isConsistent_ = true;
    writtenEventCount_ += std::ssize(batch.events());
  }

  std::string endJob() override {
    if (!openFile_) return {};
    const bool hasEndedEarly = runState_->hasReachedTimeLimit;
    close(hasEndedEarly ? fmt::format("the time limit ended the run after {} events", record_->getProcessedEventCount())
                        : "");
    pending_->publish();
    return fmt::format("Wrote {} events to {}{}.\n", writtenEventCount_, pending_->name(),
                       hasEndedEarly ? ", marked as incomplete" : "");
  }

  std::string endEarly(const std::string& cause) override {
    if (!record_ || record_->getProcessedEventCount() == 0 || !isConsistent_) return {};
    const auto lock = hdf5::lockLibrary();  // on rank 0, workers may still be reading
    close(cause);
    return pending_->publishIncomplete(writtenEventCount_, true);
  }

 private:
  std::string getPath(const JobContext& job) const { return file_->empty() ? job.output : *file_; }

  DependencyRecord findDependencies(const JobContext& job) const {
    const auto* storedSource = dynamic_cast<const StoredSource*>(job.source);
    DependencyRecord record = storedSource != nullptr ? storedSource->getDependencies() : DependencyRecord();
    for (const SelectedGroup& group : selection_->groups) {
      for (const SelectedColumn& column : group.columns) {
        if (storedSource != nullptr && column.module == storedSource->label()) continue;
        record.set(column.table.empty() ? group.name : column.table, findUpstreamModules_(column.module));
      }
    }
    for (const Total* total : job.totals)
      record.set(DependencyRecord::getTotalsItem(total->module), findUpstreamModules_(total->module));
    return record;
  }

  void close(const std::string& earlyEndCause) {
    pending_->truncateTo(openFile_->file().size());
    record_->finish(openFile_->file(), earlyEndCause);
    openFile_->finish();
    openFile_.reset();
  }

  Path file_{this, "file", "", "the file to write; if empty, that of --output; if both are empty, nothing is written"};
  Parameter<std::vector<std::string>> tables_{
      this, "tables", {}, "entries of the form TABLE or TABLE/COLUMN; if empty, workflow.write"};
  Parameter<int> compression_{this, "compression", 0, "gzip level, applied after a byte shuffle; 0 for no compression",
                              between(0, 9)};
  Parameter<std::string> shard_{this, hdf5::kShardAttribute, "",
                                "the shard of the run that this job processes; --shard sets it"};

  std::optional<Selection> selection_;
  std::optional<PendingFile> pending_;
  std::optional<OpenFile> openFile_;
  std::optional<RunRecord> record_;
  std::vector<const StorageRules*> ruleSets_;
  const RunState* runState_ = nullptr;
  decltype(InputChoice::findUpstreamModules) findUpstreamModules_;
  std::int64_t writtenEventCount_ = 0;
  bool usesThreads_ = false;
  bool isConsistent_ = true;  // false while a batch is partly written
};

QUADRILLE_MODULE(Writer, "Writes tables of any type to an HDF5 file.");

}  // namespace quadrille::output
