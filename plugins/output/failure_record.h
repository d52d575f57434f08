// The causes of the failed events of an output file.
#pragma once

#include <set>
#include <string>
#include <vector>

#include "quadrille/module/run_state.h"

namespace quadrille::output {

/// The root attribute `failures`: a line "STATUS: LABEL: LIMIT" for each cause of failed events.
class FailureRecord {
 public:
  FailureRecord() = default;
  explicit FailureRecord(const std::string& text);

  void add(const FailureCause& cause);
  void add(const FailureRecord& other) { lines_.insert(other.lines_.begin(), other.lines_.end()); }
  /// Returns the causes of `status`.
  FailureRecord select(std::uint32_t status) const;
  bool empty() const { return lines_.empty(); }
  /// Returns whether `status` has a cause, and every module that has set it is among `labels`.
  bool isSetOnlyBy(std::uint32_t status, const std::vector<std::string>& labels) const;
  std::string toString() const;

 private:
  std::set<std::string> lines_;
};

}  // namespace quadrille::output
