/// @file
/// Unit tests of one module: provide input tables, run it on every available backend, and check its outputs.
///
///     ModuleTest test("my_plugin/MyModule");
///     test.give<Tracks>({2, 0})[0]->pt[1] = 3.5;  // two events, with 2 rows and 0 rows
///     test.run();
///     QD_EXPECT(*test.output<Counts>()[0]->count == 1);
#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <functional>
#include <string>
#include <vector>

#include "quadrille/core/error.h"
#include "quadrille/core/expect.h"
#include "quadrille/job.h"
#include "quadrille/table/table_type.h"

namespace quadrille {

/// A table that owns its storage, in pageable host memory.
struct QD_EXPORT OwnedTable {
  /// Makes a zero-filled table of `type` with `rowCounts[event]` rows in each event. Counts must be non-negative.
  OwnedTable(TableType type, const std::vector<int>& rowCounts);

  int getEventCount() const { return int(offsets.size()) - 1; }

  /// Requires that `type` describes `Table`.
  template <class Table>
  View<Table> getView() {
    View<Table> view{{offsets.data(), nullptr, getEventCount(), offsets.back()}};
    for (std::size_t column = 0; column < columns.size(); ++column) view.columns[column] = columns[column].data();
    return view;
  }

  TableType type;
  std::vector<int> offsets{0};
  std::vector<std::vector<std::byte>> columns;
};

/// Runs one producer, analyser or filter on given tables.
class QD_EXPORT ModuleTest {
 public:
  /// `type` is "PLUGIN/Type", and each entry of `settings` is "KEY=VALUE". The module gets the label "module". Its
  /// plugin is searched for in the directory of the test program, and then on the default plugin path.
  explicit ModuleTest(std::string type, std::vector<std::string> settings = {});

  /// Returns a zero-filled input with `rowCounts[event]` rows in each event, to be filled before `run`. `inputName`
  /// selects the input of a module that reads several tables of one type.
  template <class Table>
  View<Table> give(const std::vector<int>& rowCounts, const std::string& inputName = "") {
    return addInput(tableType<Table>(), rowCounts, inputName, false).template getView<Table>();
  }
  /// Returns a zero-filled condition with `rowCount` rows, to be filled before `run`.
  template <class Table>
  Rows<Table> giveCondition(int rowCount = 0) {
    return addInput(tableType<Table>(), {rowCount}, "", true).template getView<Table>()[0];
  }

  /// Returns whether an available backend can run the module. A `CudaProducer` requires a GPU.
  bool canRun() const { return !backends().empty(); }
  /// The available backends that can run the module: "cpu", and "cuda" or the description of `options.device`.
  std::vector<std::string> backends() const;

  /// Runs the module twice on each backend. The first run has all events in one batch. The second has one event in each
  /// batch, an initial capacity of 1, and a different fill byte in uninitialised memory. Throws an `Error` if the
  /// results are not bitwise identical, or if a portable kernel dereferences `this` or a captured reference.
  void run();

  /// Returns the output of type `Table`. Throws an `Error` before `run`, or if the module has no such output.
  template <class Table>
  View<const Table> output() {
    return getOutput(tableType<Table>()).template getView<const Table>();
  }
  /// Returns whether the module, if it is a filter, accepted `event`. Requires a successful `run`.
  bool passed(int event) const { return results_.passed.at(event); }
  /// Returns the status of `event`. Requires a successful `run`.
  std::uint32_t status(int event) const { return results_.statuses.at(event); }
  /// Returns the underflow, bins and overflow of the histogram `name`, or the single value of the count `name`.
  const std::vector<std::int64_t>& total(const std::string& name) const;

  /// The event count. `give` sets it, so assign it only for a module that reads no table.
  int events = 1;
  /// The options of the runs, such as `pluginFolders` and `level`. If `device` is set, it is used instead of a GPU.
  JobOptions options;

  struct Results {
    std::vector<OwnedTable> tables;
    std::vector<bool> passed;
    std::vector<std::uint32_t> statuses;
    std::vector<Total> totals;
  };

 private:
  struct InputTable {
    OwnedTable table;
    std::string inputName;
    bool isCondition;
  };

  OwnedTable& addInput(const TableType& type, const std::vector<int>& rowCounts, const std::string& inputName,
                       bool isCondition);
  OwnedTable& getOutput(const TableType& type);
  Results runOnce(const JobOptions& runOptions) const;

  std::string type_;
  std::vector<std::string> settings_;
  std::deque<InputTable> inputs_;
  Results results_;
};

/// For a `main` without a test library: calls `test`, prints any exception, and returns the exit status.
QD_EXPORT int runTest(const std::function<void()>& test);

}  // namespace quadrille
