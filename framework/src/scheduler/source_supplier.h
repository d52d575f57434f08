#pragma once

#include "batch_supplier.h"
#include "compiled_workflow.h"
#include "error_context.h"

namespace quadrille {

/// The base of the suppliers that reserve their batches from the workflow's `Source`.
class SourceSupplier : public BatchSupplier {
 protected:
  explicit SourceSupplier(const CompiledWorkflow& workflow)
      : module_(workflow.getSourceModule()),
        source_(*module_.as<Source>()),
        productCount_(workflow.getGraph().products().size()) {}

  std::int64_t getReservedEventCount() const { return reservedEventCount_; }

  /// Returns a batch at `inputIndex` for the reservation that `reserve(source)` returns. If that is empty or `reserve`
  /// throws, ends the input and returns null.
  template <class Reserve>
  std::unique_ptr<BatchData> makeBatch(std::int64_t inputIndex, Reserve reserve) {
    Source::Reservation reservation;
    try {
      runWithModuleContext(module_.label, [&] { reservation = reserve(source_); });
    } catch (...) {
      endInput(std::current_exception());
    }
    if (reservation.events == 0) {
      endInput();
      return nullptr;
    }
    const std::int64_t sequence = std::exchange(reservedEventCount_, reservedEventCount_ + reservation.events);
    return std::make_unique<BatchData>(sequence, inputIndex, std::move(reservation), productCount_);
  }

 private:
  const GraphModule& module_;
  Source& source_;
  std::size_t productCount_;
  std::int64_t reservedEventCount_ = 0;
};

}  // namespace quadrille
