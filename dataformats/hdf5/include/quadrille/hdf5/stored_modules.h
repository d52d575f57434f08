/// @file
/// The module configurations that an output file records.
#pragma once

#include <map>
#include <string>

#include "quadrille/hdf5/origin.h"
#include "quadrille/workflow.h"

namespace quadrille::hdf5 {

/// Returns, by label, the latest configuration of each module that contributed to the output file `path`, directly or
/// through its inputs. `attributes` are the file's root attributes.
inline std::map<std::string, ModuleConfig> parseStoredModules(const std::map<std::string, std::string>& attributes,
                                                              const std::string& path) {
  std::map<std::string, ModuleConfig> modules;
  for (std::string name = kConfigAttribute; attributes.contains(name); name = getInputAttributeName(0, name)) {
    Workflow stored;
    stored.loadText(attributes.at(name), std::string(path).append(": ").append(name));
    for (const ModuleConfig& module : stored.modules()) modules.try_emplace(module.label, module);
  }
  return modules;
}

}  // namespace quadrille::hdf5
