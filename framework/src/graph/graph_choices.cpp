// The edges that are determined at run time: the workflow's product lists, and the choices of sources and sinks.
#include <fmt/format.h>

#include <algorithm>

#include "graph.h"
#include "graph_text.h"
#include "quadrille/core/describe.h"
#include "scheduler/error_context.h"

namespace quadrille {

const InputChoice::Product* InputChoice::find(const std::string& name) const {
  std::vector<std::string> names;
  for (const Product& product : products) {
    if (product.type->name == name || product.module + "." + product.type->name == name) return &product;
    names.push_back(product.name);
  }

  if (std::ranges::contains(missingTables, name)) return nullptr;
  throw ConfigurationError(fmt::format("no module makes '{}'{}", name, formatSuggestion(name, names)));
}

std::vector<std::string> Graph::chooseSourceOutputs(const Workflow& workflow, const JobContext& job) {
  OutputChoice choice;
  for (const GraphModule& module : modules_) {
    const ModuleConfig& config = *std::ranges::find(workflow.modules(), module.label, &ModuleConfig::label);
    if (module.as<Source>() == nullptr && module.as<BatchSink>() == nullptr && !config.make)
      choice.producerConfig += moduleToToml(config, module);
    for (const OutputPort* output : module.module->declarations().outputs) choice.made.push_back(output->type);
    for (const InputPort* input : module.module->declarations().inputs) choice.read.push_back(input->type);
  }
  const GraphModule& source = modules_[source_];
  runWithModuleContext(source.label, [&] { source.as<Source>()->chooseOutputs(job, choice); });
  return choice.missingTables;
}

std::vector<InputChoice::Product> Graph::listEventTables() const {
  std::vector<InputChoice::Product> tables;
  for (const Product& product : products_) {
    if (product.isCondition || product.port->isMask()) continue;
    const GraphModule& producer = modules_[product.module];
    int extends = -1;
    for (const auto* adjacentProducts : {&producer.reads, &producer.makes}) {
      for (const int other : *adjacentProducts) {
        if (products_[other].port->type->name == product.port->type->extends) extends = other;
      }
    }
    tables.push_back({.id = product.port->product,
                      .name = product.name,
                      .module = producer.label,
                      .type = product.port->type,
                      .extends = extends});
  }
  return tables;
}

std::set<std::string> Graph::findUpstreamModules(const std::string& label) const {
  std::set<std::string> labels{label};
  for (std::vector pending{getModuleIndex(label, "a sink")}; !pending.empty();) {
    const GraphModule& module = modules_[pending.back()];
    pending.pop_back();
    for (const int product : module.reads) {
      const int producer = products_[product].module;
      if (labels.insert(modules_[producer].label).second) pending.push_back(producer);
    }
  }
  return labels;
}

void Graph::collectWrittenTables(const InputChoice& available) {
  written_ = available.workflow.products("write");
  const std::vector<std::string>& unlisted = available.workflow.getUnlistedModules();
  for (const InputChoice::Product& table : available.products) {
    const auto namesTable = [&](const std::string& entry) { return entry.substr(0, entry.find('/')) == table.name; };
    // The writer itself adds extension tables, and the `events` table of a file that was read back.
    const bool isIndependent = table.extends < 0 && table.type->name != "events";
    if (isIndependent && products_[table.id].port->kind == OutputPort::Kind::table &&
        std::ranges::contains(unlisted, table.module) && std::ranges::none_of(written_, namesTable)) {
      written_.push_back(table.name);
    }
  }
}

void Graph::chooseSinkInputs(const JobContext& job, const InputChoice& available) {
  for (GraphModule& module : modules_) {
    if (module.as<BatchSink>() == nullptr) continue;
    InputChoice choice = available;
    runWithModuleContext(module.label, [&] { module.as<BatchSink>()->chooseInputs(job, choice); });
    for (const auto* chosen : {&choice.whole, &choice.headers}) {
      for (const int product : *chosen) recordRead(module, product, chosen == &choice.headers);
      module.chosen.insert(module.chosen.end(), chosen->begin(), chosen->end());
    }
    computesDigests_ = computesDigests_ || choice.needsDigests;
    forbidsRepeats_ = forbidsRepeats_ || choice.forbidsRepeats;
  }
}

std::vector<int> Graph::resolveProductList(const InputChoice& available, const std::string& listKey) {
  std::vector<int> products;
  for (const std::string& name : available.workflow.products(listKey)) {
    runWithErrorContext([&] { return "workflow." + listKey; },
                        [&] {
                          if (const auto* product = available.find(name)) products.push_back(product->id);
                        });
  }
  return products;
}

}  // namespace quadrille
