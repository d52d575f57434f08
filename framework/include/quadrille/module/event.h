/// @file
/// The interface of host code to one event.
#pragma once

#include <cstdint>

#include "quadrille/core/log.h"
#include "quadrille/module/ports.h"
#include "quadrille/table/table_storage.h"

namespace quadrille {

/// The storage that an `Event` accesses. The framework implements it.
class QD_EXPORT HostTables {
 public:
  virtual ~HostTables() = default;
  virtual const TableStorage& table(int product) const = 0;
  virtual const TableStorage& condition(int product) const = 0;
  /// Appends `rowCount` rows for `event` to `product`, which may reallocate the table.
  virtual const TableStorage& append(int product, int event, int rowCount) = 0;
  virtual std::int64_t* getBins(const TotalPort& port) const = 0;
  /// Returns the prefix of log lines: the module, and the event `inputIndex` if there is one.
  virtual std::string origin(std::int64_t inputIndex) const = 0;
  virtual const LogCallback& getLogCallback() const = 0;
};

/// One event, for host code.
class Event {
 public:
  struct Identity {
    int index = 0;                ///< within the batch
    std::int64_t inputIndex = 0;  ///< within the input
    std::uint32_t status = 0;     ///< non-zero for a failed event; valid only in sinks
    std::uint64_t digest = 0;     ///< valid only in sinks, if the job computes digests
  };

  Event(HostTables& tables, const std::uint32_t* mask, const Identity& identity)
      : tables_(&tables), mask_(mask), identity_(identity) {}

  int index() const { return identity_.index; }
  std::int64_t inputIndex() const { return identity_.inputIndex; }
  std::uint32_t status() const { return identity_.status; }
  std::uint64_t digest() const { return identity_.digest; }

  /// Returns this event's rows of `input`.
  template <class Table>
  Rows<const Table> operator[](const Input<Table>& input) const {
    return tables_->table(input.product).template view<const Table>(mask_)[index()];
  }
  /// Returns the rows of the condition `input`.
  template <class Table>
  Rows<const Table> operator[](const Condition<Table>& input) const {
    return tables_->condition(input.product).template view<const Table>()[0];
  }
  /// Returns the handle of `member` for this event: a `Histogram`, a `Count` or `RandomNumbers`.
  template <class Member>
  auto operator[](const Member& member) const -> decltype(member.in(*this)) {
    return member.in(*this);
  }
  std::int64_t* getBins(const TotalPort& port) const { return tables_->getBins(port); }

  /// Logs the concatenation of `parts`, which are strings, numbers or parameters, after the module's label and the
  /// event's input index.
  template <class... Parts>
  void log(const Parts&... parts) const {
    detail::log(tables_->getLogCallback(), tables_->origin(inputIndex()), parts...);
  }

  /// Makes `rowCount` rows of `output` for this event, which the caller must fill. Call it at most once per output.
  template <class Table>
  Rows<Table> make(const Output<Table>& output, int rowCount = 0) {
    return makeAny(output, rowCount).template view<Table>()[index()];
  }
  /// As `make`, for an `output` whose type is known only at run time.
  const TableStorage& makeAny(const OutputPort& output, int rowCount) {
    return tables_->append(output.product, index(), rowCount);
  }

 private:
  HostTables* tables_;
  const std::uint32_t* mask_;
  Identity identity_;
};

}  // namespace quadrille
