// Recording how an output file was made.
#pragma once

#include <string>
#include <vector>

#include "dependency_record.h"
#include "failure_record.h"
#include "job_conditions.h"
#include "quadrille/hdf5/file.h"
#include "quadrille/hdf5/origin.h"
#include "quadrille/module.h"

namespace quadrille::output {

/// A source whose inputs are output files. The writer passes on their provenance and totals.
class StoredSource : public Source {
 public:
  /// Returns the conditions in `JobContext::dataDirectory`, which may update the stored tables.
  virtual const JobConditions& getConditions() const = 0;
  /// Returns the causes of the failed events of all inputs.
  virtual const FailureRecord& getFailures() const = 0;
  /// Returns the dependencies of the tables and totals of all inputs.
  virtual const DependencyRecord& getDependencies() const = 0;
  /// Returns the totals that are not outdated, of each input that starts within `batchRange` and ends within
  /// `runRange`. Exactly one part of a run thus gets them. The caller must hold `hdf5::lockLibrary`.
  virtual std::vector<Total> readTotals(const hdf5::InputRange& batchRange, const hdf5::InputRange& runRange) const = 0;
};

/// Writes the format, version, configuration, inputs and conditions of `job` to the root attributes of `file`, along
/// with the attributes of its stored inputs. `ruleSets` are those of the job's tables. Returns a line for each
/// incomplete input.
std::string recordProvenance(hdf5::File& file, const JobContext& job, const std::vector<const StorageRules*>& ruleSets);

}  // namespace quadrille::output
