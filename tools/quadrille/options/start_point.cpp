#include "start_point.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <ranges>
#include <set>

#include "module_graph.h"
#include "quadrille/core/error.h"
#include "reporting/diagnostics.h"
#include "run_options.h"
#include "sample_options.h"
#include "stored_input.h"

namespace quadrille::tools {
namespace {

using Node = ModuleGraph::Node;

struct StartPoint {
  std::string table;
  std::set<std::string> omittedLabels;
  bool needsConditions = false;  // whether a remaining module reads any
};

/// Omits the producer of `table` and its transitive dependencies, except conditions that a remaining module reads.
StartPoint createStartPoint(const ModuleGraph& graph, const std::string& table) {
  StartPoint startPoint{.table = table};
  if (const Node* producer = graph.findProducer(table)) startPoint.omittedLabels = graph.findUpstreamLabels(*producer);
  for (const Node& conditions : graph.getNodes() | std::views::filter(&Node::producesConditions)) {
    const auto isRemainingReader = [&](const Node& node) {
      return !startPoint.omittedLabels.contains(node.label) && node.dependencies.contains(conditions.label);
    };
    if (std::ranges::none_of(graph.getNodes(), isRemainingReader)) continue;
    startPoint.omittedLabels.erase(conditions.label);
    startPoint.needsConditions = true;
  }
  return startPoint;
}

/// Returns the start points among `writtenTables`, earliest first.
std::vector<StartPoint> findStartPoints(const ModuleGraph& graph, const std::set<std::string>& writtenTables) {
  std::set<std::string> requiredLabels, requiredTables;
  for (const std::string& table : writtenTables) {
    if (const Node* producer = graph.findProducer(table)) requiredLabels.merge(graph.findUpstreamLabels(*producer));
  }
  for (const Node& node : graph.getNodes()) {
    if (!requiredLabels.contains(node.label)) continue;
    for (const auto& [inputName, table] : node.inputs) requiredTables.insert(table);
  }

  std::vector<StartPoint> startPoints;
  for (const std::string& table : writtenTables) {
    if (requiredTables.contains(table) &&
        (graph.findProducer(table) != nullptr || std::ranges::contains(graph.getSourceOutputs(), table))) {
      startPoints.push_back(createStartPoint(graph, table));
    }
  }
  std::ranges::sort(startPoints, {}, [](const StartPoint& startPoint) {
    return std::pair(startPoint.omittedLabels.size(), startPoint.table);
  });
  return startPoints;
}

/// Returns the start points of `workflow`. Those among the tables that the benchmark writes come first, because
/// nearly every output file contains them.
std::vector<StartPoint> listStartPoints(const ModuleGraph& graph, const Workflow& workflow) {
  std::set<std::string> writtenTables = getWrittenTables(loadWorkflow(kBenchmarkWorkflow));
  std::vector<StartPoint> startPoints = findStartPoints(graph, writtenTables);
  writtenTables.merge(getWrittenTables(workflow));
  for (StartPoint& startPoint : findStartPoints(graph, writtenTables)) {
    if (!std::ranges::contains(startPoints, startPoint.table, &StartPoint::table)) {
      startPoints.push_back(std::move(startPoint));
    }
  }
  return startPoints;
}

/// Requires that `startPoints` is not empty.
const StartPoint& selectStartPoint(const std::vector<StartPoint>& startPoints, const std::string& requestedTable,
                                   bool hasConditions) {
  const auto selected = std::ranges::find_if(startPoints, [&](const StartPoint& startPoint) {
    return requestedTable.empty() ? hasConditions || !startPoint.needsConditions : startPoint.table == requestedTable;
  });
  if (selected != startPoints.end()) return *selected;
  const std::string tables = fmt::to_string(fmt::join(startPoints | std::views::transform(&StartPoint::table), " or "));
  throw ConfigurationError(requestedTable.empty()
                               ? fmt::format("this workflow needs --data to start from the stored {}", tables)
                               : fmt::format("--start-from takes {}, not '{}'", tables, requestedTable));
}

/// Returns what a job needs in order to run the module `label`.
std::string describeRequirement(const std::vector<StartPoint>& startPoints, const std::string& label) {
  for (const StartPoint& startPoint : startPoints) {
    if (startPoint.omittedLabels.contains(label)) continue;
    return fmt::format("runs only in a job that starts from the stored {}{}", startPoint.table,
                       startPoint.needsConditions ? ", which needs --data" : "");
  }
  return "needs raw data, but the input is an output file";
}

bool readsCells(const Workflow& workflow) { return findModule(workflow, "source", "csv/CellsReader") != nullptr; }

}  // namespace

OmittedModules applyStartPoint(Workflow& workflow, const std::string& requestedTable, const JobOptions& job) {
  if (findModule(workflow, "source", "source/RawFiles") == nullptr && !readsCells(workflow) &&
      !usesSimulation(workflow)) {
    if (!requestedTable.empty()) reportWarning("--start-from has no effect, because the workflow has its own source");
    return {};
  }
  const ModuleGraph graph(workflow, PluginLoader(job.pluginFolders, job.level));
  workflow.set("source.type=output/Reader");
  const std::vector<StartPoint> startPoints = listStartPoints(graph, workflow);
  if (startPoints.empty()) {
    throw ConfigurationError(
        "the workflow cannot start from an output file: no table of workflow.write is computed from another");
  }
  const StartPoint& startPoint = selectStartPoint(startPoints, requestedTable, !job.dataDirectory.empty());

  OmittedModules omittedModules;
  std::vector<Value> omittedTables;
  for (const std::string& table : graph.getSourceOutputs()) {
    if (table != startPoint.table) omittedTables.push_back({table});
  }
  for (const Node& node : graph.getNodes()) {
    if (!startPoint.omittedLabels.contains(node.label)) continue;
    workflow.remove(node.label);
    omittedModules[node.label] = describeRequirement(startPoints, node.label);
    if (node.producesConditions) continue;
    for (const std::string& table : node.outputs) omittedTables.push_back({table});
  }
  workflow.set("source", "may_lack", {{omittedTables}, "--start-from"});

  fmt::print(stderr, "Starting from the stored {}: the modules upstream of them do not run.", startPoint.table);
  if (requestedTable.empty() && &startPoint != &startPoints.front()) {
    fmt::print(stderr, " With --data it starts from the {}.", startPoints.front().table);
  }
  fmt::print(stderr, "\n");
  return omittedModules;
}

OmittedModules applyCsvStartPoint(Workflow& workflow, const std::string& requestedTable, const JobOptions& job) {
  if (!readsCells(workflow)) {
    if (requestedTable.empty()) return {};
    throw ConfigurationError("--start-from needs an output file as --input, or --data in the TrackML layout");
  }
  if (requestedTable == "digis") workflow.set("source.prefer_hits=false");
  const auto& settings = findModule(workflow, "source", "csv/CellsReader")->settings;
  const bool prefersHits = settings.contains("prefer_hits") && toString(settings.at("prefer_hits").value) == "true";
  // Without a directory, the workflow is only printed, and keeps both start points.
  if (requestedTable == "digis" || (requestedTable.empty() && (!prefersHits || job.dataDirectory.empty()))) return {};
  if (!requestedTable.empty() && requestedTable != "hits")
    throw ConfigurationError(fmt::format("--start-from takes hits or digis for CSV files, not '{}'", requestedTable));
  const ModuleGraph graph(workflow, PluginLoader(job.pluginFolders, job.level));
  workflow.set("source.type=csv/HitsReader");
  OmittedModules omittedModules;
  for (const std::string& label : createStartPoint(graph, "hits").omittedLabels) {
    workflow.remove(label);
    omittedModules[label] = "runs only with --start-from digis";
  }
  return omittedModules;
}

void requireNotOmitted(const Workflow& workflow, const OmittedModules& omittedModules, const std::string& assignment) {
  const std::string label = assignment.substr(0, assignment.find('.'));
  if (!omittedModules.contains(label) || assignment.starts_with(label + ".type=") ||
      std::ranges::contains(workflow.modules(), label, &ModuleConfig::label)) {
    return;
  }
  throw ConfigurationError(fmt::format("--set {}: module '{}' {}", assignment, label, omittedModules.at(label)));
}

}  // namespace quadrille::tools
