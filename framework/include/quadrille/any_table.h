/// @file
/// Interfaces for sources and sinks whose table types are selected when the job starts.
#pragma once

#include <functional>
#include <map>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "quadrille/module/event.h"
#include "quadrille/table/table_layout.h"
#include "quadrille/workflow.h"

namespace quadrille {

/// The argument of `Source::chooseOutputs`. The source adds an output by constructing an `OutputPort`.
struct OutputChoice {
  /// The table types that other modules produce, and those that they read.
  std::vector<const TableType*> made, read;

  /// The configuration of all modules other than sources and sinks, with every parameter, as TOML.
  std::string producerConfig;
  /// Set by the source: tables that are missing from its input, but that the lists of `[workflow]` may still name.
  std::vector<std::string> missingTables;
};

/// The argument of `BatchSink::chooseInputs`: the available products, and the sink's selection.
struct QD_EXPORT InputChoice {
  struct Product {
    int id;
    std::string name;    ///< the table name, or LABEL.TABLE if several modules produce the table
    std::string module;  ///< the label of its producer
    const TableType* type;
    int extends;  ///< the id of the product that it adds columns to, or -1
  };

  /// Returns the product `name`: LABEL.TABLE, or TABLE for the first module of the workflow that produces it.
  /// Returns null for an entry of `missingTables`, and throws a `ConfigurationError` for any other unknown name.
  const Product* find(const std::string& name) const;

  const Workflow& workflow;
  std::vector<Product> products;
  std::vector<std::string> missingTables;  ///< see `OutputChoice::missingTables`
  /// The entries of `workflow.write`, and the tables of the modules that were added after it was set.
  std::vector<std::string> written;

  /// Returns `label` and the labels of all modules that this module depends on, filters included.
  std::function<std::set<std::string>(const std::string& label)> findUpstreamModules;

  /// Set by the sink: the ids of the products that it reads completely, and of those of which it reads only the row
  /// counts and per-event columns. Unlike an `Input`, such a product does not pass its producer's mask to the sink.
  std::vector<int> whole, headers;
  bool needsDigests = false;    ///< set by the sink, to request `Event::digest`
  bool forbidsRepeats = false;  ///< set by the sink, to prevent the job from reading its input more than once
};

/// A completed batch, as passed to `BatchSink::consumeBatch`.
class QD_EXPORT FinishedBatch {
 public:
  virtual ~FinishedBatch() = default;
  /// The events that passed the sink's filters, including failed events.
  virtual std::span<const Event::Identity> events() const = 0;
  /// Returns the number of events in the batch, including those that the filters rejected.
  virtual int getEventCount() const = 0;
  /// Calls `body` for each entry of `events()`, in input order.
  virtual void eachEvent(const std::function<void(const Event&)>& body) = 0;
  /// Returns the table with the id `product`, with its producer's mask. Requires that `chooseInputs` selected it.
  virtual TableLayout table(int product) = 0;
};

}  // namespace quadrille
