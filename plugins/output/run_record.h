// The attributes and totals of an output file that describe its run.
#pragma once

#include <set>
#include <string>
#include <vector>

#include "provenance.h"
#include "quadrille/any_table.h"

namespace quadrille::output {

/// Records the provenance, the event range, the failure causes and the totals of a run in its output file.
class RunRecord {
 public:
  /// Writes to `file` what is known at the start of `job`. `shard` is a `hdf5::Shard` as text, or empty. `ruleSets` is
  /// as for `recordProvenance`.
  RunRecord(hdf5::File& file, const JobContext& job, const std::string& shard,
            const std::vector<const StorageRules*>& ruleSets);

  /// Call it after each batch is written, with `hdf5::lockLibrary` held.
  void addBatch(const FinishedBatch& batch);
  std::int64_t getProcessedEventCount() const { return processedRange_.count; }

  /// Writes the remaining attributes and the totals. `earlyEndCause` is empty if all requested events were processed.
  void finish(hdf5::File& file, const std::string& earlyEndCause);

 private:
  FailureRecord collectFailures() const;

  JobContext job_;
  const StoredSource* storedSource_;  // null unless the job reads output files back
  std::string incompleteInputs_;
  hdf5::InputRange runRange_;  // of all shards together
  hdf5::InputRange processedRange_;
  std::vector<Total> storedTotals_;
  std::set<std::string> omittedTotals_;
};

}  // namespace quadrille::output
