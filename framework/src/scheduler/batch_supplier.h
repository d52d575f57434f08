#pragma once

#include <exception>
#include <memory>

#include "batch_data.h"

namespace quadrille {

/// The input of an `EventLoop`. Not thread-safe: while the loop runs, its mutex guards every call.
class BatchSupplier {
 public:
  virtual ~BatchSupplier() = default;

  /// Returns the next batch, or null if none is available now. The `sequence` of a batch must equal the number of
  /// events in all earlier batches. Requires `!hasEnded()`.
  virtual std::unique_ptr<BatchData> reserveBatch() = 0;
  /// Returns whether more input may arrive through `EventLoop::addInput`. Until then the loop waits.
  virtual bool isOpen() const { return false; }
  /// Ends the input because the progress callback has thrown `cause`.
  virtual void interrupt(const std::exception_ptr& cause) { endInput(cause); }

  /// Ends the input. The first `error` that is not null is kept for `throwIfFailed`.
  void endInput(const std::exception_ptr& error = nullptr) {
    hasEnded_ = true;
    if (!error_) error_ = error;
  }
  bool hasEnded() const { return hasEnded_; }
  /// Throws the error that ended the input, if any. Call it after the loop, which commits the events before the error.
  void throwIfFailed() const {
    if (error_) std::rethrow_exception(error_);
  }

 private:
  bool hasEnded_ = false;
  std::exception_ptr error_;
};

}  // namespace quadrille
