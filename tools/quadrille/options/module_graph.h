// The dependencies between a workflow's modules, derived from their declared inputs and outputs.
#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "quadrille/module/plugin_loader.h"
#include "quadrille/workflow.h"

namespace quadrille::tools {

/// Unlike the graph of a `Job`, it validates nothing and opens no input, so it can be used to edit a workflow.
/// The source is not a node. Filters that are named in `when` are not dependencies.
class ModuleGraph {
 public:
  struct Node {
    std::string label;
    std::map<std::string, std::string> inputs;  ///< table names by input name, including conditions
    std::vector<std::string> outputs;           ///< names of the tables that it always produces
    bool producesConditions = false;
    std::set<std::string> dependencies;  ///< labels of the producers of `inputs`
  };

  /// Constructs each module of `workflow` from `plugins` to read its declarations. Requires that each has a `type`.
  /// Throws a `ConfigurationError` if a type is unknown.
  ModuleGraph(const Workflow& workflow, const PluginLoader& plugins);

  /// In the order of the workflow.
  const std::vector<Node>& getNodes() const { return nodes_; }
  /// The names of the tables that the source always produces.
  const std::vector<std::string>& getSourceOutputs() const { return sourceOutputs_; }
  /// Returns the first module that produces `table`, or null.
  const Node* findProducer(const std::string& table) const;
  /// Returns the labels of `node` and of its transitive dependencies.
  std::set<std::string> findUpstreamLabels(const Node& node) const;

 private:
  std::vector<Node> nodes_;
  std::vector<std::string> sourceOutputs_;
};

}  // namespace quadrille::tools
