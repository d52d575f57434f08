// Runs synthetic events through the pixel job on every backend.
#pragma once

#include <catch2/catch.hpp>
#include <map>

#include "quadrille/pixel/products.h"
#include "support/faults/checked_workflow.h"
#include "support/faults/fed_event.h"
#include "support/files.h"
#include "support/jobs.h"

namespace quadrille::testing {

struct EventResult {
  bool operator==(const EventResult&) const = default;

  std::uint32_t status;
  std::uint64_t digest;
  int hitCount, trackCount, vertexCount;
};

std::ostream& operator<<(std::ostream& stream, const EventResult& event);

struct JobResult {
  std::vector<EventResult> events;
  JobSummary summary;

  /// Returns the number of unpacking errors for each code that occurred.
  std::map<int, std::int64_t> getErrorCounts() const;
  std::int64_t getRowCount(const std::string& table) const;
};

/// Runs `workflow` with `options` and with digests enabled.
JobResult reconstruct(Workflow workflow, JobOptions options);
/// Runs `workflow` on `inputs`, and returns the result of the CPU with a batch size of 1. Requires that every other
/// backend gives the same result with a batch size of 64.
JobResult reconstructOnAllBackends(const Workflow& workflow, const std::vector<std::string>& inputs = {});
/// The same for `events` and `makeCheckedWorkflow(settings)`.
JobResult reconstructOnAllBackends(const std::vector<FedEvent>& events, const std::vector<std::string>& settings = {});

}  // namespace quadrille::testing
