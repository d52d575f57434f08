// Fuzzes the reader of output files: a corrupt file must be rejected, or the job must continue from its hits or tracks.
#include <array>

#include "support/faults/fed_event.h"
#include "target.h"

namespace quadrille::testing {
namespace {

std::string makeResultsFile() {
  JobOptions options = makeFuzzOptions();
  options.inputs = {getScratchDirectory() / "raw.bin"};
  options.output = getScratchDirectory() / "results.h5";
  writeBytes(options.inputs[0], serialiseEvents({simulateEvent(0, 0), simulateEvent(1, 2)}));
  Job(makeCheckedWorkflow({"output.type=output/Writer"}), options).run();
  return readBytes(options.output);
}

}  // namespace

void fuzz(ChoiceReader choices) {
  // A file of version 0.1 has no checksums, so its corruption reaches the checks of the values.
  static const std::array kOriginals{makeResultsFile(), readBytes(QUADRILLE_FIXTURES "/version-0.1/results.h5")};
  const std::string& original = kOriginals[choices.consumeIndex(2)];
  Workflow workflow = makeCheckedWorkflow(
      {"source.type=output/Reader", "workflow.digest=['hits', 'tracks', 'vertices']", "workflow.write_per_event=[]"});
  for (const char* label : {"digis", "clusters", "hits"}) workflow.remove(label);
  if (choices.consumeIndex(2) == 0) {
    // The checker's invariants are stricter than the vertex finder's preconditions on stored tracks.
    for (const char* label : {"conditions", "candidates", "tracks", "checker"}) workflow.remove(label);
  }
  std::string bytes = original;
  while (choices.hasRemainingBytes()) corruptBytes(bytes, choices);

  JobOptions options = makeFuzzOptions();
  options.digest = true;
  options.inputs = {getScratchDirectory() / "corrupt.h5"};
  writeBytes(options.inputs[0], bytes);
  requireInvariant(tryRunJob(workflow, options) || bytes != original, "the unmodified file is accepted");
}

}  // namespace quadrille::testing
