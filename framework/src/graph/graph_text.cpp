#include "graph_text.h"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <set>

#include "config/parameters.h"
#include "quadrille/core/describe.h"

namespace quadrille {
namespace {

std::string formatTomlKey(const std::string& name) {
  const auto isBareKeyCharacter = [](unsigned char character) {
    return std::isalnum(character) != 0 || character == '_' || character == '-';
  };
  return !name.empty() && std::ranges::all_of(name, isBareKeyCharacter) ? name : toString({name});
}

std::string formatTomlNames(const std::vector<std::string>& names) {
  std::vector<Value> values;
  values.reserve(names.size());
  for (const std::string& name : names) values.push_back({name});
  return toString({values});
}

/// Escapes `text` for a quoted label, in which Graphviz also interprets HTML entities.
std::string escapeDotLabel(const std::string& text) {
  std::string escaped;
  for (const char character : text) {
    if (character == '"' || character == '\\') escaped += '\\';
    escaped += character == '&' ? "&amp;" : std::string(1, character);
  }
  return escaped;
}

}  // namespace

std::string moduleToToml(const ModuleConfig& config, const GraphModule& module) {
  std::string text = fmt::format("\n[{}]\n", formatTomlKey(module.label));
  for (const char* key : {"type", "backend"}) {
    if (const auto setting = config.settings.find(key); setting != config.settings.end()) {
      text += fmt::format("{} = {}\n", key, toString(setting->second.value));
    }
  }
  if (!module.when.empty()) text += fmt::format("when = {}\n", formatTomlNames(module.when));
  for (const auto& [input, producer] : module.producerByInput) {
    text += fmt::format("inputs.{} = {}\n", formatTomlKey(input), toString({producer}));
  }
  for (const ParameterInfo& parameter : module.module->declarations().parameters) {
    std::string help = parameter.help;
    std::replace(help.begin(), help.end(), '\n', ' ');
    text += fmt::format("{} = {}  # {}\n", formatTomlKey(parameter.key), toString(getParameterValue(parameter)), help);
  }
  return text;
}

std::string toToml(const Workflow& workflow, const Graph& graph) {
  std::string text = "[workflow]\n";
  for (const std::string& listKey : Workflow::getProductListKeys()) {
    text += fmt::format("{} = {}\n", listKey,
                        formatTomlNames(listKey == "write" ? graph.written() : workflow.products(listKey)));
  }
  for (const ModuleConfig& config : workflow.modules()) {
    for (const GraphModule& module : graph.modules()) {
      if (module.label == config.label && !config.make) text += moduleToToml(config, module);
    }
  }
  return text;
}

std::string toDot(const Graph& graph) {
  std::string text = "digraph workflow {\n  node [shape=box, style=rounded];\n";
  for (const int moduleIndex : graph.order()) {
    const GraphModule& module = graph.modules()[moduleIndex];
    text += fmt::format("  m{} [label=\"{}\\n({})\"{}];\n", moduleIndex, escapeDotLabel(module.label),
                        getModuleKind(*module.module),
                        module.onDevice ? ", style=\"rounded,filled\", fillcolor=palegreen" : "");
    std::set<int> reads(module.chosen.begin(), module.chosen.end());
    for (const InputPort* input : module.module->declarations().inputs) reads.insert(input->product);
    for (const int read : reads) {
      const Product& product = graph.products()[read];
      text += fmt::format("  m{} -> m{} [label=\"{}\"{}];\n", product.module, moduleIndex,
                          escapeDotLabel(product.port->type->name), product.isCondition ? ", style=dotted" : "");
    }
    for (const int filter : graph.order()) {
      if (!std::ranges::contains(module.when, graph.modules()[filter].label)) continue;
      text += fmt::format("  m{} -> m{} [label=\"when\", style=dashed];\n", filter, moduleIndex);
    }
  }
  return text + "}\n";
}

}  // namespace quadrille
