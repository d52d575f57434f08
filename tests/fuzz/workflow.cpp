// Fuzzes the workflow parser; the last line is the argument of a --set. The workflow must be rejected, or its printed
// form must parse to the same workflow.
#include "quadrille/module/plugin_loader.h"
#include "target.h"

namespace quadrille::testing {

void fuzz(ChoiceReader choices) {
  const std::string text(choices.consumeBytes(std::string::npos));
  const std::size_t lastLineStart = text.rfind('\n') + 1;
  const std::vector<std::string> builtinDirectories{getInstallationRoot() + "/share/quadrille"};
  std::string printed;
  try {
    Workflow workflow(builtinDirectories);
    workflow.loadText(text.substr(0, lastLineStart), "fuzz.toml", getScratchDirectory());
    if (lastLineStart < text.size()) workflow.set(text.substr(lastLineStart));
    printed = formatFullConfig(workflow, makeFuzzOptions());
  } catch (const Error&) {
    return;
  }
  Workflow reparsed(builtinDirectories);
  reparsed.loadText(printed, "printed.toml");
  requireInvariant(formatFullConfig(reparsed, makeFuzzOptions()) == printed, "a printed workflow round-trips");
}

}  // namespace quadrille::testing
