// Fuzzes the raw source, from a file or a pipe. It must return the same events as a reference parser, and fail if that
// fails.
#include <unistd.h>

#include <array>

#include "quadrille/module.h"
#include "quadrille/pixel/products.h"
#include "target.h"

namespace quadrille::testing {
namespace {

/// The bytes of each event. An event above the size limit is empty.
using Events = std::vector<std::string>;

/// Appends the events in `bytes` to `events`. Returns whether `bytes` is one or more complete events.
bool parseEvents(std::string_view bytes, std::size_t maxEventBytes, Events& events) {
  while (!bytes.empty()) {
    ChoiceReader words(bytes);
    std::size_t size = 4;
    for (std::uint32_t remaining = words.consumeWord(); remaining > 0 && size <= bytes.size(); --remaining) {
      words.consumeWord();
      const std::size_t fragmentSize = words.consumeWord();
      words.consumeBytes(fragmentSize);
      size += 8 + fragmentSize;
    }
    if (size > bytes.size()) return false;
    events.emplace_back(bytes.substr(0, size > maxEventBytes ? 0 : size));
    bytes.remove_prefix(size);
  }
  return !events.empty();
}

class CollectingSink : public Sink {
 public:
  explicit CollectingSink(Events& events) : events_(events) {}
  void consume(const Event& event) override {
    const auto raw = event[raw_];
    requireInvariant((event.status() != 0) == (raw.size() == 0), "only a failed event has no bytes");
    events_.emplace_back(raw->bytes.data, raw->bytes.data + raw.size());
  }

 private:
  Input<pixel::RawBytes> raw_{this};
  Events& events_;
};

}  // namespace

void fuzz(ChoiceReader choices) {
  constexpr std::size_t kPipeBytes = 4096;
  const int maxEventBytes = choices.consumeInRange(4, 259);
  const bool isPiped = choices.consumeIndex(2) == 1;
  JobOptions options = makeFuzzOptions();
  options.batch = choices.consumeInRange(1, 4);
  Workflow workflow;
  workflow.loadText("source = {type = 'source/RawFiles', readers = 1}", "fuzz");
  workflow.set("source.max_event_bytes=" + std::to_string(maxEventBytes));
  workflow.set("source.block_bytes=" + std::to_string(choices.consumeInRange(1, 256)));
  const std::string_view bytes = choices.consumeBytes(kPipeBytes);

  std::array<int, 2> pipeEnds{};
  requireInvariant(pipe(pipeEnds.data()) == 0 && write(pipeEnds[1], bytes.data(), bytes.size()) == std::ssize(bytes),
                   "the input is written to the pipe");
  close(pipeEnds[1]);
  options.inputs = {isPiped ? "/dev/fd/" + std::to_string(pipeEnds[0]) : (getScratchDirectory() / "raw.bin").string()};
  if (!isPiped) writeBytes(options.inputs[0], bytes);

  Events actual, expected;
  workflow.add("collector", [&] { return std::make_unique<CollectingSink>(actual); });
  const bool isAccepted = tryRunJob(workflow, options);
  close(pipeEnds[0]);
  requireInvariant(isAccepted == parseEvents(bytes, maxEventBytes, expected),
                   "a file is rejected if and only if it is corrupt");
  requireInvariant(actual == expected, "the events equal those of the reference parser");
}

}  // namespace quadrille::testing
