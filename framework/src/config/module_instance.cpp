#include "module_instance.h"

#include <fmt/format.h>

#include <algorithm>

#include "parameters.h"
#include "quadrille/core/describe.h"
#include "scheduler/error_context.h"

namespace quadrille {
namespace {

std::string toName(const Setting& setting, const std::string& label, const std::string& key) {
  std::string name;
  assignParameter({key, "", &name, {}}, setting, label);
  return name;
}

Placement getRequestedPlacement(const ModuleConfig& config) {
  int index = 0;
  if (const auto setting = config.settings.find("backend"); setting != config.settings.end()) {
    assignParameter({"backend", "", ParameterInfo::Alternatives{&index, {"auto", "cpu", "cuda"}}, {}}, setting->second,
                    config.label);
  }
  return Placement(index);
}

template <class Make>
std::unique_ptr<Module> constructModule(const ModuleConfig& config, Make make) {
  std::unique_ptr<Module> module;
  runWithModuleContext(config.label, [&] { module = make(); });
  return module;
}

/// Loads the module from its plugin's CUDA library if `preferCuda` and the module can run there, and otherwise from a
/// host library. Sets `isCompiledForCuda` and `isChecked` to the properties of that library.
std::unique_ptr<Module> loadModule(const ModuleConfig& config, const PluginLoader& plugins, bool preferCuda,
                                   bool& isCompiledForCuda, bool& isChecked) {
  const Setting& setting = config.settings.at("type");
  const std::string type = toName(setting, config.label, "type");
  const auto make = [&](bool isCuda) {
    const ModuleEntry* entry = plugins.find(type, isCuda);
    isCompiledForCuda = isCuda;
    isChecked = entry != nullptr && entry->isChecked;
    return entry != nullptr ? constructModule(config, entry->make) : nullptr;
  };

  if (auto module = preferCuda ? make(true) : nullptr; module && module->placement() != Placement::host) return module;
  if (auto module = make(false)) return module;
  if (auto module = make(true)) return module;
  throw ConfigurationError(fmt::format("{}: {}", setting.origin, plugins.describeUnknownType(type)));
}

void applySettings(const ModuleConfig& config, ModuleInstance& instance) {
  const Module::Declarations& declarations = instance.module->declarations();
  std::vector<std::string> keys{"type", "backend", "when"};
  for (const InputPort* input : declarations.inputs) keys.push_back("inputs." + input->name);
  for (const ParameterInfo& parameter : declarations.parameters) keys.push_back(parameter.key);
  for (const std::string& key : keys) {
    if (std::ranges::count(keys, key) > 1) {
      throw ConfigurationError(
          fmt::format("module '{}' declares '{}' twice, or the name is reserved", config.label, key));
    }
  }

  for (const auto& [key, setting] : config.settings) {
    if (!std::ranges::contains(keys, key)) {
      throw ConfigurationError(fmt::format("{}: module '{}' has no parameter '{}'{}", setting.origin, config.label, key,
                                           formatSuggestion(key, keys)));
    }
    if (key == "when") instance.when = toNames(setting, config.label + ".when");
    for (const InputPort* input : declarations.inputs) {
      if (key == "inputs." + input->name) instance.producerByInput[input->name] = toName(setting, config.label, key);
    }
    for (const ParameterInfo& parameter : declarations.parameters) {
      if (key == parameter.key) assignParameter(parameter, setting, config.label);
    }
  }
}

}  // namespace

ModuleInstance instantiateModule(const ModuleConfig& config, const PluginLoader& plugins, const Device* device) {
  const Placement requested = getRequestedPlacement(config);
  const bool useDevice = device != nullptr && requested != Placement::host;
  const bool useCuda = useDevice && device->getBackend() == "cuda";

  ModuleInstance instance;
  instance.label = config.label;
  bool isCompiledForCuda = false;
  instance.module = config.make ? constructModule(config, config.make)
                                : loadModule(config, plugins, useCuda, isCompiledForCuda, instance.isChecked);
  instance.module->declarations().label = config.label;

  const Placement placement = instance.module->placement();
  instance.onDevice =
      useDevice && placement != Placement::host && (isCompiledForCuda == useCuda || !instance.module->usesDeviceCode());
  const bool needsCuda = placement == Placement::cuda || (isCompiledForCuda && placement != Placement::host);
  if (needsCuda && !(instance.onDevice && useCuda)) {
    throw ConfigurationError(fmt::format("module '{}' runs only on a GPU, and is set to run on the CPU", config.label));
  }
  if (requested == Placement::cuda && !instance.onDevice) {
    throw ConfigurationError(fmt::format("module '{}' has backend = \"cuda\", but {}", config.label,
                                         useDevice ? "it is host code" : "the job runs on the CPU"));
  }
  applySettings(config, instance);
  return instance;
}

}  // namespace quadrille
