// Which stored results are still valid in the job that reads them back.
#pragma once

#include <set>
#include <string>
#include <vector>

#include "dependency_record.h"
#include "failure_record.h"
#include "quadrille/hdf5/results_file.h"
#include "quadrille/workflow.h"

namespace quadrille::output {

/// How an output file was made, compared with the job that reads it back.
struct StoredHistory {
  /// `producers` are the modules of the job that produce tables or totals, with every parameter. `updatedModules` are
  /// the labels of the modules whose stored results the job recomputes from other conditions.
  StoredHistory(const hdf5::ResultsFile& file, const Workflow& producers, std::set<std::string> updatedModules);

  /// Returns whether the stored `item` of a `DependencyRecord` depends on results that this job changes.
  bool isOutdated(const std::string& item) const { return dependencies.dependsOnAny(item, changedModules); }
  /// As `isOutdated`, for the histogram or count `name`, which is LABEL.NAME.
  bool isTotalOutdated(const std::string& name) const {
    return isOutdated(DependencyRecord::getTotalsItem(name.substr(0, name.find('.'))));
  }
  /// Returns whether an event with `status` is retried, because every module that has set that status runs again.
  bool isRetried(std::uint32_t status) const { return failures.isSetOnlyBy(status, runningModules); }

  std::vector<std::string> runningModules;
  std::set<std::string> changedModules;
  DependencyRecord dependencies;
  FailureRecord failures;
};

}  // namespace quadrille::output
