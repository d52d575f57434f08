#include <cstdlib>
#include <random>

#include "job_result.h"
#include "support/faults/mutations.h"

namespace quadrille::testing {
namespace {

FedEvent makeMutatedEventFromSeed(unsigned seed) {
  std::mt19937 random(seed);
  std::string choices(2 + random() % 40, '\0');
  for (char& choice : choices) choice = char(random());
  return makeMutatedEvent(ChoiceReader(choices));
}

TEST_CASE("Mutated events give valid, bitwise identical results on every backend and batch size", "[mutations]") {
  constexpr int kEventsPerJob = 250;
  const char* requestedCount = std::getenv("QUADRILLE_MUTATED_EVENTS");
  const int eventCount = requestedCount != nullptr ? std::stoi(requestedCount) : kEventsPerJob;
  const std::vector<std::vector<std::string>> variants{{},
                                                       {"tracks.fit=riemann", "vertices.method=dbscan"},
                                                       {},
                                                       {"tracks.fit_all_hits=true", "vertices.method=iterative"}};
  int eventsWithVertexCount = 0;
  std::map<int, std::int64_t> errors;
  for (int firstSeed = 0; firstSeed < eventCount; firstSeed += kEventsPerJob) {
    INFO("events count from seed " << firstSeed);
    std::vector<FedEvent> events;
    for (int seed = firstSeed; seed < std::min(firstSeed + kEventsPerJob, eventCount); ++seed)
      events.push_back(makeMutatedEventFromSeed(seed));
    const JobResult result = reconstructOnAllBackends(events, variants[firstSeed / kEventsPerJob % variants.size()]);
    for (const EventResult& event : result.events) eventsWithVertexCount += int(event.vertexCount > 0);
    errors.merge(result.getErrorCounts());
  }
  // The mutations must trigger most error codes, yet leave enough data to reconstruct.
  CHECK(errors.size() >= 12);
  CHECK(eventsWithVertexCount > eventCount / 3);
}

}  // namespace
}  // namespace quadrille::testing
