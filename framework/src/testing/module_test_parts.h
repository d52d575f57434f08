// The modules that a `ModuleTest` adds around the module under test.
#pragma once

#include <algorithm>
#include <cstring>
#include <deque>

#include "quadrille/any_table.h"
#include "quadrille/module.h"
#include "quadrille/module_test.h"

namespace quadrille::harness {

inline constexpr auto kTestedLabel = "module";

/// Copies `eventCount` events of `source`, starting at `firstEvent`, to `destination`, which fits them exactly.
inline void copyEvents(const OwnedTable& source, int firstEvent, int eventCount, const TableLayout& destination) {
  const int firstRow = source.offsets[firstEvent];
  for (int event = 0; event <= eventCount; ++event)
    destination.offsets[event] = source.offsets[firstEvent + event] - firstRow;
  for (int columnIndex = 0; columnIndex < destination.columnCount; ++columnIndex) {
    const std::size_t start = std::size_t(destination.columns[columnIndex].perEvent ? firstEvent : firstRow) *
                              destination.columns[columnIndex].bytes;
    std::copy_n(source.columns[columnIndex].data() + start,
                destination.getFilledBytes(columnIndex, destination.capacity), destination.columns[columnIndex].data);
  }
}

/// A source of `eventCount` events that have no tables.
class EmptyEventSource : public Source {
 public:
  explicit EmptyEventSource(int eventCount) : eventCount_(eventCount) {}

  Placement placement() const override { return Placement::host; }
  std::optional<std::int64_t> size() const override { return eventCount_; }
  Reservation reserve(std::int64_t /*inputIndex*/, int maxEventCount) override { return {maxEventCount}; }
  void produce(Batch& /*batch*/) const override {}

 private:
  int eventCount_;
};

class InputProducer : public Producer {
 public:
  explicit InputProducer(const OwnedTable& table) : table_(table), output_(this, table.type, OutputPort::Kind::table) {}

  Placement placement() const override { return Placement::host; }
  void produce(Batch& batch) const override {
    const int firstEvent = int(batch.firstInputIndex());
    const int rowCount = table_.offsets[firstEvent + batch.events()] - table_.offsets[firstEvent];
    copyEvents(table_, firstEvent, batch.events(), batch.makeAnyOnHost(output_, rowCount).layout());
  }

 private:
  const OwnedTable& table_;
  OutputPort output_;
};

class ConditionProvider : public ConditionsSource {
 public:
  explicit ConditionProvider(const OwnedTable& table)
      : table_(table), output_(this, table.type, OutputPort::Kind::table) {}

  void load(const JobContext& /*job*/, Event& conditions) const override {
    copyEvents(table_, 0, 1, conditions.makeAny(output_, table_.offsets[1]).layout());
  }

 private:
  const OwnedTable& table_;
  OutputPort output_;
};

/// Stores the tables of the module under test, and the status of each event.
class ResultCollector : public BatchSink {
 public:
  explicit ResultCollector(ModuleTest::Results& results) : results_(results) {}

  void chooseInputs(const JobContext& /*job*/, InputChoice& choice) override {
    for (const InputChoice::Product& product : choice.products) {
      if (product.module != kTestedLabel) continue;
      products_.push_back(product.id);
      results_.tables.emplace_back(*product.type, std::vector<int>{});
    }
    choice.whole = products_;
  }

  void consumeBatch(FinishedBatch& batch) override {
    for (const Event::Identity& event : batch.events()) results_.statuses.push_back(event.status);
    for (std::size_t productIndex = 0; productIndex < products_.size(); ++productIndex) {
      const TableLayout table = batch.table(products_[productIndex]);
      for (int event = 0; event < table.events; ++event) appendEvent(table, event, results_.tables[productIndex]);
    }
  }

 private:
  static void appendEvent(const TableLayout& source, int event, OwnedTable& destination) {
    destination.offsets.push_back(destination.offsets.back() + source.getRowCount(event));
    for (int columnIndex = 0; columnIndex < source.columnCount; ++columnIndex) {
      const ColumnLayout& column = source.columns[columnIndex];
      const std::size_t bytes = std::size_t(column.perEvent ? 1 : source.getRowCount(event)) * column.bytes;
      destination.columns[columnIndex].resize(destination.columns[columnIndex].size() + bytes);
      if (source.hides(event)) continue;
      const std::size_t start = std::size_t(column.perEvent ? event : source.offsets[event]) * column.bytes;
      std::copy_n(column.data + start, bytes, destination.columns[columnIndex].end() - std::ptrdiff_t(bytes));
    }
  }

  ModuleTest::Results& results_;
  std::vector<int> products_;
};

/// Records which events the module under test accepts, if it is a filter.
class DecisionRecorder : public Sink {
 public:
  explicit DecisionRecorder(std::vector<bool>& passed) : passed_(passed) {}

  void consume(const Event& event) override { passed_[event.inputIndex()] = event.status() == 0; }

 private:
  std::vector<bool>& passed_;
};

}  // namespace quadrille::harness
