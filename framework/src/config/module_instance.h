// Construction and configuration of one module of a workflow.
#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "quadrille/backend/device.h"
#include "quadrille/module.h"
#include "quadrille/module/plugin_loader.h"
#include "quadrille/workflow.h"

namespace quadrille {

/// A constructed module, with its parameters set.
struct ModuleInstance {
  std::string label;
  std::unique_ptr<Module> module;
  bool onDevice = false, isChecked = false;
  std::vector<std::string> when;                       ///< the labels of its filters
  std::map<std::string, std::string> producerByInput;  ///< the labels from `inputs.NAME`, by input name

  /// Returns the module as a `Kind`, or null if it is not one.
  template <class Kind>
  Kind* as() const {
    return dynamic_cast<Kind*>(module.get());
  }
};

/// Constructs the module that `config` describes, and applies its settings. `device` is null in a CPU-only job. Throws
/// a `ConfigurationError` for an invalid setting.
ModuleInstance instantiateModule(const ModuleConfig& config, const PluginLoader& plugins, const Device* device);

}  // namespace quadrille
