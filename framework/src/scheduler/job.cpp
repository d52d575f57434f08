#include "quadrille/job.h"

#include <utility>

#include "distributed/coordinator.h"
#include "distributed/worker_rank.h"
#include "engine.h"
#include "graph/graph_text.h"
#include "quadrille/job/stop_request.h"
#include "range_supplier.h"
#include "usage_meter.h"

namespace quadrille {
namespace {

JobSummary runLocally(Engine& engine, const std::function<void()>& onStart) {
  JobSetup& setup = engine.getSetup();
  const JobOptions& options = engine.getOptions();
  const EventRange range = engine.prepareRange();
  BatchCommitter committer = engine.makeCommitter();
  const auto runOrEndEarly = [&](const auto& action) {
    try {
      action();
    } catch (...) {
      setup.endEarly(std::current_exception(), committer.makeSummary());
    }
  };
  engine.warmUp([&](EventLoop& loop) { runOrEndEarly([&] { engine.runLoop(loop); }); });
  onStart();

  const UsageMeter usageMeter(setup.getDevices());
  RangeSupplier supplier(setup.getWorkflow(), range, *options.batch, options,
                         RangeSupplier::StopPolicy::afterFirstBatch);
  EventLoop loop = engine.makeLoop(supplier, committer);
  runOrEndEarly([&] {
    engine.runLoop(loop, ProgressReporter(options.onProgress, range.eventCount));
    supplier.throwIfFailed();
    // A signal can also end the writer of a pipe, and the source may reach the end of the pipe before the stop request.
    const bool mayBeTruncated = !engine.getSourceAs<Source>()->size() && range.eventCount != committer.getEventCount();
    if (mayBeTruncated && options.stopToken.stop_requested())
      throw makeStopError(Stopped(), options, committer.getEventCount());
  });

  JobSummary summary = committer.makeSummary();
  summary.seconds = supplier.getElapsedSeconds();
  summary.hasReachedTimeLimit = supplier.hasReachedTimeLimit();
  usageMeter.writeUsage(summary);
  setup.endModules(summary);
  return summary;
}

/// Returns `format(compiled workflow)`. It calls no `beginJob`, so it loads no conditions and writes no file.
template <class Format>
std::string compileAndFormat(const Workflow& workflow, const JobOptions& options, Format format) {
  const DeviceSelection selection = openDevices(options, options.onLog);
  const Device* device = selection.getPrimaryDevice();
  return format(CompiledWorkflow(workflow, options, device, makeJobContext(options, device)));
}

}  // namespace

Job::Job(const Workflow& workflow, JobOptions options)
    : engine_(std::make_unique<Engine>(workflow, std::move(options))) {}

Job::~Job() = default;

std::string Job::getBackend() const { return engine_->describeRank().backend; }

std::string Job::getDeviceDescription() const { return engine_->describeRank().device; }

int Job::getThreadCount() const { return *engine_->getOptions().threadCount; }

int Job::getStreamCount() const { return *engine_->getOptions().streamCount; }

int Job::getBatchSize() const { return *engine_->getOptions().batch; }

JobSummary Job::run() {
  if (std::exchange(hasRun_, true)) throw Error("Job::run was called twice: construct a new Job for each run");
  const JobOptions& options = engine_->getOptions();
  const auto onStart = [&] {
    if (options.onStart) options.onStart(*this);
  };
  if (options.network == nullptr) return runLocally(*engine_, onStart);
  if (options.network->getRank() == kCoordinatorRank) return runAsCoordinator(*engine_, onStart);
  runAsWorker(*engine_);
  return {};
}

std::string formatFullConfig(const Workflow& workflow, const JobOptions& options) {
  return compileAndFormat(workflow, options, [](const CompiledWorkflow& compiled) { return compiled.getFullConfig(); });
}

std::string formatGraph(const Workflow& workflow, const JobOptions& options) {
  return compileAndFormat(workflow, options,
                          [](const CompiledWorkflow& compiled) { return toDot(compiled.getGraph()); });
}

}  // namespace quadrille
