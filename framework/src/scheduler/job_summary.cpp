#include "quadrille/job/job_summary.h"

#include <fmt/core.h>

namespace quadrille {
namespace {

std::string describeFailedEvent(const JobSummary::FailedEvent& failure) {
  const std::string labelPrefix = failure.module + ".";
  const std::string cause =
      failure.limit.empty()
          ? "reported a failure"
          : "exceeded " + failure.limit.substr(failure.limit.starts_with(labelPrefix) ? labelPrefix.size() : 0);
  return fmt::format("event {}: module '{}' {} (status {})", failure.inputIndex, failure.module, cause, failure.status);
}

}  // namespace

std::string describeFailedEvents(const JobSummary& summary) {
  if (summary.failedEventCount == 0) return {};
  std::string text = fmt::format("{} of {} events failed", summary.failedEventCount, summary.eventCount);
  for (const auto& failure : summary.firstFailures) text += "\n  " + describeFailedEvent(failure);
  return text;
}

}  // namespace quadrille
