/// @file
/// The base classes of modules. A plugin derives from one of them, and registers the class with QUADRILLE_MODULE.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <stop_token>
#include <string>
#include <vector>

#include "quadrille/core/error.h"
#include "quadrille/module/batch.h"
#include "quadrille/module/event.h"
#include "quadrille/module/parameter.h"
#include "quadrille/module/ports.h"
#include "quadrille/module/registration.h"
#include "quadrille/module/run_state.h"

namespace quadrille {

class FinishedBatch;
class Source;
struct InputChoice;
struct OutputChoice;

/// The properties of the job that are visible to modules.
struct JobContext {
  std::string dataDirectory;  ///< empty if none was given
  std::vector<std::string> inputs;
  /// Allocates host memory that the device can copy from.
  CachingAllocator* hostMemory = nullptr;
  std::string backend;
  std::string output;         ///< the path of the results file; empty if none was given
  bool replaceFiles = false;  ///< whether a sink may replace a file that is not an input
  /// The complete workflow as TOML. Valid from `beginJob` on.
  std::string config;
  /// The workflow's files, and the files that other modules' parameters may name. Valid from `beginJob` on.
  std::vector<std::string> configFiles;
  /// The histograms and counts of all modules. Valid from `beginJob` on, and complete when `endJob` is called.
  std::vector<const Total*> totals;
  const Source* source = nullptr;  ///< valid from `beginJob` on
  std::string origin;              ///< the prefix of log lines
  /// One stream's fraction of 80 % of the free GPU memory, or of half the host memory, in bytes.
  /// Valid from `beginJob` on.
  std::size_t memoryPerStream = 0;
  /// The duration of the event loop, excluding the warm-up. The value is valid when `endJob` is called.
  const double* loopSeconds = nullptr;
  /// The requested range of the input. Without `maxEvents`, the range extends to the end of the input.
  std::int64_t firstEvent = 0;
  std::optional<std::int64_t> maxEvents;
  /// A name such as "shard2of5" for use in default file names. Empty unless the job is a shard.
  std::string shardName;
  const RunState* runState = nullptr;      ///< valid from `beginJob` on
  const HostTables* conditions = nullptr;  ///< valid only during `beginJob`
  /// The job's stop token. A module that blocks must poll it: see `throwIfStopped` in job/stop_request.h.
  std::stop_token stopToken;
  /// The destination of `log`. If empty, it is standard error.
  LogCallback onLog;

  /// Returns the host copy of the condition `input`. Call it only in `beginJob`.
  template <class Table>
  Rows<const Table> operator[](const Condition<Table>& input) const {
    return conditions->condition(input.product).template view<const Table>()[0];
  }

  /// Logs the concatenation of `parts`, which are strings, numbers or parameters, after the module's label.
  template <class... Parts>
  void log(const Parts&... parts) const {
    detail::log(onLog, origin, parts...);
  }
};

/// Where a module can run.
enum class Placement { anywhere, host, cuda };

/// The base class of all modules. One instance serves all streams concurrently, so event processing is `const`.
class QD_EXPORT Module {
 public:
  /// What the module's members have declared, for use by the framework.
  struct Declarations {
    std::vector<InputPort*> inputs;
    std::vector<OutputPort*> outputs;
    std::vector<ParameterInfo> parameters;
    std::vector<std::shared_ptr<void> (*)()> states;
    std::vector<TotalPort*> totals;
    std::vector<EventLimit> limits;
    std::string label;
  };

  Module() = default;
  Module(const Module&) = delete;
  Module& operator=(const Module&) = delete;
  virtual ~Module();

  virtual Placement placement() const { return Placement::host; }
  /// A producer that accesses device memory only through `Batch::copy` may return false. It then runs on a GPU from
  /// a host library, so its plugin can be `HOST_ONLY`.
  virtual bool usesDeviceCode() const { return true; }
  /// If true, an input that several modules produce, and for which the workflow chooses none, reads from the first of
  /// them. Otherwise that is an error. It is meant for modules that a command adds to arbitrary workflows.
  virtual bool acceptsAmbiguousInputs() const { return false; }
  /// Called once, after the parameters are set and before the first event.
  virtual void beginJob(const JobContext& /*job*/) {}
  /// Called after the last event of a successful run. Returns lines for the job's report.
  virtual std::string endJob() { return {}; }

  /// The module's name in the workflow. It is empty in the constructor.
  const std::string& label() const { return declarations_.label; }

  Declarations& declarations() { return declarations_; }
  const Declarations& declarations() const { return declarations_; }

 private:
  Declarations declarations_;
};

/// Launches kernels over a batch, on the job's backend. `produce` must have no side effects, because a batch that
/// overflows a capacity is rerun.
class QD_EXPORT Producer : public Module {
 public:
  Placement placement() const override { return Placement::anywhere; }
  /// Queues the work that makes the outputs of `batch`.
  virtual void produce(Batch& batch) const = 0;
};

/// A producer in host code that processes one event at a time.
class QD_EXPORT HostProducer : public Producer {
 public:
  Placement placement() const final { return Placement::host; }
  void produce(Batch& batch) const final;
  /// Makes the outputs of `event`. An output that it does not make is empty for that event. Must be thread-safe.
  virtual void produceEvent(Event& event) const = 0;
};

/// A module in host code that fills histograms and counts, and makes no table.
class QD_EXPORT Analyser : public Producer {
 public:
  Placement placement() const final { return Placement::host; }
  void produce(Batch& batch) const final;
  /// Called for each `event`, concurrently and in any order.
  virtual void analyse(const Event& event) const = 0;
};

/// A filter in host code. A portable filter is a `Producer` with a `Decision`.
class QD_EXPORT HostFilter : public Producer {
 public:
  Placement placement() const final { return Placement::host; }
  void produce(Batch& batch) const final;
  /// Returns whether the filter accepts `event`. Must be thread-safe.
  virtual bool passes(const Event& event) const = 0;

 private:
  Decision decision_{this};
};

/// Provides the events. A workflow has exactly one source.
class QD_EXPORT Source : public Producer {
 public:
  /// The events that `reserve` has assigned to one batch.
  struct Reservation {
    int events = 0;                    ///< the event count; 0 at the end of the input
    std::shared_ptr<const void> data;  ///< passed to `produce` as `batch.reserved()`
    /// The size of an entry, if `data` is an array with one entry for each event. If it is 0, a batch that has `data`
    /// cannot be split after running out of memory.
    std::size_t entryBytes = 0;
    /// The status of each event, or empty if all are 0. An event with a non-zero status is hidden from all modules.
    std::vector<std::uint32_t> statuses;
  };

  /// Returns whether the source reads `JobContext::inputs`. If it does not, a job with inputs is rejected.
  virtual bool takesInput() const { return false; }
  /// Returns the files that the events of `job` come from. An output file records their sizes.
  virtual std::vector<std::string> files(const JobContext& job) const { return job.inputs; }
  /// Returns whether the job may read the entry `fileIndex` of `files(job)`. Only such a file is fingerprinted.
  virtual bool readsFile(const JobContext& /*job*/, std::size_t /*fileIndex*/) const { return true; }
  /// Adds outputs that depend on the input; see any_table.h. Called before `beginJob`.
  virtual void chooseOutputs(const JobContext& /*job*/, OutputChoice& /*choice*/) {}
  /// Returns the number of events in the input, if it is known and finite.
  virtual std::optional<std::int64_t> size() const = 0;
  /// Reserves up to `maxEventCount` events, starting at `inputIndex`. An `inputIndex` beyond `size()` requests a repeat
  /// of the input. Calls are serialised, so defer expensive work to `produce`. An exception fails the run after the
  /// preceding events have been committed.
  virtual Reservation reserve(std::int64_t inputIndex, int maxEventCount) = 0;
};

/// Makes tables that are constant during the job. It runs once, on the host.
class QD_EXPORT ConditionsSource : public Module {
 public:
  /// Makes each output with `conditions.make(output, rowCount)`.
  virtual void load(const JobContext& job, Event& conditions) const = 0;
};

/// Consumes each batch exactly once, in input order, on one thread that is not a worker.
class QD_EXPORT BatchSink : public Module {
 public:
  bool acceptsAmbiguousInputs() const final { return true; }
  Placement placement() const final { return Placement::host; }
  /// Selects input tables at run time; see any_table.h. Called before `beginJob`.
  virtual void chooseInputs(const JobContext& /*job*/, InputChoice& /*choice*/) {}
  /// Consumes `batch`, whose tables are valid only during the call.
  virtual void consumeBatch(FinishedBatch& batch) = 0;
  /// Called instead of `endJob` if the run fails with the message `cause`. Returns text for the error message, which
  /// says where the events that were already consumed are stored.
  virtual std::string endEarly(const std::string& /*cause*/) { return {}; }
};

/// A sink that consumes one event at a time.
class QD_EXPORT Sink : public BatchSink {
 public:
  void consumeBatch(FinishedBatch& batch) final;
  /// Called for each `event` in input order, including failed events.
  virtual void consume(const Event& event) = 0;
};

}  // namespace quadrille
