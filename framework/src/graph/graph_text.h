// Formatting of a graph as TOML and for Graphviz.
#pragma once

#include <string>

#include "graph.h"

namespace quadrille {

/// Formats the TOML table of `module`, which was instantiated from `config`, with every parameter.
std::string moduleToToml(const ModuleConfig& config, const GraphModule& module);
/// Formats `workflow` as TOML that extends no other workflow and sets every parameter of the modules in `graph`.
std::string toToml(const Workflow& workflow, const Graph& graph);

/// Formats `graph` in the DOT language.
std::string toDot(const Graph& graph);

}  // namespace quadrille
