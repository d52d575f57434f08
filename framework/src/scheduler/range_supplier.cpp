#include "range_supplier.h"

#include <fmt/core.h>

#include <algorithm>

#include "quadrille/job/stop_request.h"

namespace quadrille {

Error makeStopError(const std::exception& cause, const JobControl& control, std::int64_t eventCount) {
  const std::string continuation = control.describeContinuation ? "; " + control.describeContinuation(eventCount) : "";
  return Error{fmt::format("{} after {} events{}", cause.what(), eventCount, continuation)};
}

RangeSupplier::RangeSupplier(const CompiledWorkflow& workflow, const EventRange& range, int batchSize,
                             const JobControl& control, StopPolicy stopPolicy)
    : SourceSupplier(workflow), range_(range), batchSize_(batchSize), control_(control), stopPolicy_(stopPolicy) {}

std::unique_ptr<BatchData> RangeSupplier::reserveBatch() {
  const std::int64_t remainingCount = range_.eventCount ? *range_.eventCount - getReservedEventCount() : batchSize_;
  hasReachedTimeLimit_ = remainingCount > 0 && range_.maxSeconds && getElapsedSeconds() >= *range_.maxSeconds;
  if (remainingCount == 0 || hasReachedTimeLimit_) {
    endInput();
    return nullptr;
  }
  const std::int64_t inputIndex = range_.firstInputIndex + getReservedEventCount();
  const int maxEventCount = int(std::min<std::int64_t>(batchSize_, remainingCount));
  return makeBatch(inputIndex, [&](Source& source) { return reserveUnlessStopped(source, inputIndex, maxEventCount); });
}

/// The token is tested after the reservation, so that a run whose input has just ended is complete and not stopped.
Source::Reservation RangeSupplier::reserveUnlessStopped(Source& source, std::int64_t inputIndex, int maxEventCount) {
  try {
    Source::Reservation reservation = source.reserve(inputIndex, maxEventCount);
    const bool mayStop = stopPolicy_ == StopPolicy::anyTime || getReservedEventCount() > 0;
    if (reservation.events > 0 && mayStop) throwIfStopped(control_.stopToken);
    return reservation;
  } catch (const Stopped& cause) {
    stopInput(cause);
    return {};
  }
}

void RangeSupplier::interrupt(const std::exception_ptr& cause) {
  if (hasEnded()) return;
  try {
    std::rethrow_exception(cause);
  } catch (const std::exception& error) {
    stopInput(error);
  } catch (...) {
    endInput(cause);
  }
}

void RangeSupplier::stopInput(const std::exception& cause) {
  endInput(std::make_exception_ptr(makeStopError(cause, control_, getReservedEventCount())));
}

}  // namespace quadrille
