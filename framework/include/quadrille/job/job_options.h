/// @file
/// The options of a job, as one struct for each concern.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <stop_token>
#include <string>
#include <vector>

#include "quadrille/backend/allocator.h"
#include "quadrille/backend/device.h"
#include "quadrille/core/log_callback.h"

namespace quadrille {

class Job;
class Network;

enum class Backend { automatic, cpu, cuda };

/// The devices, threads and memory of a job. None of these options changes its results.
struct ExecutionOptions {
  Backend backend = Backend::automatic;
  /// If not null, replaces the device of `backend`.
  std::shared_ptr<Device> device;
  /// The indices of the GPUs to use; empty for all visible GPUs. A repeated index makes several logical devices.
  std::vector<int> devices;

  /// Worker threads; 0 for all cores. If empty, the default depends on the machine and the workflow.
  std::optional<int> threadCount;
  /// Batches that are processed concurrently; 0 for one per thread. If empty, the default depends on the backend.
  std::optional<int> streamCount;
  /// The maximum number of events in a batch. If empty, the default depends on the backend and the source.
  std::optional<int> batch;
  /// The default of `batch` with a GPU, unless the source has its own default.
  int defaultDeviceBatchSize = 64;
  /// The number of jobs that share this machine's cores and memory, and the number that share each GPU's memory.
  int jobsOnMachine = 1, jobsOnDevice = 1;

  AllocatorSettings allocator;
  /// Replaces every module's capacity estimates.
  std::optional<int> initialCapacity;
  /// The fill byte for the uninitialised memory of every module. If empty, only that of a checked build is filled.
  std::optional<std::uint8_t> poison;
  /// Makes a portable kernel on the host fail if it reads its module or the stack, as it would on a GPU. Requires a
  /// `CaptureGuard`.
  bool guardsCaptures = false;
};

/// Where the modules are loaded from, and which parts of the workflow take effect.
struct WorkflowOptions {
  /// Directories that are searched for plugins before the default ones.
  std::vector<std::string> pluginFolders;
  /// The instruction-set level of the plugins; empty for the highest that the processor supports.
  std::string level;
  /// Whether to copy the products of `workflow.transfer` to the host.
  bool transfer = false;
  /// Whether to compute the digest of the products of `workflow.digest`.
  bool digest = false;
  /// Whether to run the source alone.
  bool sourceOnly = false;
};

/// The files that a job reads and writes. Modules get these values through `JobContext`.
struct FileOptions {
  std::string dataDirectory;
  std::vector<std::string> inputs;
  std::string output;
  /// Whether a sink may replace an existing file that is not an input.
  bool replaceFiles = false;
  /// Such as "shard2of5" if the job is a shard, and otherwise empty. It is part of default file names.
  std::string shardName;
};

/// The events that a job processes.
struct InputRange {
  /// The input index of the first event.
  std::int64_t skipEvents = 0;
  /// If empty, the job processes the rest of the input once.
  std::optional<std::int64_t> maxEvents;
  /// No batch starts later than this after the warm-up.
  std::optional<double> maxSeconds;
  /// Whether the input may restart from its beginning to reach `maxEvents` or `maxSeconds`.
  bool mayRepeat = true;
  /// The warm-up processes at least this many events, and discards their results.
  std::int64_t warmupEventCount = 0;
  /// The warm-up also processes at least this many batches for each stream.
  int warmupBatchesPerStream = 0;
};

struct Progress {
  std::int64_t completedEventCount;
  std::optional<std::int64_t> totalEventCount;  ///< empty if unknown
  double seconds;                               ///< since the end of the warm-up
};

/// How the caller observes and stops a job. Every callback is optional.
struct JobControl {
  /// After a stop request, the job commits the batches in flight and `Job::run` throws. A job without a `network`
  /// completes at least one batch, so that it has both an output and a continuation.
  std::stop_token stopToken;
  /// Receives the log lines of the job and its modules. If empty, they are written to standard error.
  LogCallback onLog;
  /// Called several times a second on the thread that calls `Job::run`. An exception ends the input, and then fails
  /// the run.
  std::function<void(const Progress&)> onProgress;
  /// Called on the thread that calls `Job::run`, after the warm-up and before the timing starts.
  std::function<void(const Job&)> onStart;
  /// Called once for each finished batch, warm-up included. `latency` is the time in seconds since its input was
  /// reserved. Calls are serialised, on any thread. It must return quickly and must not throw.
  std::function<void(int eventCount, double latency)> onBatch;
  /// Returns how to continue a run that was stopped after `eventCount` events. The text ends the run's error message.
  std::function<std::string(std::int64_t eventCount)> describeContinuation;
};

/// The groups are base classes, so that every field is a direct member, as in `options.maxEvents`.
struct JobOptions : ExecutionOptions, WorkflowOptions, FileOptions, InputRange, JobControl {
  /// If not null, the job is one rank of several: see network.h. Only rank 0 has sinks, calls `endJob` and gets a
  /// summary.
  Network* network = nullptr;
};

}  // namespace quadrille
