/// @file
/// The members with which a module declares its inputs, outputs and state.
#pragma once

#include <cstdint>
#include <memory>
#include <string>

#include "quadrille/module/total.h"
#include "quadrille/portable.h"
#include "quadrille/table.h"
#include "quadrille/table/table_type.h"

namespace quadrille {

class Module;

/// An input whose table type is a run-time value.
struct QD_EXPORT InputPort {
  enum class Kind { table, header, condition };

  /// Declares the input `name` of the module `owner`. `type` must outlive the port.
  InputPort(Module* owner, const TableType& type, Kind kind, const char* name);
  InputPort(const InputPort&) = delete;
  InputPort& operator=(const InputPort&) = delete;

  const TableType* type;
  Kind kind;
  std::string name;
  int product = -1;  ///< set when the graph is built
};

/// An output whose table type is a run-time value.
struct QD_EXPORT OutputPort {
  enum class Kind { table, optional, decision, failures };

  /// Declares an output of the module `owner`. `type` must outlive the port.
  OutputPort(Module* owner, const TableType& type, Kind kind);
  OutputPort(const OutputPort&) = delete;
  OutputPort& operator=(const OutputPort&) = delete;

  bool isMask() const { return kind == Kind::decision || kind == Kind::failures; }

  const TableType* type;
  Kind kind;
  int product = -1;  ///< set when the graph is built
};

/// A table that another module produces. If several modules do, the workflow selects one with `inputs.NAME = "LABEL"`,
/// where NAME is `name` and defaults to the table name.
template <class Table>
struct Input : InputPort {
  explicit Input(Module* owner, const char* name = detail::getTableName<Table>())
      : InputPort(owner, tableType<Table>(), Kind::table, name) {}

 protected:
  Input(Module* owner, const char* name, Kind kind) : InputPort(owner, tableType<Table>(), kind, name) {}
};

/// An input of only the row counts and per-event columns of a table. It avoids copying the rows to the host.
template <class Table>
struct HeaderInput : Input<Table> {
  explicit HeaderInput(Module* owner, const char* name = detail::getTableName<Table>())
      : Input<Table>(owner, name, InputPort::Kind::header) {}
};

/// An input table that a `ConditionsSource` makes once for the job.
template <class Table>
struct Condition : InputPort {
  explicit Condition(Module* owner, const char* name = detail::getTableName<Table>())
      : InputPort(owner, tableType<Table>(), Kind::condition, name) {}
};

/// A table that the module produces.
template <class Table>
struct Output : OutputPort {
  explicit Output(Module* owner) : OutputPort(owner, tableType<Table>(), Kind::table) {}

 protected:
  Output(Module* owner, Kind kind) : OutputPort(owner, tableType<Table>(), kind) {}
};

/// An output that the module makes only if `batch.wants(output)`.
template <class Table>
struct OptionalOutput : Output<Table> {
  explicit OptionalOutput(Module* owner) : Output<Table>(owner, OutputPort::Kind::optional) {}
};

/// Hides each event with a non-zero entry from the downstream modules.
struct EventMask {
  static constexpr auto kName = "event_mask";
  /// The bit that a filter sets. The other bits contain the event's status.
  static constexpr std::uint32_t kRejected = 1U << 31U;

  EventColumn<std::uint32_t, "bits"> bits;
};

/// Makes the module a filter, which other modules can name in `when`.
struct Decision : OutputPort {
  explicit Decision(Module* owner) : OutputPort(owner, tableType<EventMask>(), Kind::decision) {}

  struct Writer {
    /// Rejects the event with the batch index `event`.
    QD_PORTABLE void reject(int event) const { bits[event] |= EventMask::kRejected; }
    std::uint32_t* bits;
  };
};

/// Lets the module fail individual events. They appear empty to its later kernels and to all downstream modules.
struct Failures : OutputPort {
  explicit Failures(Module* owner) : OutputPort(owner, tableType<EventMask>(), Kind::failures) {}

  struct Writer {
    /// Fails the event with the batch index `event`. Requires `status` in [1, 2³¹ − 1].
    QD_PORTABLE void fail(int event, std::uint32_t status) const { bits[event] = status; }
    std::uint32_t* bits;
  };
};

/// A parameter whose value an event can exceed, and the status with which it then fails.
struct EventLimit {
  std::string key;
  std::uint32_t status;
  /// The value that the module passes to `fail`. It differs from `status` only if several limits share one status.
  std::uint32_t code = status;
};

/// Makes the job's report name the parameter `limit.key` of `owner`, and its value, for each event that exceeds it.
QD_EXPORT void declareLimit(Module* owner, EventLimit limit);

/// The base class of `Histogram` and `Count`.
struct QD_EXPORT TotalPort {
  TotalPort(Module* owner, const char* name, const char* help, std::optional<Binning> axis);
  TotalPort(const TotalPort&) = delete;
  TotalPort& operator=(const TotalPort&) = delete;

  Total total;
  std::size_t firstBin = 0;  ///< the offset of its bins among all bins of its module
};

/// The type-erased base class of `PerStream`.
struct QD_EXPORT StatePort {
  StatePort(Module* owner, std::shared_ptr<void> (*makeState)());

  int index;
};

/// A separate `State` for each stream. The state sees a batch again if the batch is rerun after an overflow.
template <class State>
struct PerStream : StatePort {
  explicit PerStream(Module* owner)
      : StatePort(owner, []() -> std::shared_ptr<void> { return std::make_shared<State>(); }) {}
};

}  // namespace quadrille
