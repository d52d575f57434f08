/// @file
/// Runs a workflow over a range of events.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "quadrille/job/job_options.h"
#include "quadrille/job/job_summary.h"
#include "quadrille/workflow.h"

namespace quadrille {

class Engine;

/// One run of a workflow. Several jobs can run concurrently in one process: each has its own worker threads, stop
/// token and log callback. They share the trace listener, and the CPU time and peak memory in their summaries are those
/// of the process.
class QD_EXPORT Job {
 public:
  /// Loads the modules of `workflow`, checks their graph, and opens the input and the devices that `options` selects.
  /// Throws `ConfigurationError` or `Error`.
  Job(const Workflow& workflow, JobOptions options);
  Job(const Job&) = delete;
  Job& operator=(const Job&) = delete;
  ~Job();

  /// Returns "cpu", or the `Device::getBackend` of the job's devices.
  std::string getBackend() const;
  std::string getDeviceDescription() const;
  /// These three return the values in effect, after the defaults are applied.
  int getThreadCount() const;
  int getStreamCount() const;
  int getBatchSize() const;

  /// Processes the events, and runs the sinks on the calling thread. Call it at most once. Throws the first `Error`
  /// after all batches in flight have drained.
  JobSummary run();

 private:
  std::unique_ptr<Engine> engine_;
  bool hasRun_ = false;
};

/// Returns `workflow` with the value of every parameter, as TOML that can be run. Checks the graph for `options`, but
/// loads no conditions and writes no file.
QD_EXPORT std::string formatFullConfig(const Workflow& workflow, const JobOptions& options);
/// Like `formatFullConfig`, but returns the graph of `workflow` in Graphviz format.
QD_EXPORT std::string formatGraph(const Workflow& workflow, const JobOptions& options);

/// Returns the number of visible GPUs. If there is none, throws an `Error` that gives the reason.
QD_EXPORT int countCudaDevices();
/// Opens the visible GPU `index`, counted from 0. Throws an `Error` if it is missing or unusable.
QD_EXPORT std::shared_ptr<Device> openCudaDevice(int index = 0);

}  // namespace quadrille
