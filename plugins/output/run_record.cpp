#include "run_record.h"

#include <limits>

#include "quadrille/hdf5/shard.h"
#include "quadrille/hdf5/totals.h"

namespace quadrille::output {

RunRecord::RunRecord(hdf5::File& file, const JobContext& job, const std::string& shard,
                     const std::vector<const StorageRules*>& ruleSets)
    : job_(job),
      storedSource_(dynamic_cast<const StoredSource*>(job.source)),
      incompleteInputs_(recordProvenance(file, job, ruleSets)),
      runRange_{job.firstEvent, job.maxEvents.value_or(std::numeric_limits<std::int64_t>::max() - job.firstEvent)},
      processedRange_{job.firstEvent} {
  if (!shard.empty()) file.setAttribute(hdf5::kShardAttribute, shard);
  if (const auto parsed = hdf5::Shard::parse(shard)) runRange_ = {parsed->firstEvent, parsed->eventCount};
  if (storedSource_ == nullptr || (runRange_.first == 0 && runRange_.end() >= storedSource_->size())) return;
  job.log("the histograms and counts of an input file pass on only if the run reads all its events");
}

void RunRecord::addBatch(const FinishedBatch& batch) {
  const hdf5::InputRange range{processedRange_.end(), batch.getEventCount()};
  processedRange_.count += range.count;
  if (storedSource_ == nullptr) return;
  for (const Total& total : storedSource_->readTotals(range, runRange_)) {
    if (hdf5::addTotal(storedTotals_, total) || !omittedTotals_.insert(total.name).second) continue;
    job_.log("warning: ", total.name, " is not passed on, as its bins differ among the inputs");
  }
}

FailureRecord RunRecord::collectFailures() const {
  FailureRecord record;
  for (const FailureCause& cause : job_.runState->failureCauses) {
    const bool wasStored = storedSource_ != nullptr && cause.module == storedSource_->label() && cause.limit.empty();
    const FailureRecord stored = wasStored ? storedSource_->getFailures().select(cause.status) : FailureRecord();
    stored.empty() ? record.add(cause) : record.add(stored);
  }
  return record;
}

void RunRecord::finish(hdf5::File& file, const std::string& earlyEndCause) {
  const std::string incomplete =
      incompleteInputs_ + (incompleteInputs_.empty() || earlyEndCause.empty() ? "" : "\n") + earlyEndCause;
  if (!incomplete.empty()) file.setAttribute(hdf5::kIncompleteAttribute, incomplete);
  // If a later sink has failed, the file has a batch that is missing from the totals, so it cannot be continued.
  processedRange_.hasEndedEarly = !earlyEndCause.empty();
  if (processedRange_.count == job_.runState->committedEventCount)
    file.setAttribute(hdf5::kRangeAttribute, processedRange_.toString());
  file.setAttribute(hdf5::kFailuresAttribute, collectFailures().toString());

  for (const Total* total : job_.totals) {
    hdf5::writeTotal(file, *total);
    omittedTotals_.insert(total->getFullName());
  }
  for (const Total& total : storedTotals_) {
    if (!omittedTotals_.contains(total.name)) hdf5::writeTotal(file, total);
  }
}

}  // namespace quadrille::output
