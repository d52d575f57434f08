// Fuzzes the reconstruction with mutated events. One job processes all inputs, because its start-up costs more than an
// event.
#include <cstring>
#include <semaphore>
#include <thread>

#include "quadrille/module.h"
#include "quadrille/pixel/products.h"
#include "support/faults/mutations.h"
#include "target.h"

namespace quadrille::testing {
namespace {

struct EventChannel {
  FedEvent event;
  std::binary_semaphore eventReady{0}, eventRequested{0};
};

/// The job has one stream, so a call of `reserve` implies that the previous event is complete.
class FuzzerSource : public Source {
 public:
  explicit FuzzerSource(EventChannel& channel) : channel_(channel) {}

  std::optional<std::int64_t> size() const override { return std::nullopt; }

  Reservation reserve(std::int64_t /*inputIndex*/, int /*maxEventCount*/) override {
    channel_.eventRequested.release();
    channel_.eventReady.acquire();
    return {1};
  }

  void produce(Batch& batch) const override {
    batch.eachHostEvent([&](Event& event) {
      const std::string bytes = serialiseEvents({channel_.event});
      std::memcpy(event.make(bytes_, int(bytes.size()))->bytes.data, bytes.data(), bytes.size());
      const auto rows = event.make(fragments_, int(channel_.event.size()));
      for (int row = 0, end = 4; row < rows.size(); ++row) {
        rows->fed[row] = channel_.event[row].fed;
        rows->start[row] = end + 8;
        rows->size[row] = int(channel_.event[row].bytes.size());
        end += 8 + rows->size[row];
      }
    });
  }

 private:
  EventChannel& channel_;
  Output<pixel::RawBytes> bytes_{this};
  Output<pixel::Fragments> fragments_{this};
};

/// The job never ends, so the objects that it uses are never destroyed. An exception from it terminates the process.
EventChannel& startJob() {
  auto* channel = new EventChannel;
  std::thread([channel] {
    Workflow workflow = makeCheckedWorkflow();
    workflow.remove("source");
    workflow.add("source", [channel] { return std::make_unique<FuzzerSource>(*channel); });
    Job(workflow, makeFuzzOptions()).run();
  }).detach();
  channel->eventRequested.acquire();
  return *channel;
}

}  // namespace

void fuzz(ChoiceReader choices) {
  static EventChannel& channel = startJob();
  channel.event = makeMutatedEvent(choices);
  channel.eventReady.release();
  channel.eventRequested.acquire();
}

}  // namespace quadrille::testing
