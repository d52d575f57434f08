#include <fmt/core.h>

#include <algorithm>
#include <filesystem>
#include <set>
#include <sstream>

#include "inspection/stored_events.h"
#include "options/command_line.h"
#include "quadrille/core/file_signatures.h"
#include "quadrille/core/shared_library.h"
#include "quadrille/hdf5/shard.h"
#include "quadrille/module/plugin_loader.h"
#include "quadrille/pending_file.h"
#include "quadrille/pixel/histogram_file.h"
#include "reporting/diagnostics.h"
#include "reporting/run_report.h"
#include "signal_stop_token.h"
#include "stop_signals.h"

namespace quadrille::tools {
namespace {

/// Throws an `Error` if a shard is missing from `paths` or occurs twice. It checks the file names, because a histogram
/// file does not record its run.
void requireEachShardOnce(const std::vector<std::string>& paths) {
  std::set<std::string> names;
  std::int64_t shardCount = 0;
  for (const std::filesystem::path path : paths) {
    const std::string infix = path.stem().extension();
    const bool isShard = infix.starts_with(".shard") && infix.contains("of");
    if (isShard) std::istringstream(infix.substr(infix.find("of") + 2)) >> shardCount;
    if (!names.insert(isShard ? infix : std::filesystem::canonical(path).string()).second)
      throw Error(path.string() + " duplicates an earlier file");
  }
  for (std::int64_t shard = 0; shard < shardCount; ++shard) {
    if (names.erase(fmt::format(".shard{}of{}", shard, shardCount)) == 0)
      throw Error(fmt::format("the histogram file of shard {}/{} is missing", shard, shardCount));
  }
  if (shardCount > 0 && !names.empty())
    throw Error(fmt::format("{} is not one of the {} shards", *names.begin(), shardCount));
}

/// Throws an `Error` if `paths` contains an incomplete file that nothing continues. Of the parts of a stopped run, only
/// the last is not marked incomplete. A stopped shard has no continuation.
void requireLastPart(const std::vector<std::string>& paths) {
  const auto isIncomplete = [](const std::string& path) { return path.ends_with(kIncompleteSuffix); };
  const auto incomplete = std::ranges::find_if(paths, isIncomplete);
  if (incomplete == paths.end()) return;
  const auto isShard = [](const std::filesystem::path& path) { return path.filename().string().contains(".shard"); };
  if (std::ranges::count_if(paths, isIncomplete) + 1 == std::ssize(paths) && std::ranges::none_of(paths, isShard))
    return;
  throw Error(*incomplete + " is from a run that ended early, and the other files are not its continuation");
}

void mergeHistograms(const JobContext& files) {
  if (!std::ranges::all_of(files.inputs, pixel::isHistogramFile))
    throw ConfigurationError("merge takes output files or histogram files, not both");
  requireLastPart(files.inputs);
  requireEachShardOnce(files.inputs);
  PendingFile output(files.output, files, PendingFile::Kind::report);
  output.publishText(pixel::formatHistograms(pixel::sumHistogramFiles(files.inputs)));
  fmt::print("Wrote the sum of {} histogram files to {}.\n", files.inputs.size(), output.name());
}

int runMerge(const Arguments& arguments) {
  JobContext files;
  int compression = 0;
  bool allowsFailedEvents = false;
  po::options_description options(kHelpWidth);
  // clang-format off
  options.add_options()
      ("file", po::value(&files.inputs)->value_name("FILE.h5"), "the output files or the histogram files of all shards, or of a stopped run and its continuations, in any order; the word --file may be left out")
      ("output", po::value(&files.output)->value_name("FILE.h5"), "the merged file")
      ("force", po::bool_switch(&files.replaceFiles), "replace an existing --output file, but never a shard")
      ("allow-failed-events", po::bool_switch(&allowsFailedEvents), "exit with 0 even if the shards contain failed events")
      ("compression", bindNumber<int>("compression", compression, 0, 9), "gzip level (default 0: no compression)");
  // clang-format on
  if (!parseCommandLine(arguments, "quadrille merge SHARD.h5... --output FILE.h5 [options]", options, "file")) return 0;
  if (files.inputs.empty() || files.output.empty())
    throw ConfigurationError("merge needs at least one input file, and --output");

  if (std::ranges::any_of(files.inputs, pixel::isHistogramFile)) {
    mergeHistograms(files);
    return 0;
  }
  requireMatchingExtension(files.output, FileFormat::hdf5);
  installStopSignalHandlers();
  PendingFile output(files.output, files);
  hdf5::MergeResult merged;
  SharedLibrary(getInstallationRoot() + "/lib/libquadrille_hdf5.so")
      .getFunction<decltype(quadrilleMergeShards)>("quadrilleMergeShards")(
          getSignalStopToken(), files.inputs, output.path(), output.name(), compression, merged);
  output.publish();
  for (const std::string& skipped : merged.skipped)
    reportWarning(inspection::replaceControlCharacters(skipped) + ", and is not copied");
  fmt::print("Wrote {} events to {}.\n", merged.eventCount, output.name());
  if (merged.firstEvent > 0) fmt::print("The run starts with event {} of its input.\n", merged.firstEvent);
  if (merged.digest) fmt::print("Digest: {:016x}\n", *merged.digest);
  JobSummary summary;
  summary.eventCount = merged.eventCount;
  summary.failedEventCount = merged.failedEventCount;
  reportFailedEvents(summary, allowsFailedEvents);
  return 0;
}

const Command kMerge("merge", "merge the files of shards, or of a stopped run and its continuations", runMerge);

}  // namespace
}  // namespace quadrille::tools
