#include "module_graph.h"

#include <algorithm>

#include "quadrille/module.h"

namespace quadrille::tools {
namespace {

std::unique_ptr<Module> constructModule(const ModuleConfig& config, const PluginLoader& plugins) {
  const Setting& type = config.settings.at("type");
  const auto* typeName = std::get_if<std::string>(&type.value.data);
  try {
    return plugins.findAny(typeName != nullptr ? *typeName : toString(type.value)).make();
  } catch (const ConfigurationError& error) {
    throw ConfigurationError(type.origin + ": " + error.what());
  }
}

ModuleGraph::Node createNode(const std::string& label, const Module& module) {
  ModuleGraph::Node node{.label = label,
                         .producesConditions = dynamic_cast<const ConditionsSource*>(&module) != nullptr};
  for (const InputPort* input : module.declarations().inputs) node.inputs[input->name] = input->type->name;
  for (const OutputPort* output : module.declarations().outputs) {
    if (output->kind == OutputPort::Kind::table) node.outputs.push_back(output->type->name);
  }
  return node;
}

}  // namespace

ModuleGraph::ModuleGraph(const Workflow& workflow, const PluginLoader& plugins) {
  for (const ModuleConfig& config : workflow.modules()) {
    const std::unique_ptr<Module> module = constructModule(config, plugins);
    Node node = createNode(config.label, *module);
    if (dynamic_cast<const Source*>(module.get()) != nullptr) {
      sourceOutputs_ = std::move(node.outputs);
    } else {
      nodes_.push_back(std::move(node));
    }
  }
  for (Node& node : nodes_) {
    const auto& settings = std::ranges::find(workflow.modules(), node.label, &ModuleConfig::label)->settings;
    for (const auto& [inputName, table] : node.inputs) {
      const auto isProducer = [&](const Node& other) {
        return &other != &node && std::ranges::contains(other.outputs, table);
      };
      if (const auto setting = settings.find("inputs." + inputName); setting != settings.end()) {
        for (const std::string& label : toNames(setting->second, setting->first)) node.dependencies.insert(label);
      } else if (const auto producer = std::ranges::find_if(nodes_, isProducer); producer != nodes_.end()) {
        node.dependencies.insert(producer->label);
      }
    }
  }
}

const ModuleGraph::Node* ModuleGraph::findProducer(const std::string& table) const {
  const auto producer =
      std::ranges::find_if(nodes_, [&](const Node& node) { return std::ranges::contains(node.outputs, table); });
  return producer != nodes_.end() ? &*producer : nullptr;
}

std::set<std::string> ModuleGraph::findUpstreamLabels(const Node& node) const {
  std::set<std::string> labels{node.label};
  for (std::vector pending{&node}; !pending.empty();) {
    const Node* current = pending.back();
    pending.pop_back();
    for (const std::string& label : current->dependencies) {
      const auto dependency = std::ranges::find(nodes_, label, &Node::label);
      if (dependency != nodes_.end() && labels.insert(label).second) pending.push_back(&*dependency);
    }
  }
  return labels;
}

}  // namespace quadrille::tools
