// Feeds one stage of the reconstruction with tables that a test generates.
#pragma once

#include "support/jobs.h"

namespace quadrille::testing {

/// Adds to `workflow` a host producer that calls `make(event, an output for each table...)`.
template <class... Tables, class Make>
void addStubProducer(Workflow& workflow, Make make) {
  class StubProducer : public HostProducer {
   public:
    explicit StubProducer(Make make) : make_(std::move(make)) {}
    void produceEvent(Event& event) const override {
      std::apply([&](const auto&... outputs) { make_(event, outputs...); }, outputs_);
    }

   private:
    Make make_;
    std::tuple<Output<Tables>...> outputs_{static_cast<std::conditional_t<true, Module*, Tables>>(this)...};
  };
  workflow.add("stub", [make] { return std::make_unique<StubProducer>(make); });
}

}  // namespace quadrille::testing
