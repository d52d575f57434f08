// Writes the worst-case inputs for tools/check-refusals into the directory that its argument names.
#include <fstream>
#include <random>

#include "quadrille/job.h"
#include "support/faults/fed_event.h"
#include "support/faults/stub_hits.h"

namespace quadrille::testing {
namespace {

constexpr int kMaxWordCount = 4'000'000;  // just below the default of source.max_event_bytes

void writeEvent(const std::string& name, const FedEvent& event) {
  std::ofstream(name + ".bin", std::ios::binary) << serialiseEvents({event});
}

FedEvent makeRandomWordEvent() {
  std::mt19937 random(1);
  FedEvent event;
  for (const std::uint32_t fed : getTestDetector().fedIds) {
    std::vector<std::uint32_t> words(kMaxWordCount / getTestDetector().fedIds.size());
    for (std::uint32_t& word : words) word = random();
    event.push_back(Fragment::fromPayload(fed, words));
  }
  return event;
}

FedEvent makeGridEvent(int moduleCount, int step) {
  Pixels pixels;
  for (int module = 0; module < moduleCount; ++module) {
    const Pixels modulePixels = makePixels({.module = module, .step = step});
    pixels.insert(pixels.end(), modulePixels.begin(), modulePixels.end());
  }
  return encodeEvent(pixels);
}

/// Writes the source's `table` to the output file `file`.
void writeTable(const std::string& file, Workflow workflow, const std::string& table) {
  for (const char* label : {"candidates", "tracks", "vertices", "checker"}) workflow.remove(label);
  for (const char* setting : {"output.type=output/Writer", "workflow.write_per_event=[]", "workflow.transfer=[]"})
    workflow.set(setting);
  workflow.set("workflow.write=" + table);
  workflow.set("workflow.digest=" + table);
  JobOptions options;
  options.backend = Backend::cpu;
  options.output = file;
  Job(workflow, options).run();
}

void writeBundle(const std::string& name, const HitBundle& bundle) {
  writeTable(name + ".h5", makeHitWorkflow({bundle}), "hits");
}

void writeAllInputs() {
  pixel::writeConditions(".", getTestDetector());
  writeEvent("random-words", makeRandomWordEvent());
  writeEvent("one-word-repeated",
             {Fragment::fromPayload(pixel::kFirstFed,
                                    std::vector<std::uint32_t>(kMaxWordCount, 1U << 26U | 1U << 21U | 512U))});
  writeEvent("empty-fragments", FedEvent(kMaxWordCount / 2, {pixel::kFirstFed, ""}));
  writeEvent("full-modules", makeGridEvent(kMaxWordCount / pixel::kPixelsPerModule, 1));
  for (const int step : {6, 12, 20, 24, 28, 32, 48, 64})
    writeEvent("grid-" + std::to_string(step), makeGridEvent(pixel::kModuleCount, step));
  for (const int copyCount : {10, 30, 60, 79, 100, 150, 200, 300, 400, 1000, 3000, 100'000}) {
    writeBundle("coincident-" + std::to_string(copyCount), {.copyCount = copyCount});
    writeBundle("in-a-row-" + std::to_string(copyCount), {.copyCount = copyCount, .spacing = 5.F / float(copyCount)});
  }
  // Each event is just below max_doublets, and the first is also just below max_pairs_at_hit.
  for (const int outerHitCount : {499, 5000, 50'000})
    writeBundle("funnel-" + std::to_string(outerHitCount),
                {.copyCountByLayer = {outerHitCount, 9'900'000 / outerHitCount, outerHitCount, 0}, .zOffset = 2});
  std::filesystem::create_directory("tracks");
  for (const int trackCount : {15'000, 1'000'000, 2'000'000})
    writeTable("tracks/" + std::to_string(trackCount) + ".h5", makeTrackWorkflow({trackCount}, 0), "tracks");
}

}  // namespace
}  // namespace quadrille::testing

int main(int argc, char** argv) {
  if (argc != 2) return 2;
  std::filesystem::current_path(argv[1]);
  quadrille::testing::writeAllInputs();
}
