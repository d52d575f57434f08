#include <fmt/core.h>

#include <cmath>
#include <filesystem>

#include "inspection/event_display.h"
#include "inspection/stored_events.h"
#include "options/run_options.h"
#include "options/sample_options.h"
#include "options/stored_input.h"
#include "options/truth_matching.h"
#include "quadrille/pixel/truth.h"
#include "reporting/report_file.h"

namespace quadrille::tools {
namespace {

using inspection::DisplayOptions;
using inspection::Scene;

void requireSuccess(std::uint32_t status) {
  if (status != 0) throw Error(fmt::format("the event failed with status {}", status));
}

/// Sets the properties of the tracks of `scene` that `options` needs, from the event `eventIndex` of `stored`.
void readTrackProperties(inspection::StoredEvents& stored, std::int64_t eventIndex, const DisplayOptions& options,
                         Scene& scene) {
  const auto readTrackColumn = [&](const char* group, const char* name, const char* option) {
    const std::string& path = stored.getFile().path;
    if (!stored.hasColumns(group, {name}))
      throw Error(fmt::format("{}: has no column {}/{}, which {} needs", path, group, name, option));
    const auto column = stored.readColumn(group, name, eventIndex);
    if (column.getRowCount() != std::ssize(scene.tracks)) {
      throw Error(fmt::format("{}: {}/{} has {} rows, expected one for each of the {} tracks", path, group, name,
                              column.getRowCount(), scene.tracks.size()));
    }
    return column;
  };
  if (options.minPt > 0) {
    const auto pt = readTrackColumn("tracks", "pt", "--min-pt");
    for (int row = 0; row < pt.getRowCount(); ++row) scene.tracks[row].pt = pt.getNumber(row);
  }
  if (options.coloursFakes) {
    const auto particle = readTrackColumn("track_truth", "particle", "--fakes");
    for (int row = 0; row < particle.getRowCount(); ++row) scene.tracks[row].isFake = particle.getNumber(row) < 0;
  }
}

Scene readStoredScene(const std::string& path, std::int64_t eventIndex, const DisplayOptions& options) {
  inspection::StoredEvents stored(path);
  stored.requireEvent(eventIndex);
  const auto readColumn = [&](const char* group, const char* name) {
    return stored.readColumn(group, name, eventIndex);
  };
  const auto toRow = [](double number) { return int(std::fmin(std::fmax(number, -1), 2e9)); };
  if (!stored.hasColumns("hits", {"x", "y", "z"}))
    throw Error(fmt::format("{}: the columns hits/x, hits/y and hits/z are required to draw an event", path));
  if (!stored.getFile().isTruthFile() && stored.getFile().find(hdf5::kEventsGroup)->find("status") != nullptr) {
    requireSuccess(toRow(readColumn(hdf5::kEventsGroup, "status").getNumber(0)));
  }

  for (const auto& [group, name] : {std::pair("hits", "x"),
                                    {"hits", "y"},
                                    {"hits", "z"},
                                    {"tracks", "tip"},
                                    {"tracks", "zip"},
                                    {"vertices", "z"}}) {
    if (!stored.hasColumns(group, {name})) continue;
    hdf5::requireReadableAs(stored.getFile().find(group)->find(name)->type, {.unit = "cm"},
                            fmt::format("{}: {}/{}", path, group, name));
  }

  Scene scene;
  const auto x = readColumn("hits", "x"), y = readColumn("hits", "y"), z = readColumn("hits", "z");
  for (int row = 0; row < x.getRowCount(); ++row)
    scene.hits.push_back({x.getNumber(row), y.getNumber(row), z.getNumber(row)});
  for (int row = 0; stored.hasColumns("vertices", {"z"}) && row < stored.getRowCount("vertices", eventIndex); ++row) {
    scene.vertices.push_back(readColumn("vertices", "z").getNumber(row));
  }
  if (!stored.hasColumns("tracks", {"hits", "phi", "tip", "zip"})) return scene;
  const auto hits = readColumn("tracks", "hits"), phi = readColumn("tracks", "phi"), tip = readColumn("tracks", "tip"),
             zip = readColumn("tracks", "zip");
  const bool hasVertex = stored.hasColumns("tracks", {"vertex"});
  for (int row = 0; row < hits.getRowCount(); ++row) {
    const int vertex = hasVertex ? toRow(readColumn("tracks", "vertex").getNumber(row)) : -1;
    scene.tracks.push_back(
        {.phi = phi.getNumber(row), .tip = tip.getNumber(row), .zip = zip.getNumber(row), .vertex = vertex});
    for (int i = 0; i < hits.getScalarsPerRow() && hits.getNumber(row, i) >= 0; ++i) {
      scene.tracks.back().hits.push_back(toRow(hits.getNumber(row, i)));
    }
  }
  readTrackProperties(stored, eventIndex, options, scene);
  return scene;
}

class SceneSink : public Sink {
 public:
  SceneSink(Scene& scene, bool readsTruth) : scene_(scene) {
    if (readsTruth) trackTruth_.emplace(this);
  }

  void consume(const Event& event) override {
    if (event.status() != 0) return;
    const auto hits = event[hits_];
    const auto tracks = event[tracks_];
    const auto vertices = event[vertices_];
    for (int row = 0; row < hits.size(); ++row) scene_.hits.push_back({hits->x[row], hits->y[row], hits->z[row]});
    for (int row = 0; row < tracks.size(); ++row) {
      const pixel::TrackHits& hitRows = tracks->hits[row];
      scene_.tracks.push_back({.phi = tracks->phi[row],
                               .tip = tracks->tip[row],
                               .zip = tracks->zip[row],
                               .pt = tracks->pt[row],
                               .vertex = event[trackVertices_]->vertex[row],
                               .hits = {hitRows.begin(), hitRows.begin() + pixel::countHits(hitRows)},
                               .isFake = trackTruth_ && event[*trackTruth_]->particle[row] < 0});
    }
    scene_.vertices.assign(vertices->z.data, vertices->z.data + vertices.size());
  }

 private:
  Input<pixel::Hits> hits_{this};
  Input<pixel::Tracks> tracks_{this};
  Input<pixel::TrackVertices> trackVertices_{this};
  Input<pixel::Vertices> vertices_{this};
  std::optional<Input<pixel::TrackTruth>> trackTruth_;
  Scene& scene_;
};

int runDisplay(const Arguments& arguments) {
  RunOptions run;
  std::string inputPath, outputPath;
  std::int64_t eventIndex = 0;
  DisplayOptions display;
  po::options_description options(kHelpWidth);
  // clang-format off
  options.add_options()
      ("input", po::value(&inputPath)->value_name("PATH"), "output file to draw, or data directory or raw file to reconstruct; the word --input may be left out (default: a simulated event)")
      ("event", bindNumber<std::int64_t>("event", eventIndex, 0), "zero-based index of the event in the file (default 0)")
      ("min-pt", bindNumber<double>("min-pt", display.minPt, 0), "minimum pT of a drawn track, in GeV (default 0)")
      ("fakes", po::bool_switch(&display.coloursFakes), "colour the tracks that match no particle; needs truth, or track_truth in an output file")
      ("output", po::value(&outputPath)->value_name("FILE.svg"), "path of the event display (default: standard output)")
      ("force", po::bool_switch(&run.job.replaceFiles), "replace an existing --output file")
      ("data", po::value(&run.job.dataDirectory)->value_name("DIR"), "data directory with the conditions, and with raw.bin unless there is an input")
      ("config", po::value(&run.config)->value_name("NAME_OR_FILE"), "the workflow (default standard)");
  // clang-format on
  options.add(run.createExecutionOptions());
  if (!parseCommandLine(arguments, "quadrille display [PATH] [options]", options, "input")) return 0;
  if (std::filesystem::is_directory(inputPath)) {
    run.job.dataDirectory = inputPath;
  } else if (!inputPath.empty()) {
    run.job.inputs = {inputPath};
  }
  const bool isStored = isHdf5File(inputPath);
  if (isStored && (!run.settings.empty() || !run.config.empty()))
    throw ConfigurationError(
        fmt::format("--set and --config do not apply to the output file {}, which is drawn as stored", inputPath));

  run.maxEvents = eventIndex + 1;  // a simulated source must contain the event
  Scene scene;
  run.addModules = [&](Workflow& workflow) {
    if (display.coloursFakes) addMatchers(workflow, run.job);
    workflow.add("display", [&] { return std::make_unique<SceneSink>(scene, display.coloursFakes); });
  };
  Workflow workflow = isStored ? Workflow() : run.buildWorkflow();
  if (!isStored && display.coloursFakes) connectMatchers(workflow, "display", run.job);
  const auto file = openReport(outputPath, collectJobFiles(run.job, workflow));
  if (isStored) {
    scene = readStoredScene(inputPath, eventIndex, display);
  } else if (const JobSummary summary = Job(workflow, selectSingleEvent(run.buildJobOptions(), eventIndex)).run();
             summary.failedEventCount > 0) {
    throw Error(describeFailedEvents(summary));
  }
  scene.title = usesSimulation(workflow)
                    ? fmt::format("Simulated event {}", eventIndex)
                    : fmt::format("Event {} of {}", eventIndex, inputPath.empty() ? run.job.dataDirectory : inputPath);
  if (file) {
    file->publishText(drawScene(scene, display));
  } else {
    fmt::print("{}", drawScene(scene, display));
  }
  return 0;
}

const Command kDisplay("display", "draw one event as SVG", runDisplay);

}  // namespace
}  // namespace quadrille::tools
