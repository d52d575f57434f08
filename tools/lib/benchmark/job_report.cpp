#include "job_report.h"

#include <fmt/core.h>
#include <sys/socket.h>

#include <sstream>

#include "quadrille/core/error.h"
#include "support/clock.h"
#include "support/process.h"

namespace quadrille::benchmark {

using support::getTimeInSeconds;
using support::kChannelDescriptor;

namespace {

/// Minimum intervals that keep the cost of reporting negligible. The first `kUnthrottledSampleCount` batches are all
/// sampled, so that a short job can be fitted.
constexpr double kSampleSeconds = 0.001, kFlushSeconds = 0.1;
constexpr int kUnthrottledSampleCount = 100;

}  // namespace

void JobReporter::recordBatch(int eventCount, double latencySeconds) {
  const double now = getTimeInSeconds();
  if (hasStarted_) {
    latencies_.add(latencySeconds, eventCount);
    latest_ = {now, latest_.eventCount + eventCount};
    if (sampleCount_ < kUnthrottledSampleCount || now - reported_.time >= kSampleSeconds) addSample();
  }
  if (now - flushTime_ < kFlushSeconds) return;
  if (!hasStarted_) sendBuffer_ += "warming\n";
  flush();
}

void JobReporter::addSample() {
  sendBuffer_ += fmt::format("at {:.9f} {:.0f}\n", latest_.time, latest_.eventCount);
  reported_ = latest_;
  ++sampleCount_;
}

/// `send` fails only if the parent has exited, in which case this process is about to be killed.
void JobReporter::flush() {
  send(kChannelDescriptor, sendBuffer_.data(), sendBuffer_.size(), MSG_NOSIGNAL);
  sendBuffer_.clear();
  flushTime_ = getTimeInSeconds();
}

void JobReporter::waitForStart(const JobParameters& jobParameters) {
  sendBuffer_ += fmt::format("ready {} {} {} {}\n", jobParameters.threadCount, jobParameters.streamCount,
                             jobParameters.batchSize, jobParameters.gpuCount);
  flush();
  for (char character = 0; character != '\n';) {
    if (recv(kChannelDescriptor, &character, 1, 0) != 1)
      throw Error("cannot read the start signal: expected to run as a child of `quadrille bench`");
  }
  hasStarted_ = true;
  latest_ = {getTimeInSeconds(), 0};
  addSample();
}

void JobReporter::finish(const JobUsage& usage) {
  if (latest_.eventCount > reported_.eventCount) addSample();
  for (const auto& [seconds, eventCount] : latencies_.getBins())
    sendBuffer_ += fmt::format("latency {} {}\n", seconds, eventCount);
  sendBuffer_ += fmt::format("done {} {}\n", usage.busyCores, usage.allocatorBytes);
  flush();
}

void JobReport::parseLine(const std::string& line) {
  std::istringstream fields(line);
  std::string kind;
  fields >> kind;
  if (kind == "ready") {
    jobParameters = JobParameters{};
    fields >> jobParameters->threadCount >> jobParameters->streamCount >> jobParameters->batchSize >>
        jobParameters->gpuCount;
  } else if (kind == "at") {
    Sample& sample = samples.emplace_back();
    fields >> sample.time >> sample.eventCount;
  } else if (kind == "latency") {
    double seconds = 0;
    std::int64_t eventCount = 0;
    fields >> seconds >> eventCount;
    latencies.add(seconds, eventCount);
  } else if (kind == "done") {
    usage = JobUsage{};
    fields >> usage->busyCores >> usage->allocatorBytes;
  } else if (kind != "warming") {
    fields.setstate(std::ios::failbit);
  }
  if (!fields)
    throw Error(
        fmt::format("a job sent the line '{}', expected warming, ready, at, latency or done with their values", line));
}

}  // namespace quadrille::benchmark
