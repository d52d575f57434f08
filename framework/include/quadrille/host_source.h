/// @file
/// The base class of sources that read one event at a time, on the host.
#pragma once

#include "quadrille/module.h"

namespace quadrille {

/// A source in host code, for an input whose events can be read in any order. Open the input in `beginJob`.
class HostSource : public Source {
 public:
  /// Returns the number of events in the input.
  virtual std::int64_t events() const = 0;
  /// Makes the tables of the input event `index`, which is in [0, `events()`), in `event`. Must be thread-safe.
  virtual void read(std::int64_t index, Event& event) const = 0;

  Placement placement() const final { return Placement::host; }
  std::optional<std::int64_t> size() const final { return events(); }
  Reservation reserve(std::int64_t /*inputIndex*/, int maxEventCount) final {
    return {events() > 0 ? maxEventCount : 0, nullptr};
  }
  void produce(Batch& batch) const final {
    batch.eachHostEvent([this](Event& event) { read(event.inputIndex() % events(), event); });
  }
};

}  // namespace quadrille
