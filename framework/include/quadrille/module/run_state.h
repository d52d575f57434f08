/// @file
/// The progress of a run, for modules that record or check it.
#pragma once

#include <cstdint>
#include <set>
#include <string>

namespace quadrille {

/// The cause of one or more failed events.
struct FailureCause {
  auto operator<=>(const FailureCause&) const = default;

  std::uint32_t status;
  std::string module;  ///< the label of the module that set the status
  std::string limit;   ///< "LABEL.KEY = VALUE", or empty if the module declares no limit for the status
};

/// The state of the run. It is final when `endJob` or `endEarly` is called.
struct RunState {
  static constexpr std::size_t kMaxFailureCauses = 1000;

  /// The number of events that all sinks have consumed, and that the histograms and counts include.
  std::int64_t committedEventCount = 0;
  /// Whether `JobOptions::maxSeconds` ended the run before the end of the input.
  bool hasReachedTimeLimit = false;
  std::set<FailureCause> failureCauses;
};

}  // namespace quadrille
