#include "job_result.h"

namespace quadrille::testing {

std::ostream& operator<<(std::ostream& stream, const EventResult& event) {
  return stream << "status " << event.status << ", digest " << event.digest << ", " << event.hitCount << " hits, "
                << event.trackCount << " tracks, " << event.vertexCount << " vertices";
}

std::map<int, std::int64_t> JobResult::getErrorCounts() const {
  std::map<int, std::int64_t> byCode;
  const std::vector<std::int64_t>& counts = summary.totals.at(0).counts;
  for (int bin = 0; bin < std::ssize(counts); ++bin) {
    if (counts[bin] > 0) byCode[bin - 1] = counts[bin];
  }
  return byCode;
}

std::int64_t JobResult::getRowCount(const std::string& table) const {
  return std::map(summary.rows.begin(), summary.rows.end()).at(table);
}

JobResult reconstruct(Workflow workflow, JobOptions options) {
  std::vector<EventResult> events;
  addCallbackSink<pixel::Hits, pixel::Tracks, pixel::Vertices>(
      workflow, [&](const Event& event, const auto& hits, const auto& tracks, const auto& vertices) {
        events.push_back({.status = event.status(),
                          .digest = event.digest(),
                          .hitCount = hits.size(),
                          .trackCount = tracks.size(),
                          .vertexCount = vertices.size()});
      });
  options.digest = true;
  const JobSummary summary = runJob(workflow, options);
  return {events, summary};
}

JobResult reconstructOnAllBackends(const Workflow& workflow, const std::vector<std::string>& inputs) {
  const auto runOnBackend = [&](const std::string& backend, int batchSize) {
    JobOptions options = makeOptions(backend);
    options.inputs = inputs;
    options.batch = batchSize;
    return reconstruct(workflow, options);
  };
  JobResult expected = runOnBackend("cpu", 1);
  for (const std::string& backend : getBackends()) {
    if (backend == "cpu") continue;
    const JobResult actual = runOnBackend(backend, 64);
    REQUIRE(actual.events.size() == expected.events.size());
    for (std::size_t event = 0; event < expected.events.size(); ++event) {
      INFO(backend << ", event " << event);
      REQUIRE(actual.events[event] == expected.events[event]);
    }
    if (!expected.summary.totals.empty()) REQUIRE(actual.getErrorCounts() == expected.getErrorCounts());
  }
  return expected;
}

JobResult reconstructOnAllBackends(const std::vector<FedEvent>& events, const std::vector<std::string>& settings) {
  const TemporaryDirectory directory;
  return reconstructOnAllBackends(makeCheckedWorkflow(settings), {directory.write("raw.bin", serialiseEvents(events))});
}

}  // namespace quadrille::testing
