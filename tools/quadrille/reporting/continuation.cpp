#include "continuation.h"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>

#include "benchmark/result_formats.h"
#include "options/sample_options.h"

namespace quadrille::tools {
namespace {

/// Returns NAME.fromN.EXTENSION, where N is `firstEvent`. If `path` is itself a continuation, its infix for
/// `previousFirstEvent` is replaced.
std::string getContinuationPath(std::filesystem::path path, std::int64_t previousFirstEvent, std::int64_t firstEvent) {
  const std::string previousInfix = fmt::format(".from{}", previousFirstEvent);
  const std::string extension = path.extension() == previousInfix ? "" : path.extension().string();
  if (!extension.empty()) path.replace_extension();
  if (path.extension() == previousInfix) path.replace_extension();
  return fmt::format("{}.from{}{}", path.string(), firstEvent, extension);
}

/// Returns the setting `file` of `module`, resolved against its workflow's directory. Empty if it has none.
std::string getFileSetting(const ModuleConfig& module) {
  const auto setting = module.settings.find("file");
  const auto* name = setting == module.settings.end() ? nullptr : std::get_if<std::string>(&setting->second.value.data);
  return name == nullptr || name->empty() ? "" : std::filesystem::path(setting->second.baseDirectory) / *name;
}

}  // namespace

std::string describeContinuation(const RunOptions& options, const Workflow& workflow, const std::string& backend,
                                 std::int64_t eventCount) {
  if (!options.job.shardName.empty()) return "run this shard again, from its start";
  if (eventCount == 0) return "run it again";
  const std::int64_t firstEvent = options.job.skipEvents + eventCount;
  const auto getNewPath = [&](const std::string& path) {
    return getContinuationPath(path, options.job.skipEvents, firstEvent);
  };

  Arguments arguments;
  if (options.maxEvents >= 0) arguments = {"--maxEvents", std::to_string(options.maxEvents - eventCount)};
  arguments.insert(arguments.end(), {"--skipEvents", std::to_string(firstEvent)});
  if (!options.job.output.empty()) arguments.insert(arguments.end(), {"--output", getNewPath(options.job.output)});
  for (const ModuleConfig& module : workflow.modules()) {
    const auto hasType = [&](const char* type) { return findModule(workflow, module.label, type) != nullptr; };
    std::string file = getFileSetting(module);
    if (hasType("histograms/StandardHistograms")) {
      if (file.empty()) file = fmt::format("histograms_{}.txt", backend);
    } else if (file.empty() || !(hasType("output/Writer") || hasType("skim/RawWriter"))) {
      continue;
    }
    if (file == options.rawOutputPath) {
      arguments.insert(arguments.end(), {"--output-raw", getNewPath(file)});
    } else {
      arguments.insert(arguments.end(), {"--set", fmt::format("{}.file={}", module.label, getNewPath(file))});
    }
  }
  return "to continue, add to the same command: " + benchmark::formatCommand(arguments);
}

}  // namespace quadrille::tools
