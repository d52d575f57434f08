#include "graph.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <boost/dynamic_bitset.hpp>
#include <ranges>
#include <set>

#include "quadrille/core/describe.h"
#include "scheduler/error_context.h"

namespace quadrille {
namespace {

template <class... Arguments>
[[noreturn]] void throwConfigurationError(fmt::format_string<Arguments...> format, Arguments&&... arguments) {
  throw ConfigurationError(fmt::format(format, std::forward<Arguments>(arguments)...));
}

}  // namespace

Graph::Graph(const Workflow& workflow, const PluginLoader& plugins, const Device* device, const JobContext& job,
             GraphRequests requests)
    : computesDigests_(requests.digest), onLog_(job.onLog) {
  for (const ModuleConfig& config : workflow.modules()) {
    GraphModule module;
    static_cast<ModuleInstance&>(module) = instantiateModule(config, plugins, device);
    const bool isSource = module.as<Source>() != nullptr || module.as<ConditionsSource>() != nullptr;
    if (isSource || !requests.sourceOnly) modules_.push_back(std::move(module));
  }
  findSource();
  const std::vector<std::string> missingTables = chooseSourceOutputs(workflow, job);
  collectProducts();
  for (int moduleIndex = 0; moduleIndex < int(modules_.size()); ++moduleIndex) connectInputs(moduleIndex);
  for (const GraphModule& module : modules_) checkRowReferences(module);
  std::vector<int> path;
  for (int moduleIndex = 0; moduleIndex < int(modules_.size()); ++moduleIndex) visitTopologically(moduleIndex, path);
  propagateMasks();
  InputChoice available{workflow, listEventTables(), missingTables};
  collectWrittenTables(available);
  if (requests.sourceOnly) return;

  available.written = written_;
  available.findUpstreamModules = [this](const std::string& label) { return findUpstreamModules(label); };
  chooseSinkInputs(job, available);
  for (const int product : resolveProductList(available, "transfer")) {
    if (requests.transfer) products_[product].hostNeed = Product::HostNeed::allColumns;
  }
  for (const int product : resolveProductList(available, "digest")) products_[product].digested = computesDigests_;
  if (requests.digest && workflow.products("digest").empty()) {
    throwConfigurationError("JobOptions::digest is set, but [workflow] names no products under 'digest'");
  }
}

bool Graph::hasSinks() const {
  return std::ranges::any_of(modules_, [](const GraphModule& module) { return module.as<BatchSink>(); });
}

void Graph::findSource() {
  for (int moduleIndex = 0; moduleIndex < int(modules_.size()); ++moduleIndex) {
    if (modules_[moduleIndex].as<Source>() == nullptr) continue;
    if (source_ >= 0)
      throwConfigurationError("the workflow has two sources, '{}' and '{}'", modules_[source_].label,
                              modules_[moduleIndex].label);
    source_ = moduleIndex;
  }
  if (source_ < 0) throwConfigurationError("the workflow has no source");
}

void Graph::collectProducts() {
  for (int moduleIndex = 0; moduleIndex < int(modules_.size()); ++moduleIndex) {
    GraphModule& module = modules_[moduleIndex];
    for (OutputPort* port : module.module->declarations().outputs) {
      if (module.as<BatchSink>() != nullptr)
        throwConfigurationError("module '{}' is a sink, so it can have no output", module.label);
      for (const int earlier : module.makes) {
        const OutputPort& other = *products_[earlier].port;
        if (port->isMask() ? other.kind == port->kind : other.type->name == port->type->name) {
          throwConfigurationError("module '{}' declares the output '{}' twice", module.label, port->type->name);
        }
      }
      port->product = int(products_.size());
      module.makes.push_back(port->product);
      if (port->kind == OutputPort::Kind::failures) module.failures = port->product;
      if (port->kind == OutputPort::Kind::decision) module.decision = port->product;
      Product product{.name = port->type->name,
                      .port = port,
                      .module = moduleIndex,
                      .isCondition = module.as<ConditionsSource>() != nullptr,
                      .madeOnDevice = module.onDevice};
      // The summary counts the passed and failed events, so masks are needed on the host.
      product.keptOnHost = port->isMask();
      if (product.keptOnHost) product.hostNeed = Product::HostNeed::allColumns;
      products_.push_back(product);
    }
  }
  for (Product& product : products_) {
    const auto hasSameTableName = [&](const Product& other) {
      return other.port->type->name == product.port->type->name;
    };
    if (std::ranges::count_if(products_, hasSameTableName) > 1) {
      product.name = modules_[product.module].label + "." + product.name;
    }
  }
}

int Graph::getModuleIndex(const std::string& label, const std::string& context) const {
  const auto match = std::ranges::find(modules_, label, &GraphModule::label);
  if (match != modules_.end()) return int(match - modules_.begin());
  std::vector<std::string> labels(modules_.size());
  std::ranges::transform(modules_, labels.begin(), &GraphModule::label);
  throwConfigurationError("{}: no module is labelled '{}'{}", context, label, formatSuggestion(label, labels));
}

int Graph::resolveInput(int reader, const InputPort& input) const {
  const std::string& label = modules_[reader].label;
  const std::string& table = input.type->name;
  const std::string key = fmt::format("{}.inputs.{}", label, input.name);
  const auto chosen = modules_[reader].producerByInput.find(input.name);
  const int producer = chosen == modules_[reader].producerByInput.end() ? -1 : getModuleIndex(chosen->second, key);

  std::vector<std::string> producerLabels;
  const Product* match = nullptr;
  for (const Product& product : products_) {
    if (product.port->type->name != table || (producer < 0 ? product.module == reader : product.module != producer))
      continue;
    const std::string& producerLabel = producerLabels.emplace_back(modules_[product.module].label);
    const bool isNamedForOtherInput =
        std::ranges::contains(std::views::values(modules_[reader].producerByInput), producerLabel);
    if (match == nullptr || isNamedForOtherInput) match = &product;
  }
  if (match == nullptr && producer >= 0)
    throwConfigurationError("{}: module '{}' does not make '{}'", key, chosen->second, table);
  if (match == nullptr) throwConfigurationError("module '{}' reads '{}', which no module makes", label, table);
  if (producerLabels.size() > 1 && modules_[reader].module->acceptsAmbiguousInputs()) {
    detail::log(
        onLog_, describeModule(label),
        fmt::format("it reads the '{}' of '{}'; {} chooses another", table, modules_[match->module].label, key));
  } else if (producerLabels.size() > 1) {
    throwConfigurationError("module '{}' reads '{}', which has several producers ('{}'): choose one with {}", label,
                            table, fmt::join(producerLabels, "', '"), key);
  }
  if (match->port->type->hash() != input.type->hash()) {
    throwConfigurationError("modules '{}' and '{}' declare the table '{}' with different columns",
                            modules_[match->module].label, label, table);
  }
  if (match->isCondition != (input.kind == InputPort::Kind::condition)) {
    throwConfigurationError("module '{}' must declare '{}' as {}", label, table,
                            match->isCondition ? "a Condition" : "an Input");
  }
  return match->port->product;
}

void Graph::connectInputs(int reader) {
  GraphModule& module = modules_[reader];
  const auto& inputs = module.module->declarations().inputs;
  if (module.as<ConditionsSource>() != nullptr && (!inputs.empty() || !module.when.empty())) {
    throwConfigurationError("module '{}' makes conditions, so it can have no input and no 'when'", module.label);
  }
  for (InputPort* input : inputs) {
    input->product = resolveInput(reader, *input);
    recordRead(module, input->product, input->kind == InputPort::Kind::header);
    if (!products_[input->product].isCondition) module.reads.push_back(input->product);
  }
  for (const std::string& label : module.when) {
    const int decision = modules_[getModuleIndex(label, module.label + ".when")].decision;
    if (decision < 0) throwConfigurationError("{}.when: module '{}' is not a filter", module.label, label);
    module.reads.push_back(decision);
  }
}

/// Row indices are valid only in the product that they were computed from, not in another product of the same type.
void Graph::checkRowReferences(const GraphModule& reader) const {
  const auto containsTable = [&](const std::vector<int>& products, const std::string& table) {
    return std::ranges::any_of(products,
                               [&](int productIndex) { return products_[productIndex].port->type->name == table; });
  };
  for (const int referring : reader.reads) {
    const TableType& type = *products_[referring].port->type;
    const GraphModule& producer = modules_[products_[referring].module];
    for (const std::string& table : {type.refersTo, type.extends}) {
      const std::vector<int>& origins = containsTable(producer.makes, table) ? producer.makes : producer.reads;
      if (!containsTable(reader.reads, table) || !containsTable(origins, table)) continue;
      const auto isOrigin = [&](int productIndex) {
        return products_[productIndex].port->type->name == table && std::ranges::contains(origins, productIndex);
      };
      if (std::ranges::none_of(reader.reads, isOrigin)) {
        throwConfigurationError(
            "module '{}' reads the '{}' of '{}', but not the '{}' that its rows refer to: set {}.inputs.{}",
            reader.label, type.name, producer.label, table, reader.label, table);
      }
    }
  }
}

void Graph::recordRead(const GraphModule& reader, int product, bool headerOnly) {
  Product& read = products_[product];
  if (reader.onDevice) {
    read.neededOnDevice = true;
    return;
  }
  read.hostNeed = std::max(read.hostNeed, headerOnly ? Product::HostNeed::header : Product::HostNeed::allColumns);
  if (reader.as<BatchSink>() != nullptr) read.keptOnHost = true;
}

void Graph::visitTopologically(int module, std::vector<int>& path) {  // NOLINT(misc-no-recursion)
  if (std::ranges::contains(order_, module)) return;
  if (std::ranges::contains(path, module)) {
    std::string cycle;
    for (auto step = std::ranges::find(path, module); step != path.end(); ++step) {
      cycle += modules_[*step].label + " needs ";
    }
    throwConfigurationError("the workflow has a cycle: {}{}", cycle, modules_[module].label);
  }
  path.push_back(module);
  for (const int product : modules_[module].reads) visitTopologically(products_[product].module, path);
  path.pop_back();
  order_.push_back(module);
}

void Graph::propagateMasks() {
  // For each module, the masks that apply to it directly or as part of another mask.
  std::vector upstream(modules_.size(), boost::dynamic_bitset<>(products_.size()));
  for (const int moduleIndex : order_) {
    GraphModule& module = modules_[moduleIndex];
    std::set<int> candidates;
    for (const int product : module.reads) {
      const GraphModule& producer = modules_[products_[product].module];
      candidates.insert(producer.masks.begin(), producer.masks.end());
      if (producer.failures >= 0) candidates.insert(producer.failures);
      if (products_[product].port->isMask()) candidates.insert(product);
    }
    for (const int mask : candidates) upstream[moduleIndex] |= upstream[products_[mask].module];
    std::erase_if(module.reads, [&](int product) { return products_[product].port->isMask(); });
    for (const int mask : candidates) {
      const bool isPartOfAnother = upstream[moduleIndex].test_set(mask);
      if (isPartOfAnother) continue;
      module.masks.push_back(mask);
      module.reads.push_back(mask);
      recordRead(module, mask, false);
    }
  }
}

}  // namespace quadrille
