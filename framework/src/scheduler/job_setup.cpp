#include "job_setup.h"

#include <fmt/core.h>
#include <oneapi/tbb/info.h>

#include <algorithm>
#include <filesystem>

#include "config/named_files.h"
#include "error_context.h"
#include "quadrille/core/system_limits.h"
#include "quadrille/generator.h"
#include "quadrille/job/network.h"
#include "totals.h"

namespace quadrille {
namespace {

template <class T>
void checkMinimum(const char* field, const std::optional<T>& value, int minimum) {
  if (!value || *value >= minimum) return;
  throw ConfigurationError(fmt::format("JobOptions::{} must be at least {}, got {}", field, minimum, *value));
}

/// Returns `options`, or throws a `ConfigurationError` for the first number that is out of range.
JobOptions checkOptions(JobOptions options) {
  checkMinimum("threadCount", options.threadCount, 0);
  checkMinimum("streamCount", options.streamCount, 0);
  checkMinimum("batch", options.batch, 1);
  checkMinimum("defaultDeviceBatchSize", std::optional(options.defaultDeviceBatchSize), 1);
  checkMinimum("jobsOnMachine", std::optional(options.jobsOnMachine), 1);
  checkMinimum("jobsOnDevice", std::optional(options.jobsOnDevice), 1);
  checkMinimum("initialCapacity", options.initialCapacity, 0);
  checkMinimum("skipEvents", std::optional(options.skipEvents), 0);
  checkMinimum("maxEvents", options.maxEvents, 0);
  checkMinimum("maxSeconds", options.maxSeconds, 0);
  checkMinimum("warmupEventCount", std::optional(options.warmupEventCount), 0);
  checkMinimum("warmupBatchesPerStream", std::optional(options.warmupBatchesPerStream), 0);
  return options;
}

/// Checks the directory even if no module reads it, because a misspelt name would otherwise go unnoticed.
void checkDataDirectory(const std::string& dataDirectory) {
  std::error_code error;
  if (dataDirectory.empty() || std::filesystem::is_directory(dataDirectory, error)) return;
  throw Error(fmt::format("{}: is not a data directory: {}", dataDirectory, error ? error.message() : "it is a file"));
}

/// One event fits in the cache of a CPU core, whereas a GPU needs many events to be saturated.
int chooseBatchSize(const GraphModule& source, bool hasDevice, int defaultDeviceBatchSize) {
  constexpr int kHostSourceBatchSize = 4;  // one thread produces such a batch, and again for each rerun
  if (const auto* generator = source.as<Generator>()) return generator->getDefaultBatchSize(hasDevice);
  return !hasDevice ? 1 : source.onDevice ? defaultDeviceBatchSize : kHostSourceBatchSize;
}

void applyDefaults(ExecutionOptions& options, int deviceCount, const CompiledWorkflow& workflow) {
  // A few threads suffice to launch the batches of a GPU.
  constexpr int kThreadsPerDevice = 2, kStreamsPerDevice = 6;
  const bool hasHostWork = std::ranges::any_of(workflow.getPlan().steps, [](const Step& step) {
    return step.kind == Step::Kind::produce && step.getMemorySpace() == kHost;
  });
  const int coreCount = getSystemLimits().limitCores(tbb::info::default_concurrency(), options.jobsOnMachine);
  const int threadCount =
      options.threadCount.value_or(hasHostWork ? 0 : std::min(kThreadsPerDevice * std::max(deviceCount, 1), coreCount));
  options.threadCount = threadCount == 0 ? coreCount : threadCount;
  const int streamCount = options.streamCount.value_or(
      deviceCount > 0 ? std::max(kStreamsPerDevice * deviceCount, *options.threadCount) : 0);
  options.streamCount = streamCount == 0 ? std::max(*options.threadCount, deviceCount) : streamCount;
  options.batch = options.batch.value_or(
      chooseBatchSize(workflow.getSourceModule(), deviceCount > 0, options.defaultDeviceBatchSize));
}

/// Presents a `ConditionsStore` to the modules during `beginJob` and `load`.
class ConditionTables : public HostTables {
 public:
  ConditionTables(ConditionsStore& conditions, const JobContext& job) : conditions_(conditions), job_(job) {}

  const TableStorage& table(int product) const override { return condition(product); }
  const TableStorage& condition(int product) const override { return conditions_.getHostTable(product); }
  const TableStorage& append(int product, int /*event*/, int rowCount) override {
    return conditions_.makeTable(product, rowCount);
  }
  std::int64_t* getBins(const TotalPort& port) const override {
    return const_cast<TotalPort&>(port).total.counts.data();
  }
  std::string origin(std::int64_t /*inputIndex*/) const override { return job_.origin; }
  const LogCallback& getLogCallback() const override { return job_.onLog; }

 private:
  ConditionsStore& conditions_;
  const JobContext& job_;
};

void beginModule(const GraphModule& module, const JobContext& context, ConditionTables& tables) {
  module.module->beginJob(context);
  prepareTotals(*module.module);
  const auto* source = module.as<ConditionsSource>();
  if (source == nullptr) return;
  Event event(tables, nullptr, {});
  source->load(context, event);
  for (const OutputPort* output : source->declarations().outputs) {
    if (!tables.condition(output->product)) throw Error(fmt::format("load() did not make '{}'", output->type->name));
  }
}

}  // namespace

JobContext makeJobContext(const JobOptions& options, const Device* device) {
  return {.dataDirectory = options.dataDirectory,
          .inputs = options.inputs,
          .backend = device != nullptr ? device->getBackend() : "cpu",
          .output = options.output,
          .replaceFiles = options.replaceFiles,
          .firstEvent = options.skipEvents,
          .maxEvents = options.maxEvents,
          .shardName = options.shardName,
          .stopToken = options.stopToken,
          .onLog = options.onLog};
}

JobSetup::JobSetup(const Workflow& workflow, JobOptions options)
    : options_(checkOptions(std::move(options))),
      devices_(options_, options_.onLog),
      workflow_(workflow, options_, devices_.getPrimaryDevice(), makeJobContext(options_, devices_.getPrimaryDevice())),
      conditions_(workflow_.getGraph(), devices_) {
  checkDataDirectory(options_.dataDirectory);
  const GraphModule& source = workflow_.getSourceModule();
  if (!options_.inputs.empty() && !source.as<Source>()->takesInput()) {
    throw ConfigurationError(
        fmt::format("module '{}' provides its own events, and takes no JobOptions::inputs", source.label));
  }
  applyDefaults(options_, devices_.getDeviceCount(), workflow_);
  beginModules(workflow);
  conditions_.upload();
}

void JobSetup::beginModules(const Workflow& workflow) {
  const Graph& graph = getGraph();
  JobContext context = makeJobContext(options_, devices_.getPrimaryDevice());
  context.hostMemory = &devices_.getSharedHostAllocator();
  context.loopSeconds = &loopSeconds_;
  context.runState = &runState_;
  context.config = workflow_.getFullConfig();
  context.source = workflow_.getSourceModule().as<Source>();
  for (const GraphModule& module : graph.modules()) {
    for (const TotalPort* port : module.module->declarations().totals) context.totals.push_back(&port->total);
  }
  ConditionTables tables(conditions_, context);
  context.conditions = &tables;
  const bool runsSinks = options_.network == nullptr || options_.network->getRank() == 0;
  // Conditions come first: they are quick to check, whereas the input can be slow to read.
  for (const bool makesConditions : {true, false}) {
    for (const GraphModule& module : graph.modules()) {
      if ((module.as<ConditionsSource>() != nullptr) != makesConditions) continue;
      if (module.as<BatchSink>() != nullptr && !runsSinks) continue;
      context.origin = describeModule(module.label);
      context.configFiles = listProtectedFiles(workflow, graph, module);
      context.memoryPerStream = devices_.computeMemoryPerStream(module.onDevice ? kDevice : kHost, options_);
      runWithModuleContext(module.label, [&] { beginModule(module, context, tables); });
    }
  }
}

void JobSetup::endModules(JobSummary& summary) {
  const bool isRangeEmpty = options_.maxEvents == 0 || options_.maxSeconds == 0.0;
  if (summary.eventCount == 0 && !isRangeEmpty) throw Error("the input has no events");
  loopSeconds_ = summary.seconds;
  runState_.hasReachedTimeLimit = summary.hasReachedTimeLimit;
  // An error of one module, such as a failed validation, must not prevent another from writing its file.
  std::exception_ptr firstError;
  for (const GraphModule& module : getGraph().modules()) {
    try {
      runWithModuleContext(module.label, [&] { summary.report += module.module->endJob(); });
    } catch (const Error&) {
      if (!firstError) firstError = std::current_exception();
    }
  }
  if (firstError) std::rethrow_exception(firstError);
}

void JobSetup::endEarly(const std::exception_ptr& error, const JobSummary& partialSummary) const {
  try {
    std::rethrow_exception(error);
  } catch (const std::exception& cause) {
    std::string details;
    for (const GraphModule& module : getGraph().modules()) {
      auto* sink = module.as<BatchSink>();
      if (sink == nullptr) continue;
      try {
        if (const std::string text = sink->endEarly(cause.what()); !text.empty()) details += "\n" + text;
      } catch (const std::exception& sinkError) {
        details += fmt::format("\n{}: {}", describeModule(module.label), sinkError.what());
      }
    }
    if (partialSummary.failedEventCount > 0) details += "\n" + describeFailedEvents(partialSummary);
    if (details.empty()) throw;
    throw Error(cause.what() + details);
  }
}

}  // namespace quadrille
