#include <fmt/format.h>
#include <fmt/ranges.h>

#include <filesystem>
#include <ranges>

#include "options/truth_matching.h"
#include "options/tune_options.h"
#include "quadrille/core/error.h"
#include "quadrille/job/stop_request.h"
#include "report/analysis_sink.h"
#include "report/report.h"
#include "reporting/progress_bar.h"
#include "reporting/report_file.h"
#include "reporting/run_report.h"
#include "signal_stop_token.h"
#include "stop_signals.h"
#include "tuning/track_collector.h"
#include "tuning/training.h"

namespace quadrille::tools {
namespace {

using Settings = std::vector<std::string>;

Settings operator+(Settings lhs, const Settings& rhs) {
  lhs.insert(lhs.end(), rhs.begin(), rhs.end());
  return lhs;
}

/// Runs the workflow with `settings` over `sample`, with the truth matching and the sink that `addSink` adds.
JobSummary runSample(const TuneOptions& options, const TuningSample& sample, const Settings& settings,
                     const std::function<void(Workflow&)>& addSink) {
  RunOptions run = options.getRunOptions(sample, settings);
  run.addModules = [&](Workflow& workflow) {
    if (findModule(workflow, "tracks", "tracks/ScoredTrackFinder") == nullptr &&
        findModule(workflow, "tracks", "tracks/LongTrackFinder") == nullptr)
      throw ConfigurationError(fmt::format(
          "{} has no scores to tune: expected tracks/ScoredTrackFinder or tracks/LongTrackFinder as 'tracks'",
          run.config));
    addTruthMatching(workflow);
    addSink(workflow);
  };
  const JobSummary summary = runWithProgress(run.buildWorkflow(), run.buildJobOptions());
  reportFailedEvents(summary, run.allowFailedEvents);
  return summary;
}

void collectTracks(const TuneOptions& options, const TuningSample& sample, const Settings& settings,
                   const std::function<void(const tuning::CollectedTrack&)>& onTrack) {
  runSample(options, sample, settings, [&](Workflow& workflow) {
    workflow.remove("analysis");
    workflow.remove("vertex_matcher");
    workflow.add("collector", [&] { return tuning::makeTrackCollector(onTrack); });
  });
}

Settings formatErrorScales(const tuning::ErrorScales& scales) {
  return {fmt::format("tracks.scattering_scale={:.3g}", scales[0]),
          fmt::format("tracks.first_scattering_scale={:.3g}", scales[1]),
          fmt::format("tracks.hit_error_scale=[{:.3g}, {:.3g}]", scales[2], scales[3])};
}

/// Returns the settings that keep every track that passes the cuts.
Settings getUnselectedSettings() {
  return {"tracks.network=[]",        "tracks.min_score=0",      "tracks.reject_shared_hits=true",
          "tracks.max_shared_hits=6", "vertices.max_tracks=1e9", "vertices.min_pt=1e9"};
}

Settings tuneErrors(const TuneOptions& options, const TuningSample& sample) {
  return formatErrorScales(tuning::calibrateErrors({1, 1, 1, 1}, [&](const tuning::ErrorScales& scales) {
    std::vector<tuning::TrackPulls> pulls;
    collectTracks(options, sample, getUnselectedSettings() + formatErrorScales(scales),
                  [&](const tuning::CollectedTrack& track) {
                    if (track.pulls) pulls.push_back(*track.pulls);
                  });
    return pulls;
  }));
}

Settings tuneNetwork(const TuneOptions& options, const std::vector<TuningSample>& samples, const Settings& tuned) {
  std::vector<tuning::Example> examples;
  for (const TuningSample& sample : samples) {
    const std::size_t first = examples.size();
    collectTracks(options, sample, tuned + getUnselectedSettings(),
                  [&](const tuning::CollectedTrack& track) { examples.push_back({track.features, 1, track.isReal}); });
    tuning::thinFakes(examples, first);
  }
  ProgressBar bar(std::nullopt);
  const std::vector<float> network = tuning::trainNetwork(examples, options.seed, [&](int completed, int total) {
    throwIfStopped(getSignalStopToken());
    bar.show(double(completed) / total, fmt::format("training on {} tracks", examples.size()));
  });
  return {fmt::format("tracks.network=[{:.5g}]", fmt::join(network, ", "))};
}

Settings tuneCut(const TuneOptions& options, const TuningSample& sample, const Settings& tuned) {
  // A lower cut would admit tracks that are almost certainly fake into events that have few fakes.
  constexpr float kMinPt = 1, kMinCut = 0.1F;
  std::vector<tuning::ScoredTrack> tracks;
  collectTracks(options, sample, tuned + Settings{fmt::format("tracks.min_score={}", kMinCut)},
                [&](const tuning::CollectedTrack& track) {
                  if (track.pt > kMinPt) tracks.push_back({track.score, track.isReal});
                });
  return {
      fmt::format("tracks.min_score={:.3g}", tuning::findScoreCut(tracks, options.maxFakePercentage / 100, kMinCut))};
}

std::string measureResult(const TuneOptions& options, const TuningSample& sample, const Settings& tuned) {
  std::optional<report::Analysis> analysis;
  const JobSummary summary = runSample(options, sample, tuned, [&](Workflow& workflow) {
    workflow.add("analysis", [&] { return report::makeAnalysisSink(analysis); });
  });
  return report::formatTextReport(
      {"", {{"tuned", summary.eventCount - summary.failedEventCount, analysis.value().computeMetrics()}}});
}

/// Returns `text` with line breaks after commas, so that a long list stays readable.
std::string wrapList(std::string text) {
  constexpr std::size_t kMaxLineLength = 110;
  for (std::size_t lineStart = 0; text.size() - lineStart > kMaxLineLength;) {
    const std::size_t comma = text.rfind(", ", lineStart + kMaxLineLength);
    if (comma == std::string::npos || comma <= lineStart) break;
    text.replace(comma, 2, ",\n  ");
    lineStart = comma + 2;
  }
  return text;
}

/// Returns the workflow that extends that of `options` with its settings and with `tuned`.
std::string formatWorkflow(const TuneOptions& options, const Settings& tuned) {
  const std::string& config = options.run.config;
  std::string text = fmt::format(
      "# Written by `quadrille tune`.\n\n[workflow]\nextends = {}\n",
      toString({std::filesystem::is_regular_file(config) ? std::filesystem::absolute(config).string() : config}));
  constexpr auto kOrigin = "quadrille tune";
  Workflow workflow = loadWorkflow(config);
  for (const std::string& setting : options.getSettings() + tuned) {
    const std::string label = setting.substr(0, setting.find('.'));
    if (label != "source" && label != "analysis" && !label.ends_with("_matcher")) workflow.set(setting, kOrigin);
  }
  for (const ModuleConfig& module : workflow.modules()) {
    auto changes =
        module.settings | std::views::filter([&](const auto& entry) { return entry.second.origin == kOrigin; });
    if (!changes.empty()) text += fmt::format("\n[{}]\n", module.label);
    for (const auto& [key, setting] : changes) {
      const std::string line = fmt::format("{} = {}", key, toString(setting.value));
      text += (key == "network" ? wrapList(line) : line) + '\n';
    }
  }
  return text;
}

int runTune(const Arguments& arguments) {
  TuneOptions options;
  if (!parseCommandLine(arguments, "quadrille tune --data DIR --field TESLA --output FILE.toml [options]",
                        options.createOptions()))
    return 0;
  const TuningSamples samples = options.chooseSamples();
  const auto file = openReport(
      options.outputPath, collectJobFiles(options.run.job, options.getRunOptions(samples.test, {}).buildWorkflow()));
  installStopSignalHandlers();

  fmt::print(stderr, "Step 1 of 4: calibrating the errors of the fit\n");
  Settings tuned = tuneErrors(options, samples.errors);
  fmt::print(stderr, "Step 2 of 4: training the network\n");
  tuned = tuned + tuneNetwork(options, samples.training, tuned);
  fmt::print(stderr, "Step 3 of 4: choosing the cut on the score\n");
  tuned = tuned + tuneCut(options, samples.cut, tuned);
  fmt::print(stderr, "Step 4 of 4: testing on other events\n");
  const std::string result = measureResult(options, samples.test, tuned);
  file->publishText(formatWorkflow(options, tuned));
  fmt::print("{}Wrote {}.\n", result, options.outputPath);
  return 0;
}

const Command kTune("tune", "derive a workflow's errors and track scores for a detector", runTune);

}  // namespace
}  // namespace quadrille::tools
