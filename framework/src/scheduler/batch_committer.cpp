#include "batch_committer.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "config/parameters.h"
#include "error_context.h"
#include "quadrille/job/run_digest.h"
#include "quadrille/table/table_layout.h"
#include "quadrille/trace.h"

namespace quadrille {
namespace {

class CommittedTables : public HostTables {
 public:
  CommittedTables(const BatchData& batch, const GraphModule& sink, const ConditionsStore& conditions,
                  const LogCallback& onLog)
      : batch_(batch), sink_(sink), conditions_(conditions), onLog_(onLog) {}

  const TableStorage& table(int product) const override { return batch_.products[product].table[kHost]; }
  const TableStorage& condition(int product) const override { return conditions_.getHostTable(product); }
  const TableStorage& append(int /*product*/, int /*event*/, int /*rows*/) override {
    throw Error("a sink cannot make a table");
  }
  /// A sink sees each event once, on one thread, so it fills the job's own totals.
  std::int64_t* getBins(const TotalPort& port) const override {
    return const_cast<TotalPort&>(port).total.counts.data();
  }
  std::string origin(std::int64_t inputIndex) const override { return describeWork(sink_.label, inputIndex, 1); }
  const LogCallback& getLogCallback() const override { return onLog_; }

 private:
  const BatchData& batch_;
  const GraphModule& sink_;
  const ConditionsStore& conditions_;
  const LogCallback& onLog_;
};

/// Returns the bitwise OR of the `masks` of `batch`, or an empty vector if no event can be hidden.
std::vector<std::uint32_t> mergeMasks(const BatchData& batch, const std::vector<int>& masks) {
  if (masks.empty()) return batch.reservation.statuses;
  std::vector<std::uint32_t> merged(batch.getEventCount());
  HostQueue queue;
  for (const int mask : masks) queue.mergeMask(merged.data(), batch.getMaskBits(mask, kHost), batch.getEventCount());
  return merged;
}

/// One batch as one sink sees it.
class SinkBatchView : public FinishedBatch {
 public:
  template <class GetIdentity>
  SinkBatchView(const Graph& graph, const BatchData& batch, const GraphModule& sink, CommittedTables& tables,
                GetIdentity getIdentity)
      : graph_(graph), batch_(batch), tables_(tables), mask_(mergeMasks(batch, sink.masks)) {
    events_.reserve(batch.getEventCount());
    for (int index = 0; index < batch.getEventCount(); ++index) {
      if (mask_.empty() || (mask_[index] & EventMask::kRejected) == 0) events_.push_back(getIdentity(index));
    }
  }

  std::span<const Event::Identity> events() const override { return events_; }

  int getEventCount() const override { return batch_.getEventCount(); }

  void eachEvent(const std::function<void(const Event&)>& body) override {
    for (const Event::Identity& identity : events_) {
      currentEvent_ = &identity;
      body(Event(tables_, mask_.empty() ? nullptr : mask_.data(), identity));
    }
    currentEvent_ = nullptr;
  }

  TableLayout table(int product) override {
    const GraphModule& producer = graph_.modules()[graph_.products()[product].module];
    std::vector<std::uint32_t>& mask = producerMasks_[&producer];
    const std::vector<int> masks = producer.failures >= 0 ? std::vector{producer.failures} : producer.masks;
    const bool hidesNoEvent = masks.empty() && producer.as<Source>() != nullptr;
    if (mask.empty() && !hidesNoEvent) mask = mergeMasks(batch_, masks);
    return tables_.table(product).layout(mask.empty() ? nullptr : mask.data());
  }

  std::string describeCurrentWork(const std::string& label) const {
    return currentEvent_ != nullptr ? describeWork(label, currentEvent_->inputIndex, 1)
                                    : describeWork(label, batch_.firstInputIndex, batch_.getEventCount());
  }

 private:
  const Graph& graph_;
  const BatchData& batch_;
  CommittedTables& tables_;
  std::vector<std::uint32_t> mask_;
  std::map<const GraphModule*, std::vector<std::uint32_t>> producerMasks_;
  std::vector<Event::Identity> events_;
  const Event::Identity* currentEvent_ = nullptr;
};

/// Translates the `code` with which `module` has failed the event at `inputIndex`.
JobSummary::FailedEvent describeFailure(const GraphModule& module, std::int64_t inputIndex, std::uint32_t code) {
  const Module::Declarations& declarations = module.module->declarations();
  const auto limit = std::ranges::find(declarations.limits, code, &EventLimit::code);
  if (limit == declarations.limits.end()) return {inputIndex, code, module.label};
  const auto parameter = std::ranges::find(declarations.parameters, limit->key, &ParameterInfo::key);
  if (parameter == declarations.parameters.end()) {
    throw Error(fmt::format("module '{}' declares the limit '{}', but has no parameter with that key", module.label,
                            limit->key));
  }
  return {inputIndex, limit->status, module.label,
          fmt::format("{}.{} = {}", module.label, limit->key, toString(getParameterValue(*parameter)))};
}

/// Returns the failed events of `batch`, each attributed to the first module that failed it.
std::vector<JobSummary::FailedEvent> findFailures(const Graph& graph, const BatchData& batch) {
  std::vector<JobSummary::FailedEvent> failures;
  std::vector<bool> hasFailed;
  const auto addFailures = [&](const GraphModule& module, const std::uint32_t* bits) {
    for (int event = 0; event < batch.getEventCount(); ++event) {
      const std::uint32_t code = bits[event] & ~EventMask::kRejected;
      if (code == 0) continue;
      hasFailed.resize(batch.getEventCount());
      if (!hasFailed[event]) failures.push_back(describeFailure(module, batch.firstInputIndex + event, code));
      hasFailed[event] = true;
    }
  };
  if (batch.sourceMask[kHost] != nullptr) addFailures(graph.modules()[graph.source()], batch.sourceMask[kHost]);
  for (const int m : graph.order()) {
    const GraphModule& module = graph.modules()[m];
    if (module.failures >= 0) addFailures(module, batch.getMaskBits(module.failures, kHost));
  }
  return failures;
}

}  // namespace

BatchCommitter::BatchCommitter(const Graph& graph, const ConditionsStore& conditions, RunState& runState,
                               const LogCallback& onLog, bool computesDigest)
    : graph_(graph),
      conditions_(conditions),
      runState_(runState),
      onLog_(onLog),
      productTotals_(graph.products().size()) {
  for (const GraphModule& module : graph_.modules()) {
    if (module.as<BatchSink>() != nullptr) sinks_.push_back(&module);
  }
  if (computesDigest) summary_.digest = 0;
}

void BatchCommitter::consume(std::unique_ptr<BatchData> batch) { commit(*batch); }

void BatchCommitter::countPassedEvents(const BatchData& batch) {
  for (const GraphModule& module : graph_.modules()) {
    if (module.decision < 0) continue;
    const std::uint32_t* bits = batch.getMaskBits(module.decision, kHost);
    const std::uint32_t* failureBits = module.failures < 0 ? bits : batch.getMaskBits(module.failures, kHost);
    for (int event = 0; event < batch.getEventCount(); ++event)
      productTotals_[module.decision] += int((bits[event] | failureBits[event]) == 0);
  }
}

void BatchCommitter::recordFailures(std::vector<JobSummary::FailedEvent> failures) {
  summary_.failedEventCount += std::ssize(failures);
  std::set<FailureCause>& causes = runState_.failureCauses;
  for (JobSummary::FailedEvent& failure : failures) {
    if (causes.size() < RunState::kMaxFailureCauses) causes.insert({failure.status, failure.module, failure.limit});
    summary_.firstFailures.push_back(std::move(failure));
  }
  std::ranges::sort(summary_.firstFailures, {}, &JobSummary::FailedEvent::inputIndex);
  summary_.firstFailures.resize(std::min(summary_.firstFailures.size(), JobSummary::kMaxListedFailures));
}

void BatchCommitter::commit(const BatchData& batch) {
  std::vector<JobSummary::FailedEvent> failures = findFailures(graph_, batch);
  std::vector<std::uint32_t> statuses(failures.empty() ? 0 : batch.getEventCount());
  for (const JobSummary::FailedEvent& failure : failures)
    statuses[failure.inputIndex - batch.firstInputIndex] = failure.status;
  const auto getIdentity = [&](int index) {
    const std::uint32_t status = statuses.empty() ? 0 : statuses[index];
    const std::uint64_t digest = batch.digests.empty() ? 0 : batch.digests[index] + mixBits(status);
    return Event::Identity{index, batch.firstInputIndex + index, status, digest};
  };

  for (const GraphModule* sink : sinks_) {
    const trace::Range range(trace::Kind::module, sink->label.c_str(), batch.firstInputIndex);
    CommittedTables tables(batch, *sink, conditions_, onLog_);
    SinkBatchView view(graph_, batch, *sink, tables, getIdentity);
    runWithErrorContext([&] { return view.describeCurrentWork(sink->label); },
                        [&] { sink->as<BatchSink>()->consumeBatch(view); });
  }

  for (int index = 0; summary_.digest && index < int(batch.digests.size()); ++index) {
    *summary_.digest += computeRunDigestTerm(batch.firstInputIndex + index, getIdentity(index).digest);
  }
  for (std::size_t product = 0; product < productTotals_.size(); ++product)
    productTotals_[product] += batch.products[product].rowCount;
  for (const BatchTotals& totals : batch.totals) totals.commit();
  countPassedEvents(batch);
  if (!failures.empty()) recordFailures(std::move(failures));
  summary_.eventCount += batch.getEventCount();
  runState_.committedEventCount = summary_.eventCount;
  summary_.rerunCount += batch.rerunCount;
  summary_.outOfMemoryCount += batch.outOfMemoryCount;
}

JobSummary BatchCommitter::makeSummary() const {
  JobSummary summary = summary_;
  for (const int m : graph_.order()) {
    const GraphModule& module = graph_.modules()[m];
    for (const TotalPort* port : module.module->declarations().totals) summary.totals.push_back(port->total);
    for (const int p : module.makes) {
      const Product& product = graph_.products()[p];
      const auto& columns = product.port->type->columns;
      const bool hasRows = std::ranges::any_of(columns, [](const auto& c) { return !c.perEvent; });
      const bool hasOwnRows = hasRows && product.port->type->extends.empty();
      if (p == module.decision) summary.passed.emplace_back(module.label, productTotals_[p]);
      if (hasOwnRows && !product.isCondition && product.isRequested())
        summary.rows.emplace_back(product.name, productTotals_[p]);
    }
  }
  return summary;
}

}  // namespace quadrille
